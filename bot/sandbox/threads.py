"""A thread's history, and the alerts that other apps start threads with."""

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation

from bot.errors import SaysoError
from bot.sandbox import events
from bot.sandbox.limits import ApiError
from bot.sandbox.message import ShownMessage
from bot.sandbox.methods import InstalledApp, known_channel, page_of
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import BOT_USER, State

EXAMPLE_ALERT: Json = {
    "title": "[FIRING] checkout is not answering (an example)",
    "text": "Its health check has failed for 5 minutes.",
    "fields": [{"title": "service", "value": "checkout"}, {"title": "severity", "value": "page"}],
}


def conversations_replies(app: InstalledApp, args: Json) -> Json:
    """A page of a thread. As in Slack, each page begins with the thread's first message, whatever the range."""
    channel = known_channel(app, args.get("channel"))
    app.need("im:history" if channel.direct else "groups:history" if channel.private else "channels:history")
    if BOT_USER not in channel.members:
        raise ApiError("not_in_channel")
    here = [post.message for post in app.state.posts.values() if post.message.channel == channel.id]
    first = next((each for each in here if each.ts == args.get("ts") and not each.only_for), None)
    if first is None:
        raise ApiError("thread_not_found")
    oldest, latest = _time(args, "oldest", "0"), _time(args, "latest", "Infinity")
    ends = (oldest, latest) if args.get("inclusive") in (True, "true", "1") else ()
    replies = [
        each
        for each in here
        if each.thread_ts == first.ts
        and not each.only_for
        and (oldest < Decimal(each.ts) < latest or Decimal(each.ts) in ends)
    ]
    page = page_of("messages", replies, args)
    messages = [_in_history(app.state, each) for each in [first, *page["messages"]]]
    return page | {"messages": messages, "has_more": bool(page["response_metadata"]["next_cursor"])}


THREAD_METHODS = {"conversations.replies": conversations_replies}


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


def _in_history(state: State, message: ShownMessage) -> Json:
    wire = events.as_said(state, message) | {"blocks": message.blocks}
    carried = state.carried.get(message.ts, {})
    wire |= carried | {"files": [*wire.get("files", ()), *carried.get("files", ())]}
    return {key: value for key, value in wire.items() if value != []}


def _time(args: Json, name: str, default: str) -> Decimal:
    try:
        if not (time := Decimal(str(args.get(name) or default))).is_nan():
            return time
    except InvalidOperation:
        pass
    raise ApiError(f"invalid_ts_{name}")
