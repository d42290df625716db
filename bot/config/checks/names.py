"""Matching a rule's globs against the names that exist, and finding the name that a misspelt glob was meant for."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from bot.text.spelling import closest, nearly_matches

_LIKENESS_OF_A_MISSPELLING = 0.75


def matches_any(glob: str, names: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for name in names)


def has_wildcards(glob: str) -> bool:
    return re.search(r"[*?\[]", glob) is not None


def misspelling_of(glob: str, names: Collection[str]) -> str | None:
    """Find the name that a glob just misses. None if it matches a name, or is far from all of them."""
    if matches_any(glob, names):
        return None
    if has_wildcards(glob):
        return next((name for name in names if nearly_matches(name, glob)), None)
    return closest(glob, names, _LIKENESS_OF_A_MISSPELLING)
