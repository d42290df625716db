"""What the Events API sends to an app, and which messages it tells the app about."""

import secrets
import uuid
from collections.abc import Sequence

from bot.sandbox import attachments, views
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import APP_ID, BOT_ID, BOT_USER, State, direct_id


def wrapped(state: State, event: Json) -> Json:
    now = state.next_ts()
    authorization = {"enterprise_id": None, "team_id": state.team, "user_id": BOT_USER, "is_bot": True}
    return {
        "type": "event_callback",
        "token": "sandbox",
        "team_id": state.team,
        "api_app_id": APP_ID,
        "event": {"event_ts": now} | event,
        "event_id": "Ev" + secrets.token_hex(6).upper(),
        "event_time": int(float(now)),
        "event_context": secrets.token_hex(8),
        "authorizations": [authorization | {"is_enterprise_install": False}],
        "is_ext_shared_channel": state.is_shared(str(event.get("channel"))),
    }


def about(
    state: State, scopes: frozenset[str], message: ShownMessage, before: ShownMessage | None = None
) -> Json | None:
    """The event for a new message, or for an edit of `before`. None if the app would not hear of it."""
    channel, now = state.channels[message.channel], state.next_ts()
    said = as_said(state, message) | ({"edited": {"user": message.user, "ts": now}} if before else {})
    where = {"channel": channel.id, "event_ts": now if before else message.ts}
    if not channel.direct:
        heard = "app_mentions:read" in scopes and BOT_USER in channel.members and BOT_USER in message.pings
        return said | where | {"type": "app_mention"} if heard else None
    if "im:history" not in scopes:
        return None
    if before:
        change = {
            "subtype": "message_changed",
            "hidden": True,
            "message": said,
            "previous_message": as_said(state, before),
        }
        said = {"type": "message", "ts": now} | change
    elif message.files:
        said["subtype"] = "file_share"
    return said | where | {"channel_type": "im"}


def carried(state: State, files: Sequence[str], forward: ShownMessage | None) -> Json:
    """What only a message's event has: the files that are no more than names, and the message that it forwards."""
    extra: Json = {}
    if files:
        extra["files"] = [{"id": "F" + secrets.token_hex(5).upper(), "name": name, "title": name} for name in files]
    if forward:
        author, channel = state.users[forward.user], state.channels[forward.channel]
        shared = {"is_share": True, "is_msg_unfurl": True, "ts": forward.ts, "text": forward.fallback}
        source = {"author_id": author.id, "author_name": author.name, "channel_id": channel.id}
        extra["attachments"] = [shared | source | {"channel_name": channel.name}]
    return extra


def home_opened(state: State, user: str) -> Json:
    event: Json = {"type": "app_home_opened", "user": user, "channel": direct_id(user), "tab": "home"}
    return event | ({"view": views.on_the_wire(state.homes[user].message, {})} if user in state.homes else {})


def as_said(state: State, message: ShownMessage) -> Json:
    author = state.users[message.user]
    said: Json = {"type": "message", "user": author.id, "text": message.fallback, "ts": message.ts, "team": author.team}
    if author.bot:
        bot, app = (BOT_ID, APP_ID) if author.id == BOT_USER else ("B" + author.id[1:], "A" + author.id[1:])
        said |= {"bot_id": bot, "app_id": app, "bot_profile": {"id": bot, "app_id": app, "name": author.name}}
    else:
        said["client_msg_id"] = str(uuid.uuid5(uuid.NAMESPACE_OID, message.ts))
    if message.files:
        said["files"] = [attachments.describe(file) for file in message.files]
    if state.is_shared(message.channel):
        said |= {"user_team": author.team, "source_team": author.team}
    if message.thread_ts:
        said["thread_ts"] = message.thread_ts
        if first := state.posts.get(message.thread_ts):
            said["parent_user_id"] = first.message.user
    return said
