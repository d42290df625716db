"""Text files as editors save them: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, any line ending."""

import json
import re
from pathlib import Path

from bot.config.definition import ConfigError

_LARGEST = 1024 * 1024


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST + 1)
    except OSError as error:
        raise ConfigError(f"{path}: Cannot read it: {error.strerror}. Check the path and its permissions.") from None
    if len(data) > _LARGEST:
        raise ConfigError(f"{path}: It is larger than 1 MiB. Check that this is the right file.")
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        # Legacy encodings cannot be told apart, and a wrong guess would change a prompt or a password unnoticed.
        line = data[: error.start].count(b"\n") + 1
        raise ConfigError(f"{path}:{line}: This line is not valid UTF-8. Save the file as UTF-8.") from None
    text = re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff"))
    if control := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]", text):
        line = text.count("\n", 0, control.start()) + 1
        raise ConfigError(
            f"{path}:{line}: This line holds the invisible character U+{ord(control[0]):04X}. "
            "Remove it, and save the file as UTF-8."
        )
    return text
