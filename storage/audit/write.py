"""The audit log: one chain of events for each workspace, each hashed together with the one before.

The format is public, and docs/reference/audit.md describes it. A change would make every stored chain fail to verify.
"""

import hashlib
import json
import logging
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy import bindparam, select, text

from storage.db.prepared import Prepared
from storage.db.transaction import Tx
from storage.log import log
from storage.schema import audit

_IN_WORKSPACE = audit.c.workspace == bindparam("workspace")
_LOCK = Prepared(text("SELECT pg_advisory_xact_lock(1, hashtext(:workspace))"))
_HEAD = Prepared(select(audit.c.seq, audit.c.hash).where(_IN_WORKSPACE).order_by(audit.c.seq.desc()).limit(1))
_APPEND = Prepared(audit.insert())
# One round trip, since the chain is locked.
_APPEND_ALL = Prepared(text("INSERT INTO audit SELECT * FROM json_populate_recordset(NULL::audit, :rows)"))
_LOGGED = ("run", "call", "request", "by", "outcome", "why", "limit")

# ASCII, so that an export has the bytes that were hashed whatever its encoding, and no character in it is invisible.
encode = json.JSONEncoder(separators=(",", ":"), default=partial(to_jsonable_python, fallback=str)).encode


def link(previous: str, event: str) -> str:
    """An event's hash, from the hash before it and its own text."""
    return hashlib.sha256((previous + event).encode()).hexdigest()


def append_events(tx: Tx) -> None:
    """Append the transaction's events. Chains are locked in name order, so that two writers cannot deadlock."""
    for workspace in sorted({workspace for workspace, _ in tx.events}):
        _append(tx, workspace, [event for owner, event in tx.events if owner == workspace])


def _append(tx: Tx, workspace: str, events: list[dict[str, Any]]) -> None:
    if tx.on_postgres:
        _LOCK(tx, {"workspace": workspace})
    last = _HEAD(tx, {"workspace": workspace})
    seq, head = (last[0]["seq"], last[0]["hash"]) if last else (0, "")
    rows = []
    for event in events:
        seq += 1
        encoded = encode({"workspace": workspace, "seq": seq, **event})
        head = link(head, encoded)
        rows.append({"workspace": workspace, "seq": seq, "event": encoded, "hash": head})
    if tx.on_postgres:
        _APPEND_ALL(tx, {"rows": json.dumps(rows)})
    else:
        for row in rows:
            _APPEND(tx, row)


def log_events(tx: Tx) -> None:
    """Log a committed transaction's events: their ids, and nothing that a person, a model or a tool wrote."""
    if log.isEnabledFor(logging.INFO):
        for workspace, event in tx.events:
            log.info(event["event"], workspace=workspace, **{name: event[name] for name in _LOGGED if name in event})
