"""A file on its way to Slack, and how messages refer to it afterwards."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.slack.blocks.text import Block, paragraph
from storage.records import UploadOutcome
from storage.tables.files import FileRow

MOST_MESSAGES = 3
"""A text that would take more is uploaded."""


@dataclass(frozen=True)
class Upload:
    key: str
    """What tells it from the other uploads of its message."""
    name: str
    content: str | FileRow = field(repr=False)
    """A text, for which messages can stand in, or a stored file."""
    comment: str | None = None
    """Our own mrkdwn, which Slack shows with the file."""
    secrets: list[str] | None = field(default=None, repr=False)
    """Those to mask in a stored text file, along with any token. None sends its bytes unchanged."""


def outcome_of(key: str, outcomes: Iterable[UploadOutcome] | None) -> UploadOutcome | None:
    """What came of an upload. None while it is still to be made."""
    return next((outcome for outcome in outcomes or () if outcome.key == key), None)


def point_to(uploaded: UploadOutcome, before: str, after: str) -> Block:
    """A sentence of our own around an uploaded file's name, which is a link if Slack gave one."""
    name = {"type": "link", "url": uploaded.link} if uploaded.link else {"type": "text", "style": {"code": True}}
    return paragraph({"type": "text", "text": before}, {**name, "text": uploaded.name}, {"type": "text", "text": after})
