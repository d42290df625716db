"""The keys of outside agents, and the `Idempotency-Key`s that they have sent. Only hashes are stored."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, select

from storage import schema
from storage.db.rows import InsertOnce, Rows, hashed, new_key
from storage.db.transaction import Tx

PREFIX = "sayso_"


@dataclass(frozen=True, kw_only=True)
class KeyRow:
    id: str
    """A name may be used again once its key is revoked. The new key sees nothing of the old one's."""
    workspace: str
    name: str
    """What rules see as `agent`."""
    owner: str
    channel: str
    hash: str
    created_at: datetime
    revoked_at: datetime | None = None


_table, _sent = schema.keys, schema.idempotency
_rows = Rows(_table, KeyRow)
_add, _remember = InsertOnce(_table), InsertOnce(_sent)

_LIVE = select(_table).where(_table.c.revoked_at.is_(None))
_FIND = _LIVE.where(_table.c.hash == bindparam("hash"))
_HOLD = _LIVE.where(_table.c.id == bindparam("id")).with_for_update(read=True)
_EARLIER = select(_sent.c.run_id, _sent.c.content).where(
    _sent.c.key == bindparam("key"), _sent.c.hash == bindparam("hash")
)


def create(tx: Tx, workspace: str, name: str, owner: str, channel: str, by: str) -> str | None:
    """Returns the secret, which is not kept. None if the workspace has a key of this name."""
    secret = PREFIX + secrets.token_hex(24)
    key = KeyRow(
        id=new_key(),
        workspace=workspace,
        name=name,
        owner=owner,
        channel=channel,
        hash=hashed(secret),
        created_at=tx.now,
    )
    if not _add(tx, **vars(key)):
        return None
    tx.audit(workspace, "key.created", key=key.id, name=name, owner=owner, channel=channel, by=by)
    return secret


def find(tx: Tx, secret: str) -> KeyRow | None:
    return _rows.first(tx, _FIND, hash=hashed(secret))


def hold(tx: Tx, key: KeyRow) -> bool:
    """False if it is revoked. Otherwise revoking waits for this transaction, and so finds the run that it adds."""
    return _rows.first(tx, _HOLD, id=key.id) is not None


def every(tx: Tx) -> list[KeyRow]:
    return _rows.all(tx, select(_table).order_by(_table.c.workspace, _table.c.name, _table.c.created_at))


def revoke(tx: Tx, workspace: str, by: str, name: str | None = None) -> list[KeyRow]:
    """One key, or all of a workspace's. Do this before taking any run's lock."""
    wanted = _LIVE.filter_by(workspace=workspace, **({} if name is None else {"name": name}))
    found = _rows.all(tx, wanted.order_by(_table.c.id).with_for_update())
    for key in found:
        _rows.update(tx, key, revoked_at=tx.now)
        tx.audit(workspace, "key.revoked", key=key.id, name=key.name, by=by)
    return found


def live_runs(tx: Tx, key: KeyRow) -> list[str]:
    run = schema.runs.c
    theirs = select(run.id).filter_by(workspace=key.workspace, requester=key.owner, key=key.id, ended_at=None)
    return list(tx.execute(theirs.order_by(run.id)).scalars())


def claim(tx: Tx, key: KeyRow, idempotency_key: str, content: str, run_id: str) -> tuple[str, bool]:
    """The run that this `Idempotency-Key` stands for, `run_id` if it is new, and whether the content is the same.

    The insert waits for a rival's commit, so of two replicas only one finds it new.
    """
    name, content = {"key": key.id, "hash": hashed(idempotency_key)}, hashed(content)
    while not _remember(tx, **name, workspace=key.workspace, content=content, run_id=run_id, at=tx.now):
        if earlier := tx.execute(_EARLIER, name).first():  # Unless it was tidied away just now.
            return earlier.run_id, earlier.content == content
    return run_id, True


def unclaim(tx: Tx, key: KeyRow, idempotency_key: str) -> None:
    """Undo `claim` for something that was refused, so that it can be sent again."""
    tx.execute(_sent.delete().filter_by(key=key.id, hash=hashed(idempotency_key)))
