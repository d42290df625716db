"""Printing rows as a table."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from bot.text.literal import visible

_LONGEST_CELL = 60


def table(columns: Sequence[str], cells: Iterable[Sequence[str]]) -> str:
    rows = [[name.upper() for name in columns], *cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def cell(value: object) -> str:
    """A value on one short line, with a dash for an empty one. A time must be in UTC."""
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}Z"
    text = " ".join(str(value or "").split()) or "-"
    return visible(text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…")
