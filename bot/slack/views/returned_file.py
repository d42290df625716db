"""A file that a tool returned: uploaded to the run's thread, or else shown or accounted for in messages."""

from bot.slack.blocks import text
from bot.slack.blocks.post import Post, numbered
from bot.slack.blocks.text import escape, section
from bot.slack.blocks.upload import Upload
from bot.text.literal import visible_lines
from storage import redaction
from storage.tables.files import FileRow

LARGEST_IN_MESSAGES = 50_000
"""Bytes of a text file."""


def upload(file: FileRow, tool: str, secrets: list[str]) -> list[Post]:
    """Draw the upload, which needs no message after it."""
    return [Post("", uploads=(Upload(file.id, file.name, file, f"From `{tool}`.", secrets),))]


def as_text(data: bytes | None, secrets: list[str]) -> str | None:
    """A file's text, masked. None unless it is UTF-8, since messages could not show it faithfully."""
    if data is None or b"\0" in data:
        return None
    try:
        return str(redaction.conceal(data.decode("utf-8-sig"), secrets))
    except UnicodeDecodeError:
        return None


def in_messages(file: FileRow, tool: str, why: str, content: str | None) -> list[Post]:
    """Say `why` a file was not uploaded, in plain text, and give its `content` in numbered messages if there is any."""
    heading = f"I could not upload a file from `{tool}`."
    about = text.prose(f"{file.name}, {file.size:,} bytes")
    if content is None:
        said = f"{heading} {escape(why)} It is not shown, since it is too long for messages or is not text."
        return [Post(said, [section(f":warning: {said}"), about])]
    said = f"{heading} {escape(why)} Its text follows."
    parts = text.literal_parts([(file.name, visible_lines(content))])
    return [Post(said, [section(said), about]), *numbered(f"From `{tool}`", parts)]
