"""Printing rows as a table."""

from collections.abc import Iterable, Sequence


def table(columns: Sequence[str], cells: Iterable[Sequence[str]]) -> str:
    rows = [[name.upper() for name in columns], *cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
