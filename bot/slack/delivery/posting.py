"""Posting one new message to Slack."""

from dataclasses import dataclass

from bot.slack.blocks.post import Post
from bot.slack.connection import Slack


@dataclass(frozen=True)
class Place:
    channel: str
    """A channel's id, or a person's for their DM."""
    thread: str | None = None


@dataclass(frozen=True)
class Posted:
    channel: str
    ts: str
    missed_thread: bool
    """The message that it was to go under has been deleted, so Slack put it at the top level."""


def post_message(slack: Slack, workspace: str, place: Place, post: Post) -> Posted:
    """Post a message, and say where it landed."""
    reply = slack.api.call(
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
    at_top_level = "message" in reply and not reply["message"].get("thread_ts")
    return Posted(reply["channel"], reply["ts"], missed_thread=bool(place.thread) and at_top_level)
