"""One transaction: rows, their audit events and the jobs they cause, committed together or not at all."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, CursorResult, Executable, text

from storage.redaction.tokens import mask_tokens

Clock = Callable[[], datetime]
Monotonic = Callable[[], float]
"""Seconds on a clock that never steps back, for the ages and pauses that a process keeps in memory."""

_LOCK = text("SELECT pg_advisory_xact_lock(2, hashtext(:name))")
_LOCK_SHARED = text("SELECT pg_advisory_xact_lock_shared(2, hashtext(:name))")


class Job(NamedTuple):
    """A piece of background work. It carries no state: it reads the rows that its key names and does what is due."""

    kind: str
    key: str
    workspace: str


@dataclass
class Tx:
    """An open transaction, as `Database.transaction` gives it."""

    connection: Connection
    clock: Clock
    check_attempt: Callable[["Tx", str], bool]
    """Answers `is_running`."""
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """The audit events to append at the commit, each with its workspace."""
    jobs: dict[Job, datetime] = field(default_factory=dict)
    """The jobs to enqueue at the commit, each with the time when it is due."""
    dropped_jobs: set[Job] = field(default_factory=set)
    """The jobs to take out of the queue at the commit, before any are enqueued."""
    ended: list[str] = field(default_factory=list)
    """The runs of outside agents that end with the commit. Somebody may be waiting for them."""
    finished: list[object] = field(default_factory=list)
    """The runs, and the steps of runs, that are over with the commit. Each is a span of a trace."""
    locked_runs: dict[str, Any] = field(default_factory=dict)
    """The top runs that it has locked or added, as they are now. Only `storage/tables/runs.py` uses this.

    Nobody else can change them before the commit, so they need not be read again.
    """
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    @property
    def now(self) -> datetime:
        """The time, read afresh: a deadline may pass while the transaction waits for a lock."""
        return self.clock()

    @property
    def on_postgres(self) -> bool:
        return self.connection.dialect.name == "postgresql"

    def is_running(self, attempt: str | None) -> bool:
        """Whether an attempt may still be running. False only if it is known to be over, or its worker gone."""
        return attempt is not None and self.check_attempt(self, attempt)

    def execute(
        self, statement: Executable, values: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    ) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, values)

    def lock(self, name: str, *, shared: bool = False) -> None:
        """Lock a name until the commit, for something that has no row to lock. On SQLite a writer is alone anyway."""
        if self.on_postgres:
            self.execute(_LOCK_SHARED if shared else _LOCK, {"name": name})

    def audit(self, workspace: str, event: str, **details: Any) -> None:
        """Record an audit event, with tokens masked and without the details that are None.

        It is written just before the commit, so the chain's lock is always taken last and held briefly.
        """
        known = {name: mask_tokens(value) for name, value in details.items() if value is not None}
        self.events.append((workspace, {"at": self.now.isoformat(timespec="milliseconds"), "event": event, **known}))

    def enqueue(self, job: Job, due: datetime | None = None) -> None:
        """Have a job run after the commit, at once or when `due`. If it is asked for twice, the earlier time holds."""
        due = due or self.now
        self.jobs[job] = min(due, self.jobs.get(job, due))

    def drop(self, job: Job) -> None:
        """Take a job out of the queue, since it would find nothing to do. One that has started runs to its end."""
        self.jobs.pop(job, None)
        self.dropped_jobs.add(job)


OpenTransaction = Callable[..., AbstractContextManager[Tx]]
"""`Database.transaction`, as it is handed to the parts that a database is built from."""
