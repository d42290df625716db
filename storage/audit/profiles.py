"""People's names and emails, for the audit log. They are read from memory, so no transaction waits for a look-up."""

import threading
import time
from typing import Any, NamedTuple

_FRESH_SECONDS = 3600
_USABLE_SECONDS = 2 * _FRESH_SECONDS
_MOST_REMEMBERED = 10_000
_ROLES = ("by", "requester", "on_behalf_of")


class Profile(NamedTuple):
    name: str | None = None
    email: str | None = None


class Profiles:
    """What a directory has lately said of people, and whom it should be asked about."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], tuple[float, Profile]] = {}
        self.wanted: set[tuple[str, str]] = set()
        """The workspace and id of each actor who was not known, or not lately."""
        self.workspaces: set[str] = set()
        """Those where somebody has acted."""
        self.has_news = threading.Event()
        """Set when either has grown."""

    def remember(self, workspace: str, user: str, profile: Profile) -> None:
        if len(self._known) >= _MOST_REMEMBERED:
            self._known.clear()
        self._known[workspace, user] = time.monotonic(), profile

    def is_fresh(self, workspace: str, user: str) -> bool:
        return self._find(workspace, user, _FRESH_SECONDS) is not None

    def add_to(self, workspace: str, event: dict[str, Any]) -> None:
        """Give an event `by_name` and `by_email`, and the same for each other role, as far as they are known."""
        for role in _ROLES:
            user = event.get(role)
            if not (isinstance(user, str) and user.isupper()):  # `code` and `operator` are nobody.
                continue
            profile = self._find(workspace, user, _USABLE_SECONDS) or Profile()
            event |= {f"{role}_{key}": value for key, value in profile._asdict().items() if value}
            if not self.is_fresh(workspace, user) and len(self.wanted) < _MOST_REMEMBERED:
                self.wanted.add((workspace, user))
                self.has_news.set()
            if workspace not in self.workspaces:
                self.workspaces.add(workspace)
                self.has_news.set()

    def _find(self, workspace: str, user: str, max_age: float) -> Profile | None:
        known = self._known.get((workspace, user))
        return known[1] if known and time.monotonic() - known[0] < max_age else None
