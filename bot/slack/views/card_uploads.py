"""What goes ahead of a card as files: its very long values, and the files among its arguments.

Each place where the card is posted gets its own uploads, since only those who are there can open them.
"""

import hashlib
import re
from dataclasses import dataclass, field, replace

from bot.slack.blocks import text, values
from bot.slack.blocks.text import Block, section
from bot.slack.blocks.upload import MOST_MESSAGES, Upload, outcome_of, point_to
from bot.slack.blocks.values import Value
from bot.slack.views.card_state import Card
from storage.records import UploadOutcome

_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})")
_LINE_COUNT = re.compile(r"[\d,]+ lines?")
_MOST_LINKS = 4
_FILE = "file:"


@dataclass
class WithUploads:
    values: list[Value] = field(default_factory=list)
    """Each whole, or only its start if it has been uploaded."""
    due: list[Upload] = field(default_factory=list)
    """Those that must be tried before the card is posted."""
    links: list[Block] = field(default_factory=list)
    """What leads from the card to those that were made."""


def arrange(card: Card, whole: list[Value]) -> WithUploads:
    """Decide which of a card's values and files are uploaded, given what has come of that here so far."""
    arranged = WithUploads()
    uploaded: list[UploadOutcome] = []
    for value in whole:
        upload = _as_upload(card, value)
        outcome = upload and outcome_of(upload.key, card.uploads)
        if upload and outcome is None:
            arranged.due.append(upload)
        if outcome and not outcome.refused:
            uploaded.append(outcome)
            value = _start_of(value)
        arranged.values.append(value)

    comment = f"A file that {card.mark} would get. Its card follows."
    for file in card.files:
        if outcome_of(_FILE + file.id, card.uploads) is None:
            arranged.due.append(Upload(_FILE + file.id, file.name, file, comment))
    uploaded += [each for each in card.uploads if each.key.startswith(_FILE) and not each.refused]
    arranged.links = _links(card, uploaded)
    return arranged


def _as_upload(card: Card, value: Value) -> Upload | None:
    """One value to a file, so that none can pass for another. One with escapes would there read as its own text."""
    entry = value.entry
    if not _is_very_long(value) or _ESCAPE.search(entry.text):
        return None
    key = hashlib.sha256(ascii((value.is_argument, entry.label)).encode()).hexdigest()[:16]
    stem = "-".join(re.findall(r"[A-Za-z0-9_]+", entry.label))[:40] or "value"
    comment = f"Too long for the card of {card.mark}, which follows."
    return Upload(key, f"{stem}-{card.request.key[:6]}.txt", entry.text, comment)


def _is_very_long(value: Value) -> bool:
    at_least = text.size(value.entry.text) // text.PART_SIZE
    return at_least >= MOST_MESSAGES or (at_least > 0 and len(values.in_parts([value])) > MOST_MESSAGES)


def _start_of(value: Value) -> Value:
    """Keep the value's note, which tells of what a file does not show, such as its line ends."""
    start = values.start_of(value)
    facts = [start.entry.note, *value.entry.note.split(" · ")]
    note = " · ".join(fact for fact in facts if fact and not _LINE_COUNT.fullmatch(fact))
    return replace(start, entry=replace(start.entry, note=note))


def _links(card: Card, uploaded: list[UploadOutcome]) -> list[Block]:
    if len(uploaded) > _MOST_LINKS:
        return [section(f"Read the {len(uploaded)} files above that are marked {card.mark}.")]
    return [
        point_to(each, "The call gets the file ", ", above.")
        if each.key.startswith(_FILE)
        else point_to(each, "Too long for one card. Read all of it in ", ", above.")
        for each in uploaded
    ]
