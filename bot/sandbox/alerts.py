"""The alerts that other apps post, and that people then discuss in a thread."""

from collections.abc import Sequence

from bot.errors import SaysoError
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import BOT_USER, State

EXAMPLE_ALERT: Json = {
    "title": "[FIRING] checkout is not answering (an example)",
    "text": "Its health check has failed for 5 minutes.",
    "fields": [{"title": "service", "value": "checkout"}, {"title": "severity", "value": "page"}],
}


def post_alert(
    state: State, text: str, blocks: Sequence[Json], attachments: Sequence[Json], user: str, channel: str
) -> ShownMessage:
    """Post as another app does. The page and the driver see its attachments as further blocks."""
    with state.changing():
        if not state.user(user).bot or user == BOT_USER:
            raise SaysoError(f'{user} is not another app. Use "UROBOT", or call add_user with bot=True.')
        if not (text or blocks or attachments):
            raise SaysoError("An alert needs a text, blocks or attachments.")
        shown = [*(blocks or _sections(text)), *(block for each in attachments for block in _as_blocks(each))]
        message = state.post(state.channel(channel).id, {"text": text, "blocks": shown}, author=user)
        state.carried[message.ts] = {"blocks": list(blocks), "attachments": list(attachments)}
        return message


def _as_blocks(attachment: Json) -> list[Json]:
    title = f"*{attachment['title']}*" if attachment.get("title") else None
    fields = [f"*{each.get('title', '')}*: {each.get('value', '')}" for each in attachment.get("fields", ())]
    words = "\n".join(filter(None, [attachment.get("pretext"), title, attachment.get("text"), *fields]))
    return [*_sections(words), *attachment.get("blocks", ())]


def _sections(mrkdwn: str) -> list[Json]:
    return [{"type": "section", "text": {"type": "mrkdwn", "text": mrkdwn}}] if mrkdwn else []
