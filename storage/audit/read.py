"""Reading the audit log back: checking each link of a chain, and picking out the events that an auditor asks for.

Nothing here trusts a row to be well formed. A chain is read a page at a time, each page in a transaction of its own,
so a slow reader holds nothing up.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from sqlalchemy import LargeBinary, cast, func, select

from storage.audit.write import encode, link
from storage.db.database import Database
from storage.db.transaction import Tx
from storage.schema import audit

PAGE = 200
SUBJECTS_IN_MEMORY = 10_000


@dataclass(frozen=True)
class Entry:
    """One row of a chain, as it is stored and as it was found to be."""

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
        """The event, or a stand-in that holds the text of a damaged one."""
        return self.event or {"workspace": self.workspace, "seq": self.seq, "event": "damaged", "text": self.text}

    @property
    def line(self) -> str:
        """The very text that was hashed, with the hash added as its last key."""
        text = self.text if self.event else encode(self.fields)
        return f'{text[:-1]},"hash":{encode(self.hash)}}}'


def read_events(tx: Tx, workspace: str) -> Iterator[dict[str, Any]]:
    """A workspace's events, oldest first and unchecked. Use `read_chain` for a log that may be long or damaged."""
    for event in tx.execute(select(audit.c.event).filter_by(workspace=workspace).order_by(audit.c.seq)).scalars():
        yield json.loads(event)


def audited_workspaces(database: Database) -> list[str]:
    """The workspaces that have a chain."""
    with database.transaction(write=False) as tx:
        return list(tx.execute(select(audit.c.workspace).distinct().order_by(audit.c.workspace)).scalars())


def last_seq(database: Database, workspace: str) -> int:
    """The number of a chain's newest event, or 0."""
    with database.transaction(write=False) as tx:
        newest = tx.execute(select(func.max(audit.c.seq)).filter_by(workspace=workspace)).scalar()
    return newest if isinstance(newest, int) else 0


def read_chain(database: Database, workspace: str, after: int = 0) -> Iterator[Entry]:
    """A workspace's entries that follow the one numbered `after`, oldest first, each with its problem if it has one.

    Each is checked against the stored hash before it, so one fault does not hide the next.
    """
    expected_seq, previous_hash = after or 1, ""
    for row in _rows(database, workspace, after):
        if after and row.seq == after:
            expected_seq, previous_hash = after + 1, row.hash
            continue
        yield _check(workspace, row, expected_seq, previous_hash)
        if isinstance(row.seq, int) and row.seq >= expected_seq:
            expected_seq, previous_hash = row.seq + 1, row.hash


class _StoredEntry(NamedTuple):
    seq: Any
    """A whole number, unless the row was tampered with."""
    text: str
    hash: str


def _check(workspace: str, row: _StoredEntry, expected_seq: int, previous_hash: str) -> Entry:
    seq, event = row.seq, _parse(row.text)
    problem = None
    if not event:
        problem = f"event {seq} cannot be read"
    elif (event.get("workspace"), event.get("seq")) != (workspace, seq):
        problem = f"event {seq} was written as event {event.get('seq')} of {event.get('workspace')}"
        event = None
    elif seq != expected_seq or link(previous_hash, row.text) != row.hash:
        problem = f"event {seq} does not match its hash"
    # A gap explains a wrong hash, so it is what gets reported.
    if isinstance(seq, int) and seq == expected_seq + 1:
        problem = f"event {expected_seq} is missing"
    elif isinstance(seq, int) and seq > expected_seq:
        problem = f"events {expected_seq} to {seq - 1} are missing"
    return Entry(workspace, seq, row.text, row.hash, event, problem)


