"""A thread's history, as `conversations.replies` gives it."""

from decimal import Decimal, InvalidOperation

from bot.sandbox import events
from bot.sandbox.limits import ApiError
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import BOT_USER, State
from bot.sandbox.web_api.methods import InstalledApp, known_channel, page_of


def conversations_replies(app: InstalledApp, args: Json) -> Json:
    """A page of a thread. As in Slack, each page begins with the thread's first message, whatever the range."""
    channel = known_channel(app, args.get("channel"))
    app.need(channel.scope("history"))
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
