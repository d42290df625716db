"""Telling a misspelt name from another name, and saying which was meant."""

from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase

_SHORTEST_WITH_A_SLIP = 3


def closest(word: str, choices: Iterable[str], likeness: float = 0.7) -> str | None:
    """Find the choice that is most like the word, ignoring case. None if none is close."""
    folded = {choice.casefold(): choice for choice in choices}
    return next((folded[match] for match in get_close_matches(word.casefold(), folded, 1, likeness)), None)


def nearly_matches(name: str, glob: str) -> bool:
    """Whether it matches but for case, - for _, or one character that is dropped, doubled or swapped with the next.

    A changed letter is no slip, since `set_*` is not meant for `get_order`. Nor is anything in a short glob.
    """
    name, glob = (each.lower().replace("-", "_") for each in (name, glob))
    names = [name]
    if "[" not in glob and sum(map(str.isalnum, glob)) >= _SHORTEST_WITH_A_SLIP:
        for at, char in enumerate(name):
            before, after = name[:at], name[at + 1 :]
            names += [before + after, before + char * 2 + after, before + after[:1] + char + after[1:]]
    return any(fnmatchcase(each, glob) for each in names)


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """Give a sentence that names the choice that was probably meant. Failing that, `otherwise`, or all choices."""
    choices = list(choices)
    if match := closest(word, choices):
        return f"Did you mean {match!r}?"
    return f"Use one of: {', '.join(choices)}." if choices and not otherwise else otherwise
