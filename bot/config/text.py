"""Text files as editors save them: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, any line ending."""

import json
import re
from contextlib import suppress
from pathlib import Path

from bot.config.definition import ConfigError
from bot.limits import DEFAULTS, Limits, spell_size

_SECTION = re.compile(r"^limits *:.*(?:\n(?:[ #}].*)?)*", re.MULTILINE)


def own_limits(path: Path) -> Limits:
    """The limits on reading a config must be known before it is parsed, so they are picked from its first lines."""
    data = _read(path, DEFAULTS.config_bytes)
    section = _SECTION.search(_plain(data.decode(json.detect_encoding(data), "replace")))
    written = re.sub(r"#.*", "", section[0]) if section else ""
    limits = DEFAULTS
    for name, value in re.findall(r"""\b(config_bytes|config_values) *: +["']?((?:[\w. ]|,\d)+)""", written):
        with suppress(ValueError):  # It is reported with its line once the file is parsed.
            limits = Limits.model_validate({**limits.model_dump(), name: value})
    return limits


def _read(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise ConfigError(f"{path}: Cannot read it: {error.strerror}. Check the path and its permissions.") from None


def _plain(text: str) -> str:
    return re.sub(r"\r+\n?", lambda ends: "\n" * (1 if ends[0][-1] == "\n" else len(ends[0])), text.lstrip("\ufeff"))


def read_text(path: Path, most: int | None = None) -> str:
    """`most` is for a file that `limits.config_bytes` applies to."""
    largest = most or DEFAULTS.config_bytes
    if len(data := _read(path, largest + 1)) > largest:
        otherwise = ", or raise limits.config_bytes at the top of the config" if most else ""
        raise ConfigError(
            f"{path}: It is larger than {spell_size(largest)}. Check that this is the right file{otherwise}."
        )
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        # Legacy encodings cannot be told apart, and a wrong guess would change a prompt or a password unnoticed.
        line = data[: error.start].count(b"\n") + 1
        raise ConfigError(f"{path}:{line}: This line is not valid UTF-8. Save the file as UTF-8.") from None
    text = _plain(text)
    if control := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]", text):
        line = text.count("\n", 0, control.start()) + 1
        raise ConfigError(
            f"{path}:{line}: This line holds the invisible character U+{ord(control[0]):04X}. "
            "Remove it, and save the file as UTF-8."
        )
    return text
