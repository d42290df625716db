"""The texts of an HTTP or command tool, in which `{name}` stands for an argument."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.tools.definition import BadArguments

_BRACES = re.compile(r"\{(\{[^\W\d][\w-]*\})\}|\{([^\W\d][\w-]*)\}")


@dataclass(frozen=True)
class Placeholder:
    name: str


@dataclass(frozen=True)
class Template:
    parts: tuple[str | Placeholder, ...] = field(repr=False)

    @property
    def names(self) -> list[str]:
        return [part.name for part in self.parts if isinstance(part, Placeholder)]

    @property
    def whole(self) -> str | None:
        """The name, if this is one placeholder and nothing else."""
        return self.names[0] if len(self.parts) == len(self.names) == 1 else None

    def fill(self, values: dict[str, Any], encode: Callable[[str, str, str], str] | None = None) -> str:
        """The text with each placeholder replaced by its argument.

        `encode` gets an argument's name, its text, and all that comes before it.
        """
        text = ""
        for part in self.parts:
            if isinstance(part, str):
                text += part
            elif (value := values.get(part.name)) is None:
                raise BadArguments(f"Invalid arguments: {part.name} needs a value.")
            else:
                text += encode(part.name, spell(value), text) if encode else spell(value)
        return text


def template(text: str, literal: Sequence[tuple[int, int]] = ()) -> Template:
    """Parse a text. No placeholder is looked for in the `literal` spans, which came from variables."""
    parts: list[str | Placeholder] = []
    at = 0
    for start, end in [*literal, (len(text), len(text))]:
        for match in _BRACES.finditer(text, at, start):
            parts += [text[at : match.start()], match[1] or Placeholder(match[2])]
            at = match.end()
        parts.append(text[at:end])
        at = end
    return Template(tuple(part for part in parts if part))


def spell(value: Any) -> str:
    """An argument as text: a string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def fill_tree(tree: Any, values: dict[str, Any]) -> Any:
    """Fill each Template in a tree of JSON.

    A whole placeholder keeps its argument's type, and is left out when the argument is.
    """
    if isinstance(tree, Template):
        return values.get(tree.whole) if tree.whole else tree.fill(values)
    if isinstance(tree, dict):
        return {key: fill_tree(item, values) for key, item in tree.items() if not _absent(item, values)}
    if isinstance(tree, list):
        return [fill_tree(item, values) for item in tree if not _absent(item, values)]
    return tree


def _absent(item: Any, values: dict[str, Any]) -> bool:
    return isinstance(item, Template) and item.whole is not None and item.whole not in values


def fields(tree: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Flatten JSON into the names and texts of a query or a form.

    A list repeats its key, an object nests as `key[inner]`, and null is left out.
    """
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from fields({f"{key}[{inner}]": item for inner, item in value.items()})
        elif isinstance(value, list):
            for at, item in enumerate(value):
                yield from fields({f"{key}[{at}]" if isinstance(item, dict | list) else key: item})
        elif value is not None:
            yield key, spell(value)
