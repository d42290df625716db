"""`sayso db`, and what the commands say about a PostgreSQL database that they cannot use."""

import secrets
import shutil
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import make_url, select

from bot.errors import SaysoError
from bot.sandbox.people import TEAM
from bot.testing import Call, Sandbox
from storage import schema
from storage.audit.write import link
from storage.db.database import Database
from storage.tables import files, keys, runs
from tests.support import postgres
from tests.support.sayso import closed, config
from tests.support.served import Refunds, open_cards


@pytest.fixture
def owned(postgres_server):
    """An empty database whose owner is no superuser, as a hosted service gives one."""
    role = f"sayso_test_{secrets.token_hex(6)}"
    postgres.execute(postgres_server, f"CREATE ROLE {role} LOGIN PASSWORD 'hush@1'")
    with postgres.new_database(postgres_server) as url:
        postgres.execute(postgres_server, f"ALTER DATABASE {make_url(url).database} OWNER TO {role}")
        yield make_url(url).set(username=role, password="hush@1").render_as_string(hide_password=False)
    postgres.execute(postgres_server, f"DROP ROLE {role}")


def test_after_a_copy_old_cards_work_deadlines_fire_and_the_file_is_not_served_again(cli, owned, tmp_path):
    refunds, file = Refunds(), f"sqlite:///{tmp_path}/sayso.db"
    app = config(Call("refund", amount=5), "Result: {results}", tools=refunds.tools)
    with Sandbox(app, database=file, transport="socket") as slack:
        slack.command("/agent a\0b\ud83d")
        slack.command("/agent two")
        cards = open_cards(slack, 2)
        key = slack._sayso.database.retry_transaction(
            lambda tx: keys.create(tx, TEAM, "ci", "UANA", "C1", "code"), seconds=10
        )
        data = secrets.token_bytes(600_000)
        with slack._sayso.database.transaction() as tx:
            stored = files.add(tx, runs.newest(tx, 1, None)[0], "a.bin", data)
        assert "Stop it first" in cli("db", "copy", owned).err

        slack._running.close()
        copied = cli("db", "copy", DATABASE_URL=owned.replace("postgresql://", "postgres://"))
        assert (copied.code, "runs: 2" in copied.out, "hush" in copied.out) == (0, True, False)
        with pytest.raises(SaysoError, match="copied to PostgreSQL"):
            slack.restart()

        slack._database = owned
        slack.restart()
        slack.click(cards[0], "Approve", user="UBEN")
        slack.wait_for("Result: paid 5", thread=cards[0])
        slack.advance(timedelta(hours=25))
        slack.wait_for("Result: declined/expired", thread=cards[1])
        closed(slack, cards[1])
    assert refunds.paid == [5]

    with closing(Database(owned)) as database, database.transaction() as tx:
        rows = tx.execute(select(schema.audit).order_by("seq")).all()
        assert keys.find(tx, key).name == "ci"
        assert (files.get(tx, stored.id), files.read(tx, stored)) == (stored, data)
    assert sum("run.started" in row.event for row in rows) == 2
    assert [row.hash for row in rows] == list(map(link, ["", *(r.hash for r in rows)], (r.event for r in rows)))


def test_a_copy_that_is_refused_changes_neither_side(cli, postgres_server, postgres_template, sqlite_template):
    with postgres.new_database(postgres_server, postgres_template) as url:
        assert "from SQLite to PostgreSQL" in cli("db", "copy").err
        assert "no database at" in cli("db", "copy", url).err
        shutil.copy(sqlite_template, "100%25?.db")
        postgres.execute(url, "INSERT INTO setups VALUES ('T1', 'h', '{}')")
        result = cli("db", "copy", url, "--from", "100%25?.db")
        assert (result.code, "already holds data" in result.err) == (1, True)
        postgres.execute(url, "DELETE FROM setups")
        assert "runs: 0" in cli("db", "copy", url, "--from", "100%25?.db").out


def test_a_postgres_url_that_cannot_be_used_is_explained_without_its_password(cli, owned, postgres_server):
    role, option = make_url(owned).username, owned + ("&" if "?" in owned else "?")
    assert "is up to date" in cli("db", "upgrade", DATABASE_URL=option + "client_encoding=utf8").out
    postgres.execute(postgres_server, f"ALTER ROLE {role} NOLOGIN")
    for url, said in [
        (owned, "not permitted to log in"),
        (owned.replace("hush%401", "1@hush"), "%40"),
        (option + "pgbouncer=true", 'option "pgbouncer"'),
    ]:
        result = cli("db", "upgrade", DATABASE_URL=url)
        assert (result.code, said in result.err, "hush" in result.err) == (1, True, False), result


def test_postgres_without_its_extra_says_what_to_install(cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "storage.db.postgres", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    result = cli("db", "upgrade", DATABASE_URL="postgres://127.0.0.1:0/x")
    assert (result.code, "pip install '.[postgres]'" in result.err) == (1, True)
