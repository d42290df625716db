from datetime import UTC, datetime

import pytest
from sqlalchemy import bindparam, select

from storage import schema
from storage.db.prepared import Prepared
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
        assert [dict(row) for row in tx.execute(select(schema.runs)).mappings()] == [vars(run)]
        for table in (schema.runs, schema.outbox):
            statement = select(table).where(table.c.workspace == bindparam("workspace"), table.c.workspace != "T2")
            expected = [dict(row) for row in tx.execute(statement, {"workspace": "T1"}).mappings()]
            assert repr(Prepared(statement)(tx, {"workspace": "T1"})) == repr(
                [{str(k): v for k, v in expected[0].items()}]
            )
