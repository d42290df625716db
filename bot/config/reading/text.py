"""Reading the config's files as editors save them: UTF-8, UTF-16 or UTF-32, with any line ending."""

import json
import re
from pathlib import Path

from bot.config.definition import ConfigError
from bot.limits import DEFAULTS, spell_size

_LINE_END = re.compile(r"(?<!\r)\r+\n|\r")  # A file that was converted twice has \r\r\n.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")


def read_text(path: Path, config_bytes: int | None = None) -> str:
    """Read a whole file, or raise a ConfigError. Pass `config_bytes` for a file that this limit applies to."""
    largest = config_bytes or DEFAULTS.config_bytes
    data = _read_bytes(path, largest + 1)
    if len(data) > largest:
        otherwise = ", or raise limits.config_bytes at the top of the config" if config_bytes else ""
        raise ConfigError(
            f"{path}: It is larger than {spell_size(largest)}. Check that this is the right file{otherwise}."
        )
    try:
        text = _decode(data, "strict")
    except UnicodeDecodeError as error:
        # Legacy encodings cannot be told apart, and a wrong guess would change a prompt or a password unnoticed.
        line = data[: error.start].count(b"\n") + 1
        raise ConfigError(f"{path}:{line}: This line is not valid UTF-8. Save the file as UTF-8.") from None
    if invisible := _INVISIBLE.search(text):
        raise ConfigError(
            f"{path}:{line_at(text, invisible.start())}: This line holds the invisible character "
            f"U+{ord(invisible[0]):04X}. Remove it, and save the file as UTF-8."
        )
    return text


def read_start(path: Path) -> str:
    """Read as much of a file as the default limit allows. The cut may fall inside a character."""
    return _decode(_read_bytes(path, DEFAULTS.config_bytes), "replace")


def line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def _read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise ConfigError(f"{path}: Cannot read it: {error.strerror}. Check the path and its permissions.") from None


def _decode(data: bytes, errors: str) -> str:
    text = data.decode(json.detect_encoding(data), errors)
    return _LINE_END.sub("\n", text.lstrip("\ufeff"))
