"""Environment variables, with `.env` filling in those that are not set. An empty variable counts as not set."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from dotenv.parser import parse_stream

from bot.config.definition import ConfigError
from bot.config.reading.text import read_text

# What an earlier `.env` put into os.environ. It must not pass for the real environment and beat a later one.
_exported: dict[str, str] = {}


@dataclass(frozen=True)
class Variables:
    values: dict[str, str] = field(repr=False)
    file: Path
    lines: dict[str, int]
    """The line of each variable that comes from the file."""
    problems: tuple[str, ...]

    def export(self) -> None:
        """Let tools find the file's values in os.environ."""
        for name, value in _exported.items():
            if os.environ.get(name) == value:
                del os.environ[name]
        _exported.clear()
        # The file's own bytes, as a shell would pass them on. The locale may have no such letters.
        _exported.update(
            {name: os.fsdecode(value.encode()) for name, value in self.values.items() if not os.environ.get(name)}
        )
        os.environ.update(_exported)


def read_variables(directory: Path) -> Variables:
    """Read the environment and the `.env` in a folder. Problems in the file are listed, not raised."""
    file = directory / ".env"
    real = {name: value for name, value in os.environ.items() if value and _exported.get(name) != value}
    values: dict[str, str] = {}
    lines: dict[str, int] = {}
    problems = []
    try:
        text = read_text(file) if file.exists() and not file.is_dir() else ""  # a virtualenv may have this name
    except ConfigError as error:
        text, problems = "", list(error.problems)
    for name, value, original, failed in parse_stream(io.StringIO(text)):
        line = original.line + original.string.removesuffix(original.string.lstrip()).count("\n")
        # Docker Compose allows a name alone. Any other word is a slip, such as the end of a key that wrapped.
        shape = r"[A-Z_][A-Z0-9_]*" if value is None else r"[A-Za-z0-9_.-]+"
        if failed or (name and not re.fullmatch(shape, name)):
            problems.append(f"{file}:{line}: This line cannot be read. Write NAME=value, and close any quotes.")
        elif value and value[0] in "“”‘’„" and value[-1] in "“”‘’":
            problems.append(f'{file}:{line}: The value is in curly quotes. Use straight ones (") or none.')
        elif name and value and values.get(name, value) != value:
            problems.append(f"{file}:{line}: {name} is already set on line {lines[name]}. Keep only one.")
        elif name and value and name not in real:
            values[name], lines[name] = value, line
    return Variables(values | real, file, lines, tuple(problems))
