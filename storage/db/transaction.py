"""One transaction: rows, their audit events and the jobs they cause, committed together or not at all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, CursorResult, Executable, text

from storage.db.prepared import Prepared
from storage.redaction.tokens import mask_tokens

if TYPE_CHECKING:
    from storage.db.database import Database

Clock = Callable[[], datetime]

_LOCK = Prepared(text("SELECT pg_advisory_xact_lock(2, hashtext(:name))"))
_LOCK_SHARED = Prepared(text("SELECT pg_advisory_xact_lock_shared(2, hashtext(:name))"))


class Job(NamedTuple):
    """Jobs carry no state: each reads the rows that its key names and does what is due."""

    kind: str
    key: str
    workspace: str


@dataclass
class Tx:
    connection: Connection
    database: "Database"
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    jobs: dict[Job, datetime] = field(default_factory=dict)
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    @property
    def now(self) -> datetime:
        """Read afresh each time: a deadline may pass while the transaction waits for a lock."""
        return self.database.clock()

    @property
    def on_postgres(self) -> bool:
        return self.connection.dialect.name == "postgresql"

    def is_running(self, attempt: str | None) -> bool:
        """False only when the attempt is known to be over, or its worker to be gone."""
        return attempt is not None and self.database.is_running(self, attempt)

    def execute(
        self, statement: Executable, values: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    ) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, values)

    def lock(self, name: str, *, shared: bool = False) -> None:
        """For what has no row to lock. On SQLite, a writer is alone anyway."""
        if self.on_postgres:
            (_LOCK_SHARED if shared else _LOCK)(self, {"name": name})

    def audit(self, workspace: str, event: str, **details: Any) -> None:
        """Events are written just before the commit, so the chain's lock is always taken last and held briefly."""
        known = {name: mask_tokens(value) for name, value in details.items() if value is not None}
        self.events.append((workspace, {"at": self.now.isoformat(timespec="milliseconds"), "event": event, **known}))

    def enqueue(self, job: Job, due: datetime | None = None) -> None:
        due = due or self.now
        self.jobs[job] = min(due, self.jobs.get(job, due))
