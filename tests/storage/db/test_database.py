import socket
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from importlib.metadata import version
from itertools import cycle
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import exc, make_url, select, text

from storage import schema
from storage.audit.read import read_events
from storage.audit.write import link
from storage.db.database import Database
from storage.db.prepared import Prepared
from storage.db.transaction import Job
from storage.errors import SaysoError, Unavailable
from storage.tables import receipts, runs
from tests.support import postgres

pytestmark = pytest.mark.both_databases


def test_rows_events_and_jobs_are_committed_together_or_not_at_all(database, add_run):
    with pytest.raises(KeyError), database.transaction() as tx:
        lost = add_run(tx)
        tx.enqueue(Job("turn", lost.id, "T1"))
        raise KeyError
    with database.transaction() as tx:
        kept = add_run(tx)
        tx.enqueue(Job("turn", kept.id, "T1"))

    with database.transaction() as tx:
        assert (runs.find(tx, lost.id), runs.find(tx, kept.id)) == (None, kept)
        assert [event["run"] for event in read_events(tx, "T1")] == [kept.id]
    assert [taken.job.key for taken in database.queue.take({"turn": 5}, [])] == [kept.id]


def test_a_state_change_is_undone_if_its_event_cannot_be_written(database, add_run):
    with database.transaction() as tx:
        run = add_run(tx)
    with database.transaction() as tx:
        tx.execute(text("DROP TABLE audit"))
    with pytest.raises(exc.DBAPIError), database.transaction() as tx:
        runs.move(tx, run, "running")
    with database.transaction() as tx:
        assert runs.get(tx, run.id).state == "queued"


def test_each_workspace_has_one_unbroken_chain_of_events_under_concurrent_writers(database, database_url):
    def write(number):
        with (other if number % 2 else database).transaction() as tx:
            for workspace in ("T1", "T2") if number % 3 else ("T2", "T1"):
                tx.audit(workspace, "noted", number=number)

    with closing(Database(database_url)) as other, ThreadPoolExecutor(6) as pool:
        list(pool.map(write, range(30)))
    for workspace in ("T1", "T2"):
        with database.transaction() as tx:
            rows = tx.execute(select(schema.audit).filter_by(workspace=workspace).order_by("seq")).all()
        assert [row.seq for row in rows] == list(range(1, 31))
        assert [row.hash for row in rows] == list(map(link, ["", *(r.hash for r in rows)], (r.event for r in rows)))


def test_the_runs_lock_makes_writers_take_turns(database, database_url, add_run):
    def count(number):
        with (other if number % 2 else database).transaction() as tx:
            locked = runs.lock(tx, run.id)
            runs.update(tx, locked, turns=locked.turns + 1)

    with database.transaction() as tx:
        run = add_run(tx)
    with closing(Database(database_url)) as other, ThreadPoolExecutor(6) as pool:
        list(pool.map(count, range(40)))
    with database.transaction() as tx:
        assert runs.get(tx, run.id).turns == 40


def test_a_locked_run_is_read_with_every_change_of_its_transaction_and_none_of_a_failed_one(database, add_run):
    with database.transaction() as tx:
        run = add_run(tx)
    with pytest.raises(KeyError), database.transaction() as tx:
        runs.update(tx, runs.lock(tx, run.id), text="undone")
        raise KeyError
    with database.transaction() as tx:
        locked = runs.lock(tx, run.id)
        runs.update(tx, locked, turns=1)
        runs.update(tx, locked, epoch=2)  # From a copy that lacks the first change.
        assert runs.get(tx, run.id) == runs.lock(tx, run.id) == runs.find(tx, run.id) == replace(run, turns=1, epoch=2)


@pytest.mark.parametrize("task", ["a\0b", "half \ud83d of a pair", "café 東京 🙂", "'); DROP TABLE runs; --", "null"])
def test_any_text_comes_back_unchanged(database, add_run, task):
    with database.transaction() as tx:
        run = add_run(tx, task=task)
        tx.audit("T1", "noted", text=task)
    with database.transaction() as tx:
        assert runs.get(tx, run.id).task == list(read_events(tx, "T1"))[-1]["text"] == task
        assert runs.find(tx, task) is runs.lock(tx, task) is runs.lock_by(tx, "request", task) is None


def test_times_come_back_in_utc(database, add_run, clock):
    clock.now = datetime(2030, 1, 1, 9, tzinfo=timezone(timedelta(hours=9)))
    with database.transaction() as tx:
        run = add_run(tx)
    with database.transaction() as tx:
        stored = runs.get(tx, run.id).created_at
    assert (stored, stored.tzinfo) == (datetime(2030, 1, 1, tzinfo=UTC), UTC)


def test_states_are_held_by_the_moves_and_by_the_database(database, add_run):
    with pytest.raises(RuntimeError, match="no move from cancelled to running"), database.transaction() as tx:
        runs.move(tx, runs.move(tx, add_run(tx), "cancelled"), "running")
    for state in ("asleep", "incomplete"):  # The second names no limit.
        with pytest.raises(exc.IntegrityError), database.transaction() as tx:
            runs.update(tx, add_run(tx), state=state)


def test_a_receipt_is_given_once_in_each_workspace(database):
    with database.transaction() as tx:
        assert [receipts.is_first(tx, workspace, "k") for workspace in ("T1", "T1", "T2")] == [True, False, True]


