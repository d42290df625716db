"""Finding out who somebody is. The config names people by id, email and group, and a directory knows the rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.rules.people import Groups, Person, is_service, leaves, open_ended


class DirectoryUnavailable(Exception):
    """The directory cannot say just now. That admits nobody."""


class Directory(ABC):
    """Its methods may use the network, so they are never called inside a transaction."""

    @abstractmethod
    def person(
        self, workspace: str, user: str, names: Iterable[str], groups: Groups, by: float | None = None
    ) -> Person:
        """Enough about someone to tell which of `names` cover them. Raises DirectoryUnavailable.

        `by` is when to give up, on the monotonic clock.
        """

    @abstractmethod
    def roster(self, workspace: str, names: Iterable[str], groups: Groups, *, or_less: bool = False) -> Groups:
        """`groups`, with the people behind each email and user group in `names` as well.

        Raises DirectoryUnavailable, unless `or_less` says to leave out what cannot be found.
        """

    @abstractmethod
    def find(self, workspace: str, id_or_email: str) -> str | None:
        """The id of any account, a guest's too, or None if there is none. It proves nothing, so it may only bar."""

    def identify(
        self, workspace: str, user: str, lists: Iterable[Sequence[str]], groups: Groups, by: float | None = None
    ) -> Person:
        """As `person`, for several lists. One that names them by id needs no look-up, so it works in an outage."""
        doubtful = [name for names in lists if user not in leaves(names, groups) for name in names]
        is_nobody = is_service(user)
        person = Person(user, workspace, False) if is_nobody else self.person(workspace, user, doubtful, groups, by)
        return replace(person, asked_about=frozenset(filter(open_ended, leaves(doubtful, groups))))
