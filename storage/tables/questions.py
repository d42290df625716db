"""What approvers have asked the agent about its cards. Write them under the run's lock."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, select

from storage import schema
from storage.db.prepared import Prepared
from storage.db.rows import Rows
from storage.db.transaction import Job, Tx

JOB = "question"
"""Its key is the run's id, so one run's questions are answered in order and hold one slot between them."""


@dataclass(frozen=True, kw_only=True)
class QuestionRow:
    id: str
    workspace: str
    run_id: str
    request_keys: list[str]
    """The cards that it is about. It counts against each, so the row stays once it is answered."""
    asker: str
    text: str
    """With secrets masked."""
    channel: str
    thread: str | None
    """With `channel`, where it was asked, and so where the answer goes."""
    attempts: int = 0
    asked_at: datetime
    ended_at: datetime | None = None


_table = schema.questions
_rows = Rows(_table, QuestionRow)
update = _rows.update

_OF_RUN = Prepared(select(_table).where(_table.c.run_id == bindparam("run")).order_by(_table.c.asked_at, _table.c.id))


def add(tx: Tx, row: QuestionRow) -> None:
    """Store a question, audit it, and queue the job that answers it."""
    _rows.insert(tx, row)
    _audit(tx, row, "question.asked", text=row.text)
    tx.enqueue(Job(JOB, row.run_id, row.workspace))


def end(tx: Tx, row: QuestionRow, event: str, **details: object) -> None:
    """Mark a question as dealt with, and audit how."""
    update(tx, row, ended_at=tx.now)
    _audit(tx, row, event, **details)


def remove(tx: Tx, row: QuestionRow) -> None:
    tx.execute(_table.delete().where(_table.c.id == row.id))


def of_run(tx: Tx, run_id: str) -> list[QuestionRow]:
    """Oldest first."""
    return _rows.all(tx, _OF_RUN, run=run_id)


def waiting(tx: Tx, run_id: str) -> list[QuestionRow]:
    return [row for row in of_run(tx, run_id) if row.ended_at is None]


def _audit(tx: Tx, row: QuestionRow, event: str, **details: object) -> None:
    tx.audit(row.workspace, event, run=row.run_id, question=row.id, requests=row.request_keys, by=row.asker, **details)
