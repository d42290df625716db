"""A mention or a direct message, read from Slack's event."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from bot.slack.accounts import is_from_a_program, is_slacks_own
from bot.slack.attachments import Attachments, read_attachments
from storage.records import Attachment

_WRITTEN_BY_ITS_AUTHOR = (None, "file_share", "thread_broadcast", "me_message", "bot_message")
"""Slack words the other subtypes itself, as when somebody sets a topic or a reminder that mentions the app."""


@dataclass(frozen=True)
class IncomingMessage:
    workspace: str
    user: str
    channel: str
    ts: str
    thread: str | None
    text: str
    """As Slack encodes it, without the mention of the bot."""
    attachments: Attachments
    replies_to_bot: bool
    """It is in a DM, under one of the bot's own messages."""
    from_a_program: bool
    edited: bool

    @property
    def conversation(self) -> str:
        return f"{self.channel}/{self.thread or self.ts}"

    @property
    def written_at(self) -> datetime:
        return datetime.fromtimestamp(float(self.ts), UTC)

    @property
    def files(self) -> list[Attachment]:
        """Those that are to be fetched."""
        author = None if self.from_a_program else self.user
        named = self.attachments.to_fetch.items()
        return [Attachment(id, name, author, self.channel, self.thread) for id, name in named]

    def with_attachments(self, typed: str) -> str:
        """What the model reads: the author's words, and then what came with them."""
        return f"{typed}\n\n{self.attachments.for_the_model}".strip()


def read_message(workspace: str, bot_user: str, event: dict[str, Any]) -> IncomingMessage | None:
    """Read an event. None unless it is a message to the bot from somebody who could be a requester."""
    user = event.get("user")
    if not user or user == bot_user or is_slacks_own(user) or event.get("subtype") not in _WRITTEN_BY_ITS_AUTHOR:
        return None
    is_mention = event["type"] == "app_mention"
    if not is_mention and event.get("channel_type") != "im":
        return None
    bot_mention = rf"<@{re.escape(bot_user)}(?:\|[^<>]*)?>"
    return IncomingMessage(
        workspace=workspace,
        user=user,
        channel=event["channel"],
        ts=event["ts"],
        thread=event.get("thread_ts"),
        text=re.sub(rf"^\s*{bot_mention}[:,]?|{bot_mention}\s*$", "", event.get("text") or ""),
        attachments=read_attachments(event),
        replies_to_bot=not is_mention and _is_under_bots_message(event, bot_user),
        from_a_program=is_from_a_program(event),
        edited=bool(event.get("edited")),
    )


def _is_under_bots_message(event: dict[str, Any], bot_user: str) -> bool:
    """A reply that is also sent to the conversation has no `parent_user_id`. In doubt, it must start nothing."""
    if event.get("subtype") == "thread_broadcast":
        return bool((event.get("root") or {}).get("user", bot_user) == bot_user)
    return event.get("parent_user_id") == bot_user