def _rows(database: Database, workspace: str, first: int) -> Iterator[_StoredEntry]:
    after: list[Any] = [audit.c.seq >= first] if first else []
    while True:
        with database.transaction(write=False) as tx:
            # SQLite lets a text column hold any bytes, and its driver fails on those that are not UTF-8.
            texts = [each if tx.on_postgres else cast(each, LargeBinary) for each in (audit.c.event, audit.c.hash)]
            wanted = select(audit.c.seq, *texts).where(audit.c.workspace == workspace, *after)
            page = tx.execute(wanted.order_by(audit.c.seq).limit(PAGE)).all()
        for seq, text, hash in page:
            yield _StoredEntry(seq, _decoded(text), _decoded(hash))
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
    """Pair each entry with what it is about.

    Only the chain is read, since other tables can be changed unnoticed and lose their rows to `retention`. A card can
    be clicked at any later time, so no subject may be forgotten.
    """
    with closing(_KnownSubjects()) as known:
        for entry in entries:
            event = entry.fields
            ids = [f"{kind} {event[kind]!a}" for kind in ("run", "call", "request", "grant") if kind in event]
            earlier = [known.get(id) for id in ids]
            found: dict[str, Any] = {}
            for fields in (*earlier, _subject_fields(event)):
                found |= fields or {}
            # An id first appears as the narrowest one of its event.
            if ids and earlier[-1] is None:
                known.add(ids[-1], found)
            yield entry, Subject(found.get("tool"), found.get("requester"), tuple(found.get("grantors", ())))


class _KnownSubjects:
    """What each id is about. Most events are about a recent one, so those are in memory, and the rest in a file."""

    def __init__(self) -> None:
        self._recent: dict[str, dict[str, Any]] = {}
        self._older = sqlite3.connect("")
        self._older.execute("CREATE TABLE subjects (id TEXT PRIMARY KEY, subject TEXT) WITHOUT ROWID")

    def get(self, id: str) -> dict[str, Any] | None:
        if id in self._recent:
            return self._recent[id]
        row = self._older.execute("SELECT subject FROM subjects WHERE id = ?", [id]).fetchone()
        return json.loads(row[0]) if row else None

    def add(self, id: str, fields: dict[str, Any]) -> None:
        if len(self._recent) >= SUBJECTS_IN_MEMORY:
            rows = ((id, encode(fields)) for id, fields in self._recent.items())
            self._older.executemany("INSERT INTO subjects VALUES (?, ?)", rows)
            self._recent.clear()
        self._recent[id] = fields

    def close(self) -> None:
        self._older.close()


def _subject_fields(event: dict[str, Any]) -> dict[str, Any]:
    """What an event itself says of its subject."""
    said: dict[str, Any] = {name: str(event[name]) for name in ("tool", "requester") if name in event}
    if event.get("event") in ("run.started", "run.refused"):
        said["requester"] = str(event.get("by"))
    if event.get("event") == "grant.made" and isinstance(event.get("approvers"), list):
        said["grantors"] = list(map(str, event["approvers"]))
    return said


@dataclass(frozen=True)
class EventFilter:
    """The events that an auditor asks for. A field that is left out admits all."""

    since: datetime | None = None
    before: datetime | None = None
    tools: tuple[str, ...] = ()
    """Globs."""
    people: tuple[str, ...] = ()

    def admits(self, entry: Entry, subject: Subject) -> bool:
        """Whether to show an entry. A damaged one may have been anything, so it is never left out."""
        if entry.event is None:
            return True
        try:
            at = datetime.fromisoformat(entry.event["at"]).astimezone(UTC)
        except (KeyError, TypeError, ValueError, OverflowError):
            at = None
        return self.matches(at, subject.tool, (entry.event.get("by"), subject.requester, *subject.grantors))

    def matches(self, at: datetime | None, tool: str | None, involved: Collection[object]) -> bool:
        too_early = at and self.since and at < self.since
        too_late = at and self.before and at >= self.before
        other_tool = self.tools and not (tool and any(fnmatchcase(tool, glob) for glob in self.tools))
        other_people = self.people and not any(person in involved for person in self.people)
        return not (too_early or too_late or other_tool or other_people)
