"""`bot.File`, and how a parameter of that type finds its file.

The model writes a file's name. Validation turns that into the file's name, size and hash, which is what is stored,
shown, judged and approved. The bytes are read only to call a function.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import core_schema

from bot.contract import ToolResult
from storage.tables.files import FileRow, named_in

WITH_BYTES = "with_bytes"
"""The context in which pydantic reads arguments for a function that is about to be called."""

_MOST_NAMES_OFFERED = 20


@dataclass(frozen=True)
class File:
    """A file's name and its bytes.

    A parameter of this type takes the name of a file in the conversation. One that a tool returns is uploaded there.
    """

    name: str
    data: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip()):
            raise TypeError('A File needs a name, as in File("rows.csv", data).')
        if not isinstance(self.data, bytes):
            raise TypeError(f"A File's data must be bytes, not {type(self.data).__name__}. For text, use .encode().")

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.with_info_plain_validator_function(_validate)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, Any]:
        return {"type": "string", "description": "The name of a file in this conversation."}


class FileArgument(File):
    """A File while a call's arguments are checked. Its bytes are read only if a validator of the tool's asks."""

    as_argument: dict[str, Any]

    def __init__(self, as_argument: dict[str, Any]) -> None:
        vars(self).update(name=as_argument["name"], as_argument=as_argument)

    @property
    def data(self) -> bytes:
        return _read(self.as_argument)


@dataclass(frozen=True)
class FilesAtHand:
    """The files of one conversation."""

    listed: Callable[[], list[FileRow]]
    read: Callable[[FileRow], bytes]


_at_hand: ContextVar[FilesAtHand | None] = ContextVar("files_at_hand", default=None)


@contextmanager
def among(files: FilesAtHand) -> Iterator[None]:
    """Inside, a File parameter takes one of these files, and no other."""
    token = _at_hand.set(files)
    try:
        yield
    finally:
        _at_hand.reset(token)


def among_no_files() -> AbstractContextManager[None]:
    """For a caller who has no conversation. Inside, a File parameter takes nothing."""
    return among(FilesAtHand(listed=list, read=lambda _: b""))


def _validate(given: Any, info: core_schema.ValidationInfo) -> File:
    if isinstance(given, File):
        return given
    is_stored_form = list(named_in(given)) == [given]
    if not (isinstance(given, str) or is_stored_form):
        raise ValueError("Send the name of a file in this conversation, as a string")
    if info.context == WITH_BYTES:
        return File(given["name"], _read(given))
    if is_stored_form and _at_hand.get() is None:
        return FileArgument(given)  # Only the rules are being tried, as by `sayso explain`.
    return FileArgument(_find(given).as_argument)


def _find(given: str | dict[str, Any]) -> FileRow:
    at_hand = _at_hand.get()
    files = at_hand.listed() if at_hand else []
    for file in files:
        if given in (file.name, file.as_argument):
            return file
    if not files:
        raise ValueError("There are no files in this conversation. Ask the person to attach one")
    names = ", ".join(json.dumps(file.name, ensure_ascii=False) for file in files[-_MOST_NAMES_OFFERED:])
    raise ValueError(f"There is no such file in this conversation. Send one of these names: {names}")


def _read(as_argument: dict[str, Any]) -> bytes:
    file, at_hand = _find(as_argument), _at_hand.get()
    assert at_hand is not None
    data = at_hand.read(file)
    if hashlib.sha256(data).hexdigest() != file.hash:
        raise ValueError("The stored file no longer has the content that was shown. Ask the person to attach it again")
    return data


class FileResult(ToolResult):
    """The result of a tool that returned files. Its output only names them, beside whatever else it returned."""

    files: list[File]
