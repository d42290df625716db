"""Text of several lines as an editor shows it, with a note on what cannot be seen."""

import re
from itertools import groupby

from bot.text.literal import escaped, spell_out, visible

_CONTINUES_A_LINE = ("\\", "`", "^")
_MOST_RANGES = 6


def as_in_editor(text: str) -> tuple[str, str]:
    """Give the text to show, and the note that goes beneath it. Together they stand for this text and no other.

    White space stays as it is, except where it changes what a shell does: there it is an escape.
    """
    ends_with_break = text.endswith("\n")
    lines = text.removesuffix("\n").split("\n")
    has_heredoc = "<<" in text
    delicate = {n for n, line in enumerate(lines, 1) if _end_matters(line, has_heredoc=has_heredoc)}

    breaks = len(lines) if ends_with_break else len(lines) - 1
    with_crlf = [n for n, line in enumerate(lines[:breaks], 1) if line.endswith("\r") and n not in delicate]
    if len(_ranges(with_crlf)) > _MOST_RANGES:  # The note could not say which, so they stay as escapes.
        with_crlf = []
    for n in with_crlf:
        lines[n - 1] = lines[n - 1].removesuffix("\r")
    padded = [n for n, line in enumerate(lines, 1) if line.endswith((" ", "\t")) and n not in delicate]

    has_escapes = bool(delicate) or any(visible(line) != line for line in lines)
    if has_escapes:
        lines = [_with_escapes(line, delicate=n in delicate) for n, line in enumerate(lines, 1)]

    facts = [f"{len(lines):,} lines" if len(lines) > 1 else "1 line"]
    if with_crlf:
        facts.append("CRLF line ends" if len(with_crlf) == breaks else f"CRLF on {_listed(with_crlf)}")
    if padded:
        facts.append(f"trailing white space on {_listed(padded)}")
    if not lines[0]:
        facts.append("the first is empty")
    if not lines[-1]:
        facts.append("the last is empty")
    if not ends_with_break:
        facts.append("no final line break")
    if has_escapes:
        facts.append(r"\u… is a hidden character, \\u… is not")
    return "\n".join(lines), " · ".join(facts)


def _end_matters(line: str, *, has_heredoc: bool) -> bool:
    """Whether the line ends in white space that keeps it from continuing, or from ending a here-document."""
    words = line.rstrip(" \t\r")
    may_end_heredoc = has_heredoc and re.fullmatch(r"\t*\S+", words) is not None
    return words != line and (words.endswith(_CONTINUES_A_LINE) or may_end_heredoc)


def _with_escapes(line: str, *, delicate: bool) -> str:
    if not delicate:
        return spell_out(line)
    words = line.rstrip(" \t\r")
    backslashes = len(words) - len(words.rstrip("\\"))  # Doubled, as before any escape.
    return spell_out(words) + "\\" * backslashes + "".join(map(escaped, line[len(words) :]))


def _ranges(numbers: list[int]) -> list[str]:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def _listed(numbers: list[int]) -> str:
    ranges = _ranges(numbers)
    more = " and more" if len(ranges) > _MOST_RANGES else ""
    return f"{'lines' if len(numbers) > 1 else 'line'} {', '.join(ranges[:_MOST_RANGES])}{more}"
