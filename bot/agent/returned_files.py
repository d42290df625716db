"""The files that a tool returns: stored, sent to the run's thread, and described to the model."""

from bot.contract import ToolResult
from bot.limits import Limits, spell_size
from bot.runs.files import CHARACTERS_SHOWN, start_of_text
from bot.tools import File
from bot.tools.file import FileResult
from storage import redaction
from storage.db.transaction import Tx
from storage.tables import files, outbox
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import ThreadNote
from storage.tables.runs import RunRow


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
    start = start_of_text(file.data)
    if start is None:
        return " It is not text."
    start = redaction.conceal(start, call.secrets)  # Before the cut, since half of a secret would not be recognised.
    if len(start) <= CHARACTERS_SHOWN and len(file.data) <= 4 * CHARACTERS_SHOWN:
        return f" All of it:\n{start}"
    return f" It begins:\n{start[:CHARACTERS_SHOWN]}\n[The rest is only in the file.]"
