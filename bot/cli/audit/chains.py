"""What the commands that read the audit log share: choosing its chains, and noticing that one is broken."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from bot.errors import SaysoError
from bot.text.literal import visible

if TYPE_CHECKING:
    from storage.audit.calls import CallHistory
    from storage.audit.read import Entry
    from storage.db.database import Database

WorkspaceOption = Annotated[str | None, typer.Option(help="Only this workspace, by its id. [default: all]")]
SinceOption = Annotated[str | None, typer.Option(metavar="DATE", help="Such as 2030-01-31, yesterday or 7d. UTC.")]
UntilOption = Annotated[str | None, typer.Option(metavar="DATE", help="Up to and including this day or time.")]


class Chains:
    """One reading of the audit log. It remembers the first entry that does not verify."""

    def __init__(self) -> None:
        self._problem: str | None = None
        self._advance: Callable[[int], None] = lambda _: None

    def note(self, entry: "Entry") -> "Entry":
        """Take note of an entry, and pass it on."""
        if entry.problem and not self._problem:
            self._problem = f"{entry.workspace}: {entry.problem}"
        self._advance(1)
        return entry

    def calls(self, database: "Database", workspaces: list[str]) -> "Iterator[CallHistory]":
        """Every call, one workspace after another."""
        from storage.audit.calls import read_calls
        from storage.audit.read import read_chain

        for name in workspaces:
            yield from read_calls(map(self.note, read_chain(database, name)))

    @contextmanager
    def showing_progress(self, database: "Database", workspaces: list[str]) -> Iterator[None]:
        """Draw a bar on standard error while entries are read, if that is a terminal."""
        from storage.audit.read import last_seq

        length = sum(last_seq(database, name) for name in workspaces)
        with typer.progressbar(
            length=length,
            label="Reading the audit log",
            file=sys.stderr,
            hidden=not sys.stderr.isatty(),
            update_min_steps=max(length // 200, 1),
        ) as bar:
            self._advance = bar.update
            yield
            bar.update(length)

    def require_intact(self, done: str) -> None:
        """Raise SaysoError if an entry did not verify. `done` says what was done all the same, as in "Exported"."""
        if self._problem:
            raise SaysoError(
                visible(f"{done}, but the log does not verify ({self._problem}). Run `sayso audit verify`.")
            )


def chosen_workspaces(database: "Database", workspace: str | None) -> list[str]:
    """The workspaces that `--workspace` names: all that have events, or the one."""
    from storage.audit.read import audited_workspaces

    names = audited_workspaces(database)
    if workspace is None:
        return names
    if chosen := [name for name in names if str(name).lower() == workspace.strip().lower()]:
        return chosen
    others = visible(", ".join(map(str, names))) or "none"
    raise SaysoError(f"The audit log has no events of the workspace {workspace!r}. Its workspaces are: {others}.")
