"""A YAML file as plain data that remembers its lines, and the problems found in it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bot.limits import DEFAULTS, Limits
from storage.redaction import replace_secrets

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""


@dataclass
class Document:
    file: Path
    limits: Limits = DEFAULTS
    """The limits on reading this file, and the file of MCP servers that it names."""
    data: Any = field(default=None, repr=False)
    lines: dict[Place, int] = field(default_factory=dict)
    filled: dict[Place, tuple[str, str]] = field(default_factory=dict, repr=False)
    """For each value that holds a variable: what it became, and what the file says."""
    spans: dict[Place, list[tuple[int, int]]] = field(default_factory=dict)
    """Where the variables' values stand in such a value."""
    unset: dict[Place, list[str]] = field(default_factory=dict)
    """The values in which something stands in for variables that are not set, each with their names."""
    faulty: set[Place] = field(default_factory=set)
    _problems: list[tuple[int, str]] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        in_order = sorted(dict.fromkeys(self._problems), key=lambda problem: problem[0])
        return [f"{self.file}:{line}: {message}" for line, message in in_order]

    def without_problems(self) -> "Document":
        """The same data, with a list of problems of its own."""
        return replace(self, faulty=set(), _problems=[])

    def note(self, line: int, message: str) -> None:
        """Record a problem by its line."""
        self._problems.append((line, message))

    def report(self, place: Place, message: str) -> None:
        """Record what is wrong with a value. Only its first problem is kept, since later ones would echo it."""
        if place in self.faulty:
            return
        self.faulty.add(place)
        if place in self.filled:
            value, written = self.filled[place]
            quoted = (repr(value), repr(value.strip()))
            message = replace_secrets(message, dict.fromkeys(quoted, f"The value of {written}"))
        self.note(self.lines.get(self.nearest(place), 1), message)

    def has_fault_under(self, *place: str | int) -> bool:
        """Whether a problem was reported at a place, or anywhere inside it."""
        return any(each[: len(place)] == place for each in self.faulty)

    def inserted(self, place: Place) -> list[str]:
        """List the values of the variables that were filled in at a place. Any of them may be a secret."""
        if place not in self.filled:
            return []
        value, _ = self.filled[place]
        return [value[start:end] for start, end in self.spans.get(place, ())]

    def nearest(self, place: Place) -> Place:
        """Find the place itself, or else the closest one around it, that is written in the file."""
        while place and place not in self.lines:
            place = place[:-1]
        return place

    def find(self, *pattern: str) -> Iterator[tuple[Place, Any]]:
        """Find the values at a place, where `*` stands for every key or index."""
        found: list[tuple[Place, Any]] = [((), self.data)]
        for step in pattern:
            found = [((*at, key), item) for at, value in found for key, item in _items(value) if step in ("*", key)]
        return iter(found)

    def strings(self, *pattern: str) -> Iterator[tuple[Place, str]]:
        """Find the strings in the lists at a place, except faulty ones. One string stands for a list of one."""
        for place, value in self.find(*pattern):
            if isinstance(value, list):
                items = [((*place, index), item) for index, item in enumerate(value)]
            else:
                items = [(place, value)]
            yield from ((at, item) for at, item in items if isinstance(item, str) and at not in self.faulty)


def _items(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, dict):
        return value.items()
    return enumerate(value) if isinstance(value, list) else ()


def is_helper_argument(place: Place) -> bool:
    """Whether a place is inside the `args` of a helper call."""
    return place[:1] in (("rules",), ("groups",)) and "args" in place[2:-1]


def label(place: Place) -> str:
    """What to call a value in a message."""
    if place and isinstance(place[-1], int):
        return f"Item {place[-1] + 1} of {label(place[:-1])}"
    return quoted_key(str(place[-1])) if place else "The file"


def quoted_key(key: str) -> str:
    """Quote a key up to its first : or =. Without its space, `api_key:sk-123` is one key that holds a secret."""
    return repr(re.sub(r"(?s)([:=]).+", r"\1…", key))
