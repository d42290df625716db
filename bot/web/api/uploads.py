"""The files that a key uploads, for approvers to read beside one of its calls."""

import math

from bot.web.api.schemas import Refused
from storage.db.transaction import Tx
from storage.tables import files
from storage.tables.files import FileRow
from storage.tables.keys import KeyRow

MOST_UNUSED = 100


def store(tx: Tx, key: KeyRow, name: str, data: bytes) -> FileRow:
    """Store an upload. Raises Refused if the key has too many that it has not used."""
    unused = files.unused(tx, key.id)
    if len(unused) >= MOST_UNUSED:
        wait = math.ceil((unused[0].created_at + files.UPLOAD_LIFE - tx.now).total_seconds())
        why = f"This key has {MOST_UNUSED} uploads that no call has used. Use those, or send this again in {wait} s."
        raise Refused(429, why, {"Retry-After": str(wait)})
    return files.add_for_key(tx, key.workspace, key.id, name, data)


def find(tx: Tx, key: KeyRow, ids: list[str] | dict[str, str]) -> dict[str, FileRow]:
    """The uploads that a call names, by their keys in `args.files`. Raises Refused unless it may use them all."""
    unused = {file.id: file for file in files.unused(tx, key.id)} if ids else {}
    labelled = ids if isinstance(ids, dict) else {id: id for id in ids}
    if any(id not in unused for id in labelled.values()):
        advice = "An id from POST /v1/files serves one call, within an hour. Upload the file again."
        raise Refused(422, f"files: this key has no unused upload with one of those ids. {advice}")
    found = files.named_apart({label: unused[id] for label, id in labelled.items()})
    return found if isinstance(ids, dict) else {file.name: file for file in found.values()}


def give_to_run(tx: Tx, found: dict[str, FileRow], run_id: str) -> None:
    """Make uploads a run's own: its cards show them, and `retention` removes them with it."""
    for file in found.values():
        files.update(tx, file, run_id=run_id, name=file.name)
