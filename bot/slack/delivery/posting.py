"""Posting one new message to Slack."""

from dataclasses import dataclass
from typing import Any

from bot.slack.blocks.post import Post
from bot.slack.connection import Slack


@dataclass(frozen=True)
class Place:
    channel: str
    """A channel's id, or a person's for their DM."""
    thread: str | None = None


def post_message(slack: Slack, workspace: str, place: Place, post: Post) -> dict[str, Any]:
    """Post a message. Slack's reply holds its `channel` and `ts`."""
    return slack.api.call(
        workspace,
        "chat.postMessage",
        channel=place.channel,
        thread_ts=place.thread,
        # Unfurling would make Slack fetch addresses that a model chose.
        unfurl_links=False,
        unfurl_media=False,
        mrkdwn=bool(post.blocks),
        **{**post.arguments(), "blocks": post.blocks or None},
    )
