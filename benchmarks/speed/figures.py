"""What a section is given, and the rows that it gives back."""

import math
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import postgres

SQLITE, POSTGRES = "SQLite", "PostgreSQL"


@dataclass(frozen=True)
class Setting:
    scratch: Path
    cluster_url: str
    small: bool

    def size(self, whole, *, small):
        return small if self.small else whole

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @contextmanager
    def database(self, kind):
        """The URL of an empty one."""
        if kind == SQLITE:
            yield f"sqlite:///{self.folder()}/runs.db"
        else:
            with postgres.new_database(self.cluster_url) as url:
                yield url


@dataclass(frozen=True)
class Row:
    measure: str
    figure: str
    target: str = ""
    met: bool | None = None


def table(rows):
    verdicts = {True: "met", False: "**missed**", None: ""}
    lines = [f"| {row.measure} | {row.figure} | {row.target} | {verdicts[row.met]} |" for row in rows]
    return "\n".join(["| Measure | Figure | Target | Result |", "|---|---|---|---|", *lines])


def percentile_ms(seconds, rank):
    """By nearest rank, so it is always a sample that was seen."""
    return 1000 * sorted(seconds)[math.ceil(len(seconds) * rank / 100) - 1]


def stored_bytes(url):
    """With indexes and the slack in pages, and without the write-ahead log."""
    if not url.startswith("sqlite"):
        return postgres.execute(url, "SELECT pg_database_size(current_database())")[0][0]
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database:
        return database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