def test_an_attempt_runs_until_it_ends_or_its_worker_goes(database, database_url):
    def running(attempt):
        with database.transaction(write=False) as tx:
            return tx.is_running(attempt)

    with database.attempt() as own:
        assert running(own)
    assert not running(own)
    other = Database(database_url)
    with other.attempt() as theirs:
        assert running(theirs)
        other.close()
        assert not running(theirs)


def test_a_lock_held_elsewhere_makes_the_database_unavailable_until_it_is_released(database, database_url, add_run):
    with database.transaction() as tx:
        run = add_run(tx)
    with closing(Database(database_url, patience=0.01)) as hasty:
        with database.transaction() as tx:
            runs.lock(tx, run.id)
            with pytest.raises(Unavailable, match="lock"), hasty.transaction() as second:
                runs.lock(second, run.id)
        with hasty.transaction() as tx:
            assert runs.lock(tx, run.id) == run


def test_a_result_waits_out_a_database_that_hangs_up_on_new_connections_too(postgres_server, monkeypatch):
    with postgres.new_database(postgres_server) as url, closing(Database(url)) as database:
        execute, hangups = psycopg.Connection.execute, [1, 2]

        def hanging_up(connection, statement, *values, **options):
            if statement.startswith("BEGIN") and hangups and hangups.pop():
                connection.close()
            return execute(connection, statement, *values, **options)

        monkeypatch.setattr(psycopg.Connection, "execute", hanging_up)
        assert database.retry_transaction(lambda tx: tx.execute(select(7)).scalar(), seconds=30) == 7
        assert hangups == []


def test_a_fault_in_a_statement_is_not_taken_for_an_outage(database, database_url):
    faults = ["SELECT no_such_column FROM runs", "SELECT * FROM no_such_table", "SELECT no_such_function()", "SELEC"]
    if database_url.startswith("postgres"):  # psycopg calls these operational too.
        faults += ["SELECT " + ", ".join(["1"] * 2000), "SELECT lastval()", "EXECUTE never_prepared"]
    for statement in faults:
        with pytest.raises(exc.DBAPIError), database.transaction() as tx:
            tx.execute(text(statement))
        with pytest.raises(exc.DBAPIError), database.transaction() as tx:
            Prepared(text(statement))(tx, {})


def test_a_pooler_that_shares_sessions_is_refused_and_one_that_does_not_is_used(
    postgres_server, postgres_template, monkeypatch
):
    """A pooler greets its clients with an id of its own, and runs their statements in the sessions that it chooses."""
    monkeypatch.setattr(psycopg.ConnectionInfo, "backend_pid", -1)
    with postgres.new_database(postgres_server, postgres_template) as url:
        Database(url).close()
        with psycopg.connect(url, autocommit=True) as one, psycopg.connect(url, autocommit=True) as two:
            for pool in ([one], [one, two], [one, two, two]):
                sessions = cycle(pool)
                monkeypatch.setattr(
                    psycopg.Connection,
                    "execute",
                    lambda _, *args, at=sessions, **more: next(at).cursor().execute(*args),
                )
                with pytest.raises(SaysoError, match="pool_mode = session"):
                    Database(url)
        monkeypatch.undo()


def test_the_libraries_whose_insides_are_used_are_pinned_to_the_tested_minor():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["postgres"]]
    for name in ("sqlalchemy", "procrastinate"):
        major, minor = map(int, version(name).split(".")[:2])
        assert f"{name}>={major}.{minor},<{major}.{minor + 1}" in declared


def test_a_read_only_database_does_not_pass_for_ready(postgres_server):
    with postgres.new_database(postgres_server) as url:
        Database(url).close()
        postgres.execute(url, f"ALTER DATABASE {make_url(url).database} SET default_transaction_read_only = on")
        with closing(Database(url)) as database, pytest.raises(Unavailable, match="ReadOnly"):
            database.ping()


def test_sqlite_syncs_every_commit(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/x.db")) as database, database.transaction() as tx:
        settings = [tx.execute(text(f"PRAGMA {name}")).scalar() for name in ("journal_mode", "synchronous")]
    assert settings == ["wal", 2]


def test_one_file_has_one_server_at_a_time(tmp_path):
    (tmp_path / "link.db").symlink_to(tmp_path / "x.db")
    first, second = Database(f"sqlite:///{tmp_path}/x.db"), Database(f"sqlite:///{tmp_path}/link.db")
    first.backend.claim_server()
    with pytest.raises(SaysoError, match="PostgreSQL"):
        second.backend.claim_server()
    first.close()
    second.backend.claim_server()
    second.close()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("sqlite:///{folder}/missing/x.db", "folder exists"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
        ("mysql://me:hunter2@127.0.0.1/x", "Write it like"),
        ("runs.db", "Write it like"),
        ("postgres://me:hunter2@127.0.0.1:{port}/x", "Check that it is running"),
    ],
)
def test_a_database_that_cannot_be_opened_is_explained_without_its_password(tmp_path, url, cause):
    (tmp_path / "notes.txt").write_text("Not a database, but long enough to be taken for one at first. " * 20)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(SaysoError, match=cause) as raised:
            Database(url.format(folder=tmp_path, port=deaf.getsockname()[1]))
    assert "hunter2" not in str(raised.value)
