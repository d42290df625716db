"""Uploading one of the files that go ahead of a message, and recording on the message's row what came of it.

The message is then drawn again: with a link to the file, or with whatever stands in for one that Slack refused.
"""

import json

from bot.rules.people import is_user_id
from bot.runs.files import start_of_text
from bot.slack.api import NO_UPLOAD_HOST, SlackError
from bot.slack.blocks.post import line
from bot.slack.blocks.upload import Upload
from bot.slack.connection import Slack
from bot.slack.delivery import record, recovery
from bot.slack.delivery.causes import is_refusal
from bot.slack.delivery.posting import Place, post_message
from storage.db.transaction import Tx
from storage.records import UploadOutcome
from storage.redaction.text_files import conceal_in_file
from storage.tables import files, runs
from storage.tables.outbox import OutboxRow

_TRIES_FOR_A_TEXT = 3
"""Messages can stand in for a text, so people are not kept waiting for its upload."""
_TRIES_FOR_THE_HOST = 7
"""About a minute. The bytes go to another host than calls do, which a firewall may bar for good."""


def send(slack: Slack, row: OutboxRow, place: Place, upload: Upload) -> None:
    """Make an upload in Slack's three steps. Raises SlackError if it is worth another try."""
    data, comment = _read(slack, upload)
    try:
        begun = slack.api.call(row.workspace, "files.getUploadURLExternal", filename=upload.name, length=len(data))
        slack.api.send_bytes(begun["upload_url"], data)
    except SlackError as error:
        _give_up_or_raise(slack, row, upload, error)
        return
    channel = _channel_id(slack, row, place)
    try:
        reply = slack.api.call(
            row.workspace,
            "files.completeUploadExternal",
            files=json.dumps([{"id": begun["file_id"], "title": upload.name}]),
            channel_id=channel,
            thread_ts=place.thread,
            initial_comment=comment,
        )
    except SlackError as error:
        _give_up_or_raise(slack, row, upload, error)
        return
    link = next((file.get("permalink") for file in reply.get("files") or []), None)
    slack.engine.retry_transaction(lambda tx: _record(tx, row, UploadOutcome(upload.key, upload.name, link=link)))


def _read(slack: Slack, upload: Upload) -> tuple[bytes, str | None]:
    """The bytes to send, and the comment that goes with them."""
    if isinstance(upload.content, str):
        return upload.content.encode(errors="replace"), upload.comment
    with slack.engine.database.transaction(write=False) as tx:
        data = files.read(tx, upload.content)
    if upload.secrets is None or start_of_text(data) is None:  # A mask would spoil a file that is not text.
        return data, upload.comment
    masked = conceal_in_file(data, upload.secrets)
    return masked, upload.comment if masked == data else f"{upload.comment} Secrets in it are masked."


def _channel_id(slack: Slack, row: OutboxRow, place: Place) -> str:
    """A file needs its channel's own id. That of a DM, or of a #name, is learnt by posting a line there."""
    if not (is_user_id(place.channel) or place.channel.startswith("#")):
        return place.channel
    if row.channel:
        return row.channel
    slack.pace.count_post(row.workspace, row.destination, slack.engine.database.monotonic())
    posted = post_message(slack, row.workspace, place, line("A card follows, after what is to be read with it."))
    slack.engine.retry_transaction(lambda tx: record.step(tx, row, channel=posted.channel))
    return posted.channel


def _give_up_or_raise(slack: Slack, row: OutboxRow, upload: Upload, error: SlackError) -> None:
    """Go on without the upload if Slack refused it, or if it has been tried often enough."""
    tries, is_text = row.failures + 1, isinstance(upload.content, str)
    if is_text and tries >= _TRIES_FOR_A_TEXT and not error.until:
        is_final = True
    elif error.code == NO_UPLOAD_HOST:
        is_final = tries >= _TRIES_FOR_THE_HOST
    else:
        is_final = is_refusal(error) or error.code == "missing_scope"
    if not is_final:
        raise error
    recovery.note_failure(row, error)

    def give_up(tx: Tx) -> None:
        run = runs.lock(tx, row.run_id or "")
        is_recorded = _record(tx, row, UploadOutcome(upload.key, upload.name, refused=error.code))
        if run and is_recorded and row.kind == "card" and not is_text:
            recovery.give_up_card_without_file(tx, run, row, error.code)

    slack.engine.retry_transaction(give_up)


def _record(tx: Tx, row: OutboxRow, outcome: UploadOutcome) -> bool:
    return record.step(tx, row, uploads=[*(row.uploads or []), outcome], failures=0)
