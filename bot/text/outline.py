"""Named values laid out for reading: a short one on a line, a script as in an editor, a nested one as an outline.

Different values never give the same entries, except that a stored file shows only the start of its hash.
"""

import re
from collections.abc import Iterator, Sequence, Sized
from dataclasses import asdict, dataclass
from typing import Any

from bot.text.literal import one_line_json, show
from bot.text.script import as_in_editor

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_LONGEST_INLINE = 60
_LONGEST_PATH = 80
_MOST_SCRIPTS = 20
_HASH_SHOWN = 12


@dataclass(frozen=True)
class ShownValue:
    label: str
    text: str
    note: str = ""
    """What the text cannot show by itself. Never the value's own words."""

    @property
    def is_short(self) -> bool:
        """Whether it can stand beside its label, where runs of white space could not be told apart."""
        return not self.note and len(self.text) <= _LONGEST_INLINE and " ".join(self.text.split()) == self.text


@dataclass(frozen=True)
class ShownFile:
    """Stands in a value for a stored file."""

    name: str
    size: int
    sha256: str

    @property
    def line(self) -> str:
        """It is in brackets, so a text that looks like it is shown in quotes."""
        size = "1 byte" if self.size == 1 else f"{self.size:,} bytes"
        return f"[file {one_line_json(self.name)}, {size}, sha256 {self.sha256[:_HASH_SHOWN]}]"


def with_files(value: object, files: Sequence[ShownFile]) -> Any:
    """A value with each of these files in the place of its name, size and hash. Any other such object stays whole."""
    if not files:
        return value
    if isinstance(value, dict):
        same = (file for file in files if value == asdict(file))
        return next(same, None) or {key: with_files(inner, files) for key, inner in value.items()}
    return [with_files(inner, files) for inner in value] if isinstance(value, list) else value


def name_of(key: str) -> str:
    """Show a name. Any but a single plain word is quoted, so that it cannot pass for a path or for Sayso's words."""
    return key if _PLAIN_NAME.fullmatch(key) else one_line_json(key)


def entries(label: str, value: object) -> list[ShownValue]:
    """Lay out one JSON value, whole. Each script inside a nested value follows as an entry of its own."""
    if isinstance(value, ShownFile):
        return [ShownValue(label, value.line)]
    if _is_script(value):
        return [ShownValue(label, *as_in_editor(str(value)))]
    if _is_short_list(value):
        return [ShownValue(label, one_line_json(value))]
    if not isinstance(value, dict | list) or not value:
        return [ShownValue(label, show(value))]
    scripts: list[ShownValue] = []
    outline = "\n".join(_outline(value, label, scripts))
    return [ShownValue(label, outline, _shape(value)), *scripts]


def _shape(value: Sized) -> str:
    """What tells an outline from a text that looks like one."""
    if isinstance(value, dict):
        return f"An object with {len(value):,} keys" if len(value) > 1 else "An object with 1 key"
    return f"A list of {len(value):,}"


def _outline(value: object, path: str, scripts: list[ShownValue]) -> Iterator[str]:
    """The lines of a value, as YAML would have them. Adds the scripts that it finds to `scripts`."""
    path = path if len(path) <= _LONGEST_PATH else f"{path[:_LONGEST_PATH]}…"
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            name = name_of(str(key))
            lines = _outline(inner, f"{path}.{name}", scripts)
            if _is_nested(inner) and not _is_short_list(inner):
                yield f"{name}:"
                yield from (f"  {line}" for line in lines)
            else:
                yield f"{name}: {next(lines)}"
    elif isinstance(value, list) and not _is_short_list(value):
        for index, inner in enumerate(value):
            first, *rest = _outline(inner, f"{path}[{index}]", scripts)
            yield f"- {first}"
            yield from (f"  {line}" for line in rest)
    elif _is_script(value) and len(scripts) < _MOST_SCRIPTS:
        number = len(scripts) + 1
        scripts.append(ShownValue(f"{path} (text {number})", *as_in_editor(str(value))))
        yield f"(text {number}, below)"
    else:
        yield value.line if isinstance(value, ShownFile) else one_line_json(value)


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _is_short_list(value: object) -> bool:
    """Whether it is a list that reads well on one line."""
    if not isinstance(value, list) or any(_is_nested(each) or _is_script(each) for each in value):
        return False
    if any(isinstance(each, ShownFile) for each in value):
        return False
    return ShownValue("", one_line_json(value)).is_short


def _is_script(value: object) -> bool:
    return isinstance(value, str) and "\n" in value and not value.isspace()
