"""What a run's model is sent: its setup, stored once by hash, and its messages, which are only ever appended."""

import hashlib
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, select

from storage.db.columns import to_json
from storage.db.prepared import Prepared
from storage.db.rows import InsertOnce
from storage.db.transaction import Tx
from storage.records import Setup, Usage
from storage.schema import messages, setups
from storage.tables.runs import RunRow


class Message(NamedTuple):
    seq: int
    role: Literal["user", "assistant"]
    body: Any
    usage: Usage | None = None
    """For a model's turn, unless release 0.1.0 stored it. Only `messages_with_usage` reads it."""


_MOST_SETUPS_KEPT = 32
_read_before: dict[str, Setup] = {}
"""Setups by their hashes. One never changes, and with its tools' schemas it is most of what a turn would read."""

_add_setup = InsertOnce(setups)
_SETUP = Prepared(select(setups.c.body).filter_by(workspace=bindparam("workspace"), hash=bindparam("hash")))
_APPEND = Prepared(messages.insert())
_MESSAGES = Prepared(
    select(messages.c.seq, messages.c.role, messages.c.body)
    .where(messages.c.run_id == bindparam("run"))
    .order_by(messages.c.seq)
)


def save_setup(tx: Tx, workspace: str, body: dict[str, Any]) -> str:
    digest = hashlib.sha256(to_json(body).encode()).hexdigest()[:32]
    _add_setup(tx, workspace=workspace, hash=digest, body=body)
    return digest


def setup_of(tx: Tx, run: RunRow) -> Setup:
    """The setup of a run that has a model."""
    if (setup := _read_before.get(run.setup)) is None:
        if len(_read_before) >= _MOST_SETUPS_KEPT:
            _read_before.clear()
        [row] = _SETUP(tx, {"workspace": run.workspace, "hash": run.setup})
        setup = _read_before[run.setup] = Setup.read(row["body"])
    return setup


def append(tx: Tx, run: RunRow, message: Message) -> None:
    _APPEND(tx, {"run_id": run.id, "workspace": run.workspace, **message._asdict()})


def messages_of(tx: Tx, run_id: str) -> list[Message]:
    """What came after the run's task. The results of calls are kept with the calls."""
    return [Message(**row) for row in _MESSAGES(tx, {"run": run_id})]


def messages_with_usage(tx: Tx, run_id: str) -> list[Message]:
    wanted = select(messages.c.seq, messages.c.role, messages.c.body, messages.c.usage).filter_by(run_id=run_id)
    return [Message(*row) for row in tx.execute(wanted.order_by(messages.c.seq))]
