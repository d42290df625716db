"""The audit log: one chain of events for each workspace, each hashed together with the one before.

The format is public, and docs/reference/audit.md describes it. A change would make every stored chain fail to verify.
"""

import hashlib
import json
import logging
from functools import partial

from pydantic_core import to_jsonable_python
from sqlalchemy import bindparam, select, text

from storage.db.prepared import Prepared
from storage.db.transaction import Tx
from storage.log import log
from storage.schema import audit

_IN_WORKSPACE = audit.c.workspace == bindparam("workspace")
_HEAD = Prepared(select(audit.c.seq, audit.c.hash).where(_IN_WORKSPACE).order_by(audit.c.seq.desc()).limit(1))
_APPEND = Prepared(audit.insert())
# It locks the chain and does what `_append` does, in one round trip, so that the lock is held for as little as can be.
_APPEND_ON_POSTGRES = Prepared(
    text("SELECT sayso_append_audit_v1(:workspace, :opening, string_to_array(:endings, chr(10)))")
)
_LOGGED = ("run", "call", "request", "by", "outcome", "why", "limit")

# ASCII, so that an export has the bytes that were hashed whatever its encoding, and no character in it is invisible.
encode = json.JSONEncoder(separators=(",", ":"), default=partial(to_jsonable_python, fallback=str)).encode


def link(previous: str, event: str) -> str:
    """An event's hash, from the hash before it and its own text."""
    return hashlib.sha256((previous + event).encode()).hexdigest()


def append_events(tx: Tx) -> None:
    """Append the transaction's events. Chains are locked in name order, so that two writers cannot deadlock."""
    for workspace in sorted({workspace for workspace, _ in tx.events}):
        # An event's text is the opening, its number in the chain, and its own ending.
        opening = f'{{"workspace":{encode(workspace)},"seq":'
        endings = ["," + encode(event).removeprefix("{") for owner, event in tx.events if owner == workspace]
        if tx.on_postgres:
            _APPEND_ON_POSTGRES(tx, {"workspace": workspace, "opening": opening, "endings": "\n".join(endings)})
        else:
            _append(tx, workspace, opening, endings)


def _append(tx: Tx, workspace: str, opening: str, endings: list[str]) -> None:
    last = _HEAD(tx, {"workspace": workspace})
    seq, head = (last[0]["seq"], last[0]["hash"]) if last else (0, "")
    for ending in endings:
        seq += 1
        event = f"{opening}{seq}{ending}"
        head = link(head, event)
        _APPEND(tx, {"workspace": workspace, "seq": seq, "event": event, "hash": head})


def log_events(tx: Tx) -> None:
    """Log a committed transaction's events: their ids, and nothing that a person, a model or a tool wrote."""
    if log.isEnabledFor(logging.INFO):
        for workspace, event in tx.events:
            log.info(event["event"], workspace=workspace, **{name: event[name] for name in _LOGGED if name in event})
