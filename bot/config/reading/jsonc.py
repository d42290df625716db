"""Reading a JSON file that may have comments and trailing commas, as editors' settings do."""

import json
import re
from pathlib import Path
from typing import Any

from bot.config.definition import ConfigError
from bot.config.document import quoted_key
from bot.config.reading.text import line_at

# A comment, or else a string, a brace, a colon or a bare word.
_TOKEN = re.compile(r'//.*|/\*[\s\S]*?\*/|("(?:[^"\\\n]|\\.)*"|[{}:]|[^\s{}\[\],:/]+)')


def is_blank(text: str) -> bool:
    """Whether the text holds nothing but comments and white space."""
    return not _TOKEN.sub(lambda token: token[1] or "", text).strip()


def parse_jsonc(file: Path, text: str) -> Any:
    """Give the value in a file's text, or raise a ConfigError that names the line."""
    try:
        value = _parse(file, text)
    except RecursionError:
        raise _not_json(file, text, 0) from None
    _check_keys_and_values(file, text)
    return value


def _parse(file: Path, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        import json5  # It takes seconds over a large file, so it gets only those that are not plain JSON.

    value, error, position = json5.parse(text)
    if error:
        raise _not_json(file, text, position or 0)
    return json.loads(json.dumps(value))  # json5 leaves an escaped emoji as two surrogates, and this joins them.


def _check_keys_and_values(file: Path, text: str) -> None:
    """Refuse what the parsers would misread without a word.

    The last of two equal keys wins, so a stray `"trust_hints": true` would open a gate unseen.
    And json5 takes more than JSON's values: it would drop the backslashes of "C:\\Users".
    """
    open_objects: list[dict[str, int]] = []  # For each, where its keys stand.
    value, start = "", 0
    for match in _TOKEN.finditer(text):
        token = match[1]
        if token == "{":
            open_objects.append({})
        elif token == "}":
            open_objects.pop()
        elif token == ":":
            first = open_objects[-1].setdefault(value, start)
            if first != start:
                problem = f"{quoted_key(value)} is already set on line {line_at(text, first)}. Keep only one."
                raise ConfigError(f"{file}:{line_at(text, start)}: {problem}")
        elif token:
            start = match.start()
            try:
                value = json.loads(token)
            except ValueError:
                raise _not_json(file, text, start) from None


def _not_json(file: Path, text: str, position: int) -> ConfigError:
    fix = "Remove the ``` lines" if text.lstrip().startswith("```") else "Check its quotes, commas and brackets"
    return ConfigError(f"{file}:{line_at(text, position)}: This is not valid JSON. {fix}.")
