r"""Parser rules for what only looks like Markdown. CommonMark would drop characters from 2*3*4 and C:\Users\_x."""

import re

from markdown_it.rules_inline import StateInline, emphasis

_NO_EMPHASIS_STARTS = re.compile(
    r"""
      (?<=[A-Za-z0-9)\]/\\])        # inside a word, a sum or a path
    | \*[./,)]                      # *.txt or count(*)
    | \*\*/\*                       # **/*.py
    | __[a-z][a-z0-9_]{0,40}__      # __init__
    """,
    re.VERBOSE,
)
_LONGEST_PATH = 260
_DRIVE = re.compile(r"\b[A-Za-z]:\\(?!\\)")
_ESCAPES_NOTHING = re.compile(r"(?<!\\)(?:\\\\)*\\[A-Za-z0-9]")
_BACKSLASH_AND_MARK = re.compile(r"\\[^\s`]?")


def emphasis_around_words(state: StateInline, silent: bool) -> bool:
    """Read * and _ as CommonMark does, except that emphasis can start only where a word does."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    if _NO_EMPHASIS_STARTS.match(state.src, start):
        for delimiter in state.delimiters[known:]:
            delimiter.open = False
    return True


def literal_backslash(state: StateInline, silent: bool) -> bool:
    """Keep a backslash, and the mark after it, in a Windows path or a regular expression."""
    found = _BACKSLASH_AND_MARK.match(state.src, state.pos, state.posMax)
    if silent or not found or not _is_literal(state.src, state.pos):
        return False
    state.push("text", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _is_literal(source: str, place: int) -> bool:
    """Whether a backslash follows a drive letter on its line, or is in a word where another one escapes nothing."""
    before = source[max(place - _LONGEST_PATH, 0) : place].rpartition("\n")[2]
    after = source[place : place + _LONGEST_PATH]
    word = before.rpartition(" ")[2] + after.split(maxsplit=1)[0]
    return bool(_DRIVE.search(before + after[:2]) or _ESCAPES_NOTHING.search(word))
