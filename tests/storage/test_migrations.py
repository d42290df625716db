import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, inspect, text

from storage import migrations
from storage.db.database import Database
from storage.errors import SaysoError
from storage.migrations import queue_schema
from storage.schema import metadata
from tests.support import postgres

pytestmark = pytest.mark.both_databases


def constraints(connection):
    """What Alembic's comparison leaves out: checks, primary keys and the conditions of partial indexes."""
    found = inspect(connection)
    return {
        table: (
            sorted((check["name"], check["sqltext"]) for check in found.get_check_constraints(table)),
            found.get_pk_constraint(table)["constrained_columns"],
            sorted(
                (index["name"], [str(value) for value in index.get("dialect_options", {}).values()])
                for index in found.get_indexes(table)
            ),
        )
        for table in metadata.tables
    }


def test_migrations_equal_the_schema(database):
    def ours(name, kind, _):
        return kind != "table" or not name.startswith(("procrastinate_", "sayso_"))

    with database.transaction() as tx:
        context = MigrationContext.configure(tx.connection, opts={"include_name": ours})
        assert compare_metadata(context, metadata) == []
        migrated = constraints(tx.connection)
        metadata.drop_all(tx.connection)
        metadata.create_all(tx.connection)
        assert migrated == constraints(tx.connection)


def test_the_revisions_read_from_file_names_are_alembics():
    chain = [script.revision for script in ScriptDirectory(migrations.FOLDER).walk_revisions()]
    assert chain[::-1] == migrations.REVISIONS


def test_every_row_belongs_to_a_workspace():
    without = [
        name for name, table in metadata.tables.items() if "workspace" not in table.c or table.c.workspace.nullable
    ]
    assert without == ["servers"]  # A server works for all of them.


def test_a_newer_schema_is_refused(database, database_url):
    with database.transaction() as tx:
        tx.execute(text("UPDATE sayso_version SET version_num = '9999'"))
    with pytest.raises(SaysoError, match=r"newer Sayso \(schema 9999.*Upgrade Sayso"):
        Database(database_url)


def test_another_programs_tables_are_left_alone(tmp_path):
    with create_engine(f"sqlite:///{tmp_path}/x.db").begin() as connection:
        connection.execute(text("CREATE TABLE messages (id)"))
    with pytest.raises(SaysoError, match=r"another program's tables \(messages\)"):
        Database(f"sqlite:///{tmp_path}/x.db")


def start_together(url):
    program = "import sys, alembic.command, storage.db.database as d; input('\\n'); d.Database(sys.argv[1]).close()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", program, url], **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 3


def test_processes_that_create_one_file_together_all_start(tmp_path):
    start_together(f"sqlite:///{tmp_path}/x.db")
    with closing(sqlite3.connect(tmp_path / "x.db")) as file:
        assert file.execute("SELECT * FROM sayso_version").fetchall() == [(migrations.REVISIONS[-1],)]


def test_replicas_that_start_together_migrate_once(postgres_server):
    with postgres.new_database(postgres_server) as url:
        start_together(url)
        assert postgres.execute(url, "SELECT * FROM sayso_version") == [(migrations.REVISIONS[-1],)]
        assert postgres.execute(url, "SELECT count(*) FROM procrastinate_jobs") == [(0,)]


def test_a_later_procrastinates_migrations_are_applied_and_an_earlier_one_is_refused(
    postgres_server, postgres_template, tmp_path, monkeypatch
):
    (tmp_path / "migrations").mkdir()
    for file in queue_schema._sql_folder().glob("migrations/*.sql"):
        (tmp_path / "migrations" / file.name).write_text("this one has been applied already")
    (tmp_path / "migrations" / "99.00.00_01_pre_later.sql").write_text("CREATE TABLE later AS SELECT '100%' AS x;")
    with postgres.new_database(postgres_server, postgres_template) as url:
        with monkeypatch.context() as patch:
            patch.setattr(queue_schema, "_sql_folder", lambda: tmp_path)
            Database(url).close()
            Database(url).close()
        assert postgres.execute(url, "SELECT x FROM later") == [("100%",)]
        with pytest.raises(SaysoError, match="newer Procrastinate"):
            Database(url)
