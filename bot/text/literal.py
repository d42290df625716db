"""Text and values as a person must read them before approving: nothing hidden, nothing ambiguous."""

import json
import re
from collections.abc import Callable

# These count as printable, yet draw nothing: fillers, blanks and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U00016fe4\U0001d159\U000e0100-\U000e01ef]"
)
_PICTURE = (
    "[\u00a9\u00ae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23fa\u24c2\u25aa-\u27bf\u2934\u2935"
    "\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
# Ordinary emoji are built with a selector and a joiner. Only there, and only one of each, are they left alone.
_GLUE = f"(?<={_PICTURE})(?:\ufe0f?\u200d(?={_PICTURE})|\ufe0f)|(?<=[0-9#*])\ufe0f(?=\u20e3)"
_UNUSUAL = re.compile(f"(?P<glue>{_GLUE})|[^\t\n -~]")

_ESCAPE_BODY = re.compile("u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}")
_LINE_END_BLANK = re.compile("[ \t](?=\n)")
_LIKE_ANOTHER_VALUE = re.compile(
    r'true|false|null|NaN|-?Infinity|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|".*"|\[.*\]|\{.*\}', re.DOTALL
)


def visible(text: str) -> str:
    r"""Show each character that draws nothing, or that moves others, as an escape such as \u202e."""
    return _reveal(text, escaped)


def visible_lines(text: str) -> str:
    """Like `visible`, for prose, where CRLF is just a line break."""
    return visible(text.replace("\r\n", "\n"))


def show(value: object) -> str:
    r"""One JSON value, whole, and different from the way any other value is shown.

    A string reads as itself. It is put in double quotes where it could be taken for another value, begins or ends
    with white space, or holds an escape. Between those quotes, line breaks, quotes and backslashes still stand for
    themselves, with one exception: backslashes just before \uXXXX are doubled, so an odd number marks a real escape.
    """
    if not isinstance(value, str):
        return indented_json(value)
    body = spell_out(value)
    if value and body == value == value.strip() and not _LIKE_ANOTHER_VALUE.fullmatch(value):
        return value
    return f'"{body}"'


def one_line_json(value: object) -> str:
    """One JSON value on one line, with nothing hidden."""
    return _reveal(json.dumps(value, ensure_ascii=False), _as_in_json)


def indented_json(value: object) -> str:
    """One JSON value over several lines, with nothing hidden."""
    return _reveal(json.dumps(value, indent=2, ensure_ascii=False), _as_in_json)


def spell_out(text: str) -> str:
    r"""Like `visible`, but backslashes just before \uXXXX are doubled, so that the text can be read back."""
    # Odd items are the runs of backslashes, even items the text between them.
    parts = re.split(r"(\\+)", text)
    parts[::2] = [_LINE_END_BLANK.sub(lambda blank: escaped(blank[0]), visible(part)) for part in parts[::2]]
    for index in range(1, len(parts), 2):
        following = parts[index + 1]
        if following.startswith("\\") or _ESCAPE_BODY.match(following):
            parts[index] *= 2
    return "".join(parts)


def _reveal(text: str, escape: Callable[[str], str]) -> str:
    def replace(match: re.Match[str]) -> str:
        found = match[0]
        return found if match["glue"] or (found.isprintable() and not _BLANK.match(found)) else escape(found)

    return _UNUSUAL.sub(replace, text)


def _as_in_json(char: str) -> str:
    return json.dumps(char)[1:-1]


def escaped(char: str) -> str:
    return f"\\u{ord(char):04x}" if char <= "\uffff" else f"\\U{ord(char):08x}"
