"""The files that `sayso init` writes."""

import os
from importlib.resources import files
from pathlib import Path

from bot.errors import SaysoError

_FILES = [("sayso.yml", "sayso.yml", 0o666), ("tools.py", "tools.py", 0o666), ("env", ".env", 0o600)]


def write_starter(directory: Path) -> list[Path]:
    """Write those of sayso.yml, tools.py and .env that do not exist yet, and return them."""
    written = []
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for template, name, mode in _FILES:
            try:
                descriptor = os.open(directory / name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            except FileExistsError:
                continue
            with open(descriptor, "wb") as file:
                file.write((files("bot.config") / "starter" / template).read_bytes())
            written.append(directory / name)
    except OSError as error:
        raise SaysoError(f"Cannot write to {directory}: {error.strerror}. Choose a folder that you own.") from None
    return written
