"""Reading the audit log back: checking each link of a chain, and picking out the events that an auditor asks for.

Nothing here trusts a row to be well formed. A chain is read a page at a time, each page in a transaction of its own,
so a slow reader holds nothing up.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import LargeBinary, cast, select

from storage.audit.write import encode, link
from storage.db.database import Database
from storage.schema import audit

PAGE = 200


@dataclass(frozen=True)
class Entry:
    workspace: str
    seq: int
    text: str
    hash: str
    event: dict[str, Any] | None
    """None if the text is not an event that belongs in this place."""
    problem: str | None
    """How it fails to follow from the entry before."""

    @property
    def fields(self) -> dict[str, Any]:
        return self.event or {"workspace": self.workspace, "seq": self.seq, "event": "damaged", "text": self.text}

    @property
    def line(self) -> str:
        """The very text that was hashed, with the hash added as its last key."""
        text = self.text if self.event else encode(self.fields)
        return f'{text[:-1]},"hash":{encode(self.hash)}}}'


def workspaces(database: Database) -> list[str]:
    with database.transaction(write=False) as tx:
        return list(tx.execute(select(audit.c.workspace).distinct().order_by(audit.c.workspace)).scalars())


def chain(database: Database, workspace: str) -> Iterator[Entry]:
    """Each entry is checked against the stored hash before it, so one fault does not hide the next."""
    due, previous = 1, ""
    for seq, text, hash in _rows(database, workspace):
        event, problem = _parse(text), None
        if event and (event.get("workspace"), event.get("seq")) != (workspace, seq):
            problem = f"event {seq} was written as event {event.get('seq')} of {event.get('workspace')}"
            event = None
        elif not event or link(previous, text) != hash or seq != due:
            problem = f"event {seq} does not match its hash" if event else f"event {seq} cannot be read"
        if isinstance(seq, int) and seq > due:
            problem = f"event {due} is missing" if seq == due + 1 else f"events {due} to {seq - 1} are missing"
        yield Entry(workspace, seq, text, hash, event, problem)
        if isinstance(seq, int) and seq >= due:
            due, previous = seq + 1, hash


def _rows(database: Database, workspace: str) -> Iterator[tuple[Any, str, str]]:
    after: list[Any] = []
    while True:
        with database.transaction(write=False) as tx:
            # SQLite lets a text column hold any bytes, and its driver fails on those that are not UTF-8.
            texts = [each if tx.on_postgres else cast(each, LargeBinary) for each in (audit.c.event, audit.c.hash)]
            wanted = select(audit.c.seq, *texts).where(audit.c.workspace == workspace, *after)
            page = tx.execute(wanted.order_by(audit.c.seq).limit(PAGE)).all()
        for seq, text, hash in page:
            yield seq, _decoded(text), _decoded(hash)
        if len(page) < PAGE:
            return
        after = [audit.c.seq > page[-1].seq]


def _decoded(value: str | bytes) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _parse(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if text.isascii() and text.isprintable() and text.endswith("}"):
            return dict(json.loads(text))
    return None


@dataclass(frozen=True)
class Subject:
    """What an event is about. Most events leave that to an earlier one of their run, call, Request or grant."""

    tool: str | None = None
    requester: str | None = None
    grantors: tuple[str, ...] = ()


def with_subjects(entries: Iterator[Entry]) -> Iterator[tuple[Entry, Subject]]:
    """From the chain alone, since other tables can be changed unnoticed and lose their rows to `retention`.

    A card can be clicked at any later time, so nothing may be forgotten. It is kept in a temporary file.
    """
    with closing(sqlite3.connect("")) as known:
        known.execute("CREATE TABLE subjects (id TEXT PRIMARY KEY, subject TEXT) WITHOUT ROWID")
        for entry in entries:
            event = entry.fields
            ids = [encode([kind, event[kind]]) for kind in ("run", "call", "request", "grant") if kind in event]
            found: dict[str, Any] = {}
            for id in ids:
                for (stored,) in known.execute("SELECT subject FROM subjects WHERE id = ?", [id]):
                    found |= json.loads(stored)
            found |= _says(event)
            # An id first appears as the narrowest one of its event.
            if ids:
                known.execute("INSERT OR IGNORE INTO subjects VALUES (?, ?)", [ids[-1], encode(found)])
            yield entry, Subject(found.get("tool"), found.get("requester"), tuple(found.get("grantors", ())))


def _says(event: dict[str, Any]) -> dict[str, Any]:
    said: dict[str, Any] = {name: str(event[name]) for name in ("tool", "requester") if name in event}
    if event.get("event") in ("run.started", "run.refused"):
        said["requester"] = str(event.get("by"))
    if event.get("event") == "grant.made" and isinstance(event.get("approvers"), list):
        said["grantors"] = list(map(str, event["approvers"]))
    return said


@dataclass(frozen=True)
class Filter:
    since: datetime | None = None
    before: datetime | None = None
    tools: tuple[str, ...] = ()
    """Globs."""
    people: tuple[str, ...] = ()

    def admits(self, entry: Entry, subject: Subject) -> bool:
        """A damaged entry may have been anything, so it is never left out."""
        if entry.event is None:
            return True
        with suppress(KeyError, TypeError, ValueError):
            at = datetime.fromisoformat(entry.event["at"])
            if (self.since and at < self.since) or (self.before and at >= self.before):
                return False
        if self.tools and not (subject.tool and any(fnmatchcase(subject.tool, glob) for glob in self.tools)):
            return False
        involved = (entry.event.get("by"), subject.requester, *subject.grantors)
        return not self.people or any(person in involved for person in self.people)
