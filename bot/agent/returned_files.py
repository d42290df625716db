"""The files that a tool returns: stored, sent to the run's thread, and described to the model."""

from bot.contract import ToolResult
from bot.limits import Limits, spell_size
from bot.tools import File
from bot.tools.file import FileResult
from storage import redaction
from storage.db.transaction import Tx
from storage.tables import files, outbox
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import ThreadNote
from storage.tables.runs import RunRow

_START_CHARACTERS = 2000
_READ_FOR_START = 16 * _START_CHARACTERS
"""Bytes. Far more than is shown, since half of a secret would not be recognised."""


def keep(tx: Tx, limits: Limits, run: RunRow, call: CallRow, result: FileResult) -> ToolResult:
    """Store a result's files and queue their uploads. Returns the result as the model gets it. Hold the run's lock."""
    described = [_keep_one(tx, limits, run, call, file) for file in result.files]
    return ToolResult(output="\n\n".join([result.output, *described]))


def _keep_one(tx: Tx, limits: Limits, run: RunRow, call: CallRow, file: File) -> str:
    if len(file.data) > limits.file_bytes:
        too_large = f"larger than {spell_size(limits.file_bytes)} (limits.file_bytes)"
        note = f":warning: A file from `{call.tool}` is {too_large}, so it is not uploaded."
        outbox.show(tx, run, "note", body=ThreadNote(note))
        return f"{file.name!r} is {too_large}, so it was not kept and nobody gets it.{_start(file, call)}"
    stored = files.add(tx, run, file.name, file.data, call_id=call.id)
    if not file.data:
        return f"{stored.name!r} is empty, so it is not uploaded."
    outbox.show(tx, run, "file", stored.id)
    where = "Sayso sends it to the thread, so do not retype it." if run.channel else "There is no thread to send it to."
    return f"It is kept as {stored.name!r}. {where}{_start(file, call)}"


def _start(file: File, call: CallRow) -> str:
    head = file.data[:_READ_FOR_START]
    if b"\0" in head:
        return " It is not text."
    text = redaction.scrub(head.decode(errors="replace"), call.secrets)
    if len(text) <= _START_CHARACTERS and len(head) == len(file.data):
        return f" All of it:\n{text}"
    return f" It begins:\n{redaction.conceal(text, [])[:_START_CHARACTERS]}\n[The rest is only in the file.]"
