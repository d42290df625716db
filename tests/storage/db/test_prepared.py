from datetime import UTC, datetime

import pytest
from sqlalchemy import bindparam, select

from storage import schema
from storage.db.prepared import Prepared
from storage.db.rows import fields_of
from storage.tables import outbox, runs
from storage.tables.outbox_bodies import ApproverCopy

pytestmark = pytest.mark.both_databases


def test_a_prepared_statement_reads_and_writes_what_sqlalchemy_does(database, add_run):
    when = datetime(2031, 2, 3, 4, 5, 6, 7, tzinfo=UTC)
    with database.transaction() as tx:
        run = runs.update(
            tx, add_run(tx, task="a\0é\ud83d"), pending_messages=["x", {"y": 1.5}], ended_at=when, error=""
        )
        outbox.add(tx, "T1", "C1", "card", copy=True, body=ApproverCopy(essential=False))
        assert [fields_of(schema.runs, row) for row in tx.execute(select(schema.runs))] == [vars(run)]
        for table in (schema.runs, schema.outbox):
            statement = select(table).where(table.c.workspace == bindparam("workspace"), table.c.workspace != "T2")
            expected = [fields_of(table, row) for row in tx.execute(statement, {"workspace": "T1"})]
            assert repr(Prepared(statement)(tx, {"workspace": "T1"})) == repr(
                [{str(k): v for k, v in expected[0].items()}]
            )


def test_a_field_that_is_stored_under_another_name_is_read_by_any_statement(database, add_run):
    with database.transaction() as tx:
        run = runs.update(tx, add_run(tx), participants=["UBEN"], pending_messages=["and hurry"])
    with database.transaction() as tx:
        assert runs.newest(tx, 1, None) == [runs.get(tx, run.id)] == [run]
