"""Matching a JSON Schema's patterns. They are written for JavaScript, by anyone, and may take for ever."""

import re
from functools import lru_cache
from typing import Any

from bot.errors import SaysoError

_MOST_SECONDS = 1
_PIECE = re.compile(r"\\u\{[0-9a-fA-F]+\}|\\c[A-Za-z]|\\k<\w+>|\\.|\[\^\]|.", re.DOTALL)
# To Python, $ also matches before a last line break, and \d matches the digits of every script.
_OUTSIDE_A_CLASS = {"$": r"\Z", r"\d": "[0-9]", r"\D": "[^0-9]", "[^]": r"[\s\S]"}
_INSIDE_A_CLASS = {r"\d": "0-9", "[": r"\["}


class PatternTooSlow(SaysoError):
    """Whether a text matches could not be found out in time."""


def matches(pattern: str, text: str) -> bool:
    """Whether a pattern is found in a text. Raises PatternTooSlow, or ValueError if it is no pattern."""
    try:
        return compiled(pattern).search(text, timeout=_MOST_SECONDS, concurrent=True) is not None
    except TimeoutError:
        raise PatternTooSlow(f"matching the pattern {pattern[:100]} took over {_MOST_SECONDS} s") from None


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    """Compile a pattern, or raise ValueError."""
    import regex

    try:
        return regex.compile(_in_python(pattern))
    except regex.error as error:
        raise ValueError(str(error)) from None


def _in_python(pattern: str) -> str:
    """Respell what the two languages write differently."""
    spelt, in_class = "", False
    ends_are_lines = re.match(r"\(\?[a-z]*m", pattern) is not None
    for piece in _PIECE.findall(pattern):
        if piece.startswith(r"\u{"):
            spelt += rf"\U{int(piece[3:-1], 16):08x}"
        elif piece.startswith(r"\c") and len(piece) == 3:
            spelt += rf"\x{ord(piece[2]) % 32:02x}"
        elif piece.startswith(r"\k<"):
            spelt += f"(?P={piece[3:-1]})"
        elif in_class:
            spelt += _INSIDE_A_CLASS.get(piece, piece)
            in_class = not piece.endswith("]") or piece == r"\]"
        else:
            spelt += piece if piece == "$" and ends_are_lines else _OUTSIDE_A_CLASS.get(piece, piece)
            in_class = piece == "["
    return spelt
