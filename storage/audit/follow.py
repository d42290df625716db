"""Reading chains without end, for a log shipper."""

from collections.abc import Callable, Iterator

from storage.audit.read import Entry, audited_workspaces, read_chain
from storage.db.database import Database
from storage.errors import Unavailable
from storage.log import log


def follow_chains(database: Database, workspace: str | None, after: int, pause: Callable[[], None]) -> Iterator[Entry]:
    """The entries of one chain, or of all, and then each new one. `pause` is called whenever there are no more.

    A chain is locked from an event's numbering to its commit, so none can appear behind one that was read.
    """
    reached: dict[str, int] = {}
    was_available = True
    while True:
        try:
            for name in [workspace] if workspace else audited_workspaces(database):
                is_first_look = name not in reached
                for entry in read_chain(database, name, reached.setdefault(name, after)):
                    if isinstance(entry.seq, int):
                        reached[name] = max(entry.seq, reached[name])
                    elif not is_first_look:
                        continue  # A damaged row that has no place would come round again and again.
                    yield entry
            was_available = True
        except Unavailable as error:
            if was_available:
                log.warning("database.waiting", cause=str(error))
            was_available = False
        pause()
