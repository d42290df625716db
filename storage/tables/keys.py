"""The keys of outside agents, and the `Idempotency-Key`s that they have sent. Only hashes are stored."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, select

from storage import schema
from storage.db.rows import InsertOnce, Rows, hashed, new_key
from storage.db.transaction import Tx

PREFIX = "sayso_"


@dataclass(frozen=True, kw_only=True)
class KeyRow:
    """A key to the HTTP API."""

    id: str
    """A name may be used again once its key is revoked. The new key sees nothing of the old one's."""
    workspace: str
    name: str
    """What rules see as `agent`."""
    owner: str
    """The requester of all that it asks: a person's id, or `service:NAME`."""
    channel: str
    hash: str
    created_at: datetime
    revoked_at: datetime | None = None
    tools: list[str] | None = None
    """Globs for the tools that it may use through the gateway."""
    hold_seconds: int | None = None
    """How long the gateway holds a call of its that waits for people, if not for the usual time."""


class FirstUse(NamedTuple):
    """What an `Idempotency-Key` was first sent for."""

    run_id: str
    same_content: bool


_table = schema.keys
_idempotency = schema.idempotency
_rows = Rows(_table, KeyRow)
_add = InsertOnce(_table)
_remember = InsertOnce(_idempotency)

_LIVE = select(_table).where(_table.c.revoked_at.is_(None))
_FIND = _LIVE.where(_table.c.hash == bindparam("hash"))
_HOLD = _LIVE.where(_table.c.id == bindparam("id")).with_for_update(read=True)
_EARLIER = select(_idempotency.c.run_id, _idempotency.c.content).where(
    _idempotency.c.key == bindparam("key"), _idempotency.c.hash == bindparam("hash")
)


def create(
    tx: Tx,
    workspace: str,
    name: str,
    owner: str,
    channel: str,
    by: str,
    *,
    tools: Sequence[str] = (),
    hold: timedelta | None = None,
) -> str | None:
    """Create a key and return its secret, which is not kept. None if the workspace has a key of this name."""
    secret = PREFIX + secrets.token_hex(24)
    key = KeyRow(
        id=new_key(),
        workspace=workspace,
        name=name,
        owner=owner,
        channel=channel,
        hash=hashed(secret),
        created_at=tx.now,
        tools=list(tools) or None,
        hold_seconds=math.ceil(hold.total_seconds()) if hold else None,
    )
    if not _add(tx, **vars(key)):
        return None
    tx.audit(workspace, "key.created", key=key.id, name=name, owner=owner, channel=channel, tools=key.tools, by=by)
    return secret


def find(tx: Tx, secret: str) -> KeyRow | None:
    """The key with this secret, unless it is revoked."""
    return _rows.first(tx, _FIND, hash=hashed(secret))


def hold(tx: Tx, key: KeyRow) -> bool:
    """Keep a key from being revoked until the commit. False if it is revoked already.

    Revoking waits for this transaction, and so finds the run that it adds.
    """
    return _rows.first(tx, _HOLD, id=key.id) is not None


def every(tx: Tx) -> list[KeyRow]:
    """All keys, revoked ones included."""
    return _rows.all(tx, select(_table).order_by(_table.c.workspace, _table.c.name, _table.c.created_at))


def revoke(tx: Tx, workspace: str, by: str, name: str | None = None) -> list[KeyRow]:
    """Revoke one key, or all of a workspace's, and return them. Do this before taking any run's lock."""
    wanted = _LIVE.filter_by(workspace=workspace)
    if name is not None:
        wanted = wanted.filter_by(name=name)
    found = _rows.all(tx, wanted.order_by(_table.c.id).with_for_update())
    for key in found:
        _rows.update(tx, key, revoked_at=tx.now)
        tx.audit(workspace, "key.revoked", key=key.id, name=key.name, by=by)
    return found


def live_runs(tx: Tx, key: KeyRow) -> list[str]:
    """The ids of the key's runs that have not ended."""
    run = schema.runs.c
    theirs = select(run.id).filter_by(workspace=key.workspace, requester=key.owner, key=key.id, ended_at=None)
    return list(tx.execute(theirs.order_by(run.id)).scalars())


def claim(tx: Tx, key: KeyRow, idempotency_key: str, content: str, run_id: str) -> FirstUse:
    """Claim an `Idempotency-Key` for `run_id`, or find the run that it stands for already.

    The insert waits for a rival's commit, so of two replicas only one finds it new.
    """
    name = {"key": key.id, "hash": hashed(idempotency_key)}
    digest = hashed(content)
    while not _remember(tx, **name, workspace=key.workspace, content=digest, run_id=run_id, at=tx.now):
        if earlier := tx.execute(_EARLIER, name).first():  # Unless it was tidied away just now.
            return FirstUse(earlier.run_id, same_content=earlier.content == digest)
    return FirstUse(run_id, same_content=True)


def unclaim(tx: Tx, key: KeyRow, idempotency_key: str) -> None:
    """Undo `claim` for something that was refused, so that it can be sent again."""
    tx.execute(_idempotency.delete().filter_by(key=key.id, hash=hashed(idempotency_key)))
