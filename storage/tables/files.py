"""Files: attached to a message, returned by a tool, or uploaded by a key. None changes once it is stored."""

import hashlib
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from sqlalchemy import ColumnElement, bindparam, select

from storage import schema
from storage.db.rows import Rows, new_key
from storage.db.transaction import Tx
from storage.tables import runs
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow

_PART_BYTES = 256 * 1024
"""Database drivers make several copies of a value, so the bytes are written and read in parts."""
_LONGEST_STEM, _LONGEST_ENDING = 100, 20
UPLOAD_LIFE = timedelta(hours=1)
"""How long a key has to use an upload. It is removed well after that, so never just as a call takes it."""


@dataclass(frozen=True, kw_only=True)
class FileRow:
    """All about a file but its bytes, which `read` gives."""

    id: str
    workspace: str
    run_id: str | None = None
    """The top run that it came to, and with which `retention` removes it. None while only a key has it."""
    call_id: str | None = None
    """The call whose tool returned it."""
    key: str | None = None
    """The id of the key that uploaded it."""
    name: str
    """No other file in its conversation has it."""
    size: int
    hash: str
    """The SHA-256 of its bytes, in hex."""
    created_at: datetime

    @property
    def as_argument(self) -> dict[str, Any]:
        """How it stands in a call's arguments. So cards, rules, digests and grants all cover its content."""
        return {"name": self.name, "size": self.size, "sha256": self.hash}


_table, _parts = schema.files, schema.file_parts
_rows = Rows(_table, FileRow)
get = _rows.get
update = _rows.update

_PART = select(_parts.c.data).where(_parts.c.file_id == bindparam("file"), _parts.c.start == bindparam("start"))


def add(tx: Tx, run: RunRow, name: str, data: bytes, *, call_id: str | None = None) -> FileRow:
    """Store a file in a top run's conversation, under that run's lock. A name that is taken gets a suffix."""
    tx.lock(f"files/{run.workspace}/{run.conversation or run.id}")
    latest = runs.get(tx, run.id)
    while latest.next:  # A stopped run may still get a file after it has been followed up on.
        latest = runs.get(tx, latest.next)
    name = _free_name(_plain_name(name), {file.name for file in of_conversation(tx, latest)})
    return _store(tx, run.workspace, name, data, run_id=run.id, call_id=call_id)


def add_for_key(tx: Tx, workspace: str, key: str, name: str, data: bytes) -> FileRow:
    """Store a file that no run has yet. It is removed in time, unless it has been given a `run_id`."""
    return _store(tx, workspace, _plain_name(name), data, key=key)


def unused(tx: Tx, key: str) -> list[FileRow]:
    """The uploads that a key may still use, oldest first. They stay so until the commit."""
    tx.lock(f"uploads/{key}")
    own = select(_table).filter_by(run_id=None, key=key).where(_table.c.created_at > tx.now - UPLOAD_LIFE)
    return _rows.all(tx, own.order_by(_table.c.created_at))


def named_apart(files: dict[str, FileRow]) -> dict[str, FileRow]:
    """The same files, with a suffix on each name that an earlier one has. Nothing is stored."""
    apart: dict[str, FileRow] = {}
    for label, file in files.items():
        apart[label] = replace(file, name=_free_name(file.name, {each.name for each in apart.values()}))
    return apart


def _store(tx: Tx, workspace: str, name: str, data: bytes, **owners: str | None) -> FileRow:
    hash = hashlib.sha256(data).hexdigest()
    file = FileRow(id=new_key(), workspace=workspace, name=name, size=len(data), hash=hash, created_at=tx.now, **owners)
    _rows.insert(tx, file)
    for start in range(0, len(data), _PART_BYTES):
        part = data[start : start + _PART_BYTES]
        tx.execute(_parts.insert(), {"file_id": file.id, "start": start, "workspace": workspace, "data": part})
    tx.audit(workspace, "file.stored", run=file.run_id, call=file.call_id, key=file.key, file=file.as_argument)
    return file


def read(tx: Tx, file: FileRow) -> bytes:
    """A file's bytes."""
    whole = io.BytesIO()
    for start in range(0, file.size, _PART_BYTES):
        whole.write(tx.execute(_PART, {"file": file.id, "start": start}).scalar_one())
    return whole.getvalue()


def of_conversation(tx: Tx, run: RunRow) -> list[FileRow]:
    """The files of a top run and of the runs that it follows up on, oldest first."""
    ids = [run.id]
    while run.previous:
        run = runs.get(tx, run.previous)
        ids.append(run.id)
    return _rows.all(tx, select(_table).where(_table.c.run_id.in_(ids)).order_by(_table.c.created_at, _table.c.id))


def of_call(tx: Tx, call: CallRow) -> list[FileRow]:
    """The files among a call's arguments, but for those in a secret one. Most calls have none, and cost no query."""
    wanted = [(each["name"], each["sha256"]) for each in named_in(call.args)]
    if not wanted:
        return []
    shown = [each["sha256"] for each in named_in(call.shown)]
    at_hand = of_conversation(tx, runs.get(tx, call.run_id))
    return [file for file in at_hand if (file.name, file.hash) in wanted and file.hash in shown]


def named_in(value: Any) -> Iterator[dict[str, Any]]:
    """Each part of some arguments that has the shape of `FileRow.as_argument`."""
    if isinstance(value, dict) and value.keys() == {"name", "size", "sha256"}:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from named_in(item)


def remove(tx: Tx, which: ColumnElement[bool]) -> None:
    """Remove the files that meet a condition, with their bytes."""
    tx.execute(_parts.delete().where(_parts.c.file_id.in_(select(_table.c.id).where(which))))
    tx.execute(_table.delete().where(which))


def _plain_name(name: str) -> str:
    """A name that is safe to show and to join to a directory: one short line, without a path."""
    printable = "".join(char if char.isprintable() else " " for char in name)
    path = PurePosixPath(" ".join(printable.replace("/", "_").replace("\\", "_").split()))
    return path.stem[:_LONGEST_STEM] + path.suffix[:_LONGEST_ENDING] if path.name.strip(".") else "file"


def _free_name(name: str, taken: Collection[str]) -> str:
    """`rows.csv`, or else `rows-2.csv`, and so on."""
    path, number = PurePosixPath(name), 1
    while name in taken:
        number += 1
        name = f"{path.stem}-{number}{path.suffix}"
    return name
