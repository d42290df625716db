"""The Web API methods: what each needs, does and refuses. They run with the state locked."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.sandbox import views
from bot.sandbox.limits import ApiError, check_content, length
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import BOT_ID, BOT_USER, ORGANISATION, Channel, State, User, direct_id, on_the_wire

# Slack may give fewer than `limit`, so a small page catches an app that ignores the cursor.
PAGE_SIZE = 5
_STATUS_SECONDS = 120


@dataclass(frozen=True)
class InstalledApp:
    """What a bot token stands for."""

    state: State
    scopes: frozenset[str]
    url: str
    org_wide: bool = False

    def need(self, scope: str) -> None:
        if scope not in self.scopes:
            raise ApiError("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))


def auth_test(app: InstalledApp, args: Json) -> Json:
    return {
        "url": app.url + "/",
        "team": "Sandbox",
        "team_id": ORGANISATION if app.org_wide else app.state.team,
        "user": app.state.users[BOT_USER].handle,
        "user_id": BOT_USER,
        "bot_id": BOT_ID,
        "is_enterprise_install": app.org_wide,
    } | ({"enterprise_id": ORGANISATION} if app.state.on_grid else {})


def post_message(app: InstalledApp, args: Json) -> Json:
    channel = _writable(app, args)
    check_content(args)
    message = app.state.post(channel.id, args | {"text": (args.get("text") or "")[:40_000]})
    return {"channel": channel.id, "ts": message.ts, "message": on_the_wire(message)}


def post_ephemeral(app: InstalledApp, args: Json) -> Json:
    channel = _writable(app, args)
    if args.get("user") not in channel.members:
        raise ApiError("user_not_in_channel")
    check_content(args)
    return {"message_ts": app.state.post(channel.id, args, only_for=args["user"]).ts}


def update(app: InstalledApp, args: Json) -> Json:
    app.need("chat:write")
    channel = known_channel(app, args.get("channel"))
    if channel.archived:
        raise ApiError("is_inactive")
    old = _message(app, channel, args.get("ts"))
    if old.user != BOT_USER:
        raise ApiError("cant_update_message")
    check_content(args)
    if length(args.get("text") or "") > 4000:
        raise ApiError("msg_too_long")
    if args.get("blocks") and _has_rich_text(old.blocks) and not _has_rich_text(args["blocks"]):
        raise ApiError("block_mismatch")
    message = app.state.update(old, {"parse": "client", "text": old.fallback} | args)
    return {"channel": channel.id, "ts": message.ts, "text": message.fallback, "message": on_the_wire(message)}


def set_thread_status(app: InstalledApp, args: Json) -> Json:
    channel = _writable(app, {"channel": known_channel(app, args.get("channel_id")).id})
    thread = app.state.thread(channel.id, args.get("thread_ts"))
    if thread is None:
        raise ApiError("invalid_thread_ts")
    app.state.thread_statuses[channel.id, thread] = (str(args.get("status") or ""), time.monotonic() + _STATUS_SECONDS)
    return {}


def users_info(app: InstalledApp, args: Json) -> Json:
    app.need("users:read")
    user = app.state.users.get(str(args.get("user")))
    if user is None:
        raise ApiError("user_not_found")
    return _described(app, user)


def _email(app: InstalledApp, user: User) -> str | None:
    colleague = user.team == app.state.team or user.organisation == ORGANISATION
    known = "users:read.email" in app.scopes and colleague and not user.bot
    return f"{user.handle}@example.com" if known else None


def _described(app: InstalledApp, user: User) -> Json:
    profile = {"real_name": user.name, "display_name": user.name, "title": user.title, "team": user.team}
    if email := _email(app, user):
        profile["email"] = email
    on_grid = {"id": user.id, "enterprise_id": user.organisation, "teams": [user.team]}
    return {
        "user": {
            "id": user.id,
            "team_id": user.team,
            "name": user.handle,
            "real_name": user.name,
            "deleted": user.deleted,
            "is_admin": user.admin,
            "is_bot": user.bot,
            "is_app_user": False,
            "is_restricted": user.guest,
            "is_ultra_restricted": False,
            "is_email_confirmed": user.email_confirmed,
            "profile": profile,
        }
        | ({"enterprise_user": on_grid} if user.organisation else {})
    }


def users_lookup_by_email(app: InstalledApp, args: Json) -> Json:
    app.need("users:read.email")
    for user in app.state.users.values():
        if _email(app, user) == str(args.get("email")).lower() and not user.deleted:
            return _described(app, user)
    raise ApiError("users_not_found")


def usergroups_list(app: InstalledApp, args: Json) -> Json:
    app.need("usergroups:read")
    return {
        "usergroups": [
            {"id": group.id, "team_id": app.state.team, "name": group.handle, "handle": group.handle, "date_delete": 0}
            | ({"users": list(group.members)} if args.get("include_users") else {})
            for group in app.state.groups.values()
        ]
    }


def usergroups_users_list(app: InstalledApp, args: Json) -> Json:
    app.need("usergroups:read")
    group = app.state.groups.get(str(args.get("usergroup")))
    if group is None:
        raise ApiError("no_such_subteam")
    return {"users": list(group.members)}


def conversations_info(app: InstalledApp, args: Json) -> Json:
    channel = _readable(app, args)
    info = {"id": channel.id, "is_im": channel.direct, "is_archived": channel.archived}
    if channel.direct:
        return {"channel": info | {"user": channel.members[-1]}}
    shared = app.state.is_shared(channel.id)
    return {
        "channel": info
        | {"name": channel.name, "is_channel": True, "is_mpim": False, "is_private": channel.private}
        | {"is_member": BOT_USER in channel.members, "is_shared": shared, "is_ext_shared": shared}
    }


def conversations_members(app: InstalledApp, args: Json) -> Json:
    return page_of("members", _readable(app, args).members, args)


def users_conversations(app: InstalledApp, args: Json) -> Json:
    types = str(args.get("types") or "public_channel").split(",")
    wanted = {"private_channel" in kind for kind in types}
    for private in wanted:
        app.need("groups:read" if private else "channels:read")
    joined = [each for each in app.state.channels.values() if BOT_USER in each.members and not each.direct]
    shown = [each for each in joined if each.private in wanted and not (each.archived and args.get("exclude_archived"))]
    return page_of("channels", [{"id": each.id, "name": each.name, "is_private": each.private} for each in shown], args)


def page_of(name: str, items: Sequence[object], args: Json) -> Json:
    cursor, limit = str(args.get("cursor") or "from0").removeprefix("from"), str(args.get("limit") or PAGE_SIZE)
    if not cursor.isdecimal():
        raise ApiError("invalid_cursor")
    if not limit.isdecimal():
        raise ApiError("invalid_limit")
    end = int(cursor) + min(int(limit) or PAGE_SIZE, max(PAGE_SIZE, len(items) // 2))
    return {
        name: items[int(cursor) : end],
        "response_metadata": {"next_cursor": f"from{end}" if end < len(items) else ""},
    }


METHODS: dict[str, Callable[[InstalledApp, Json], Json]] = {
    "assistant.threads.setStatus": set_thread_status,
    "auth.test": auth_test,
    "chat.postEphemeral": post_ephemeral,
    "chat.postMessage": post_message,
    "chat.update": update,
    "conversations.info": conversations_info,
    "conversations.members": conversations_members,
    "usergroups.list": usergroups_list,
    "usergroups.users.list": usergroups_users_list,
    "users.conversations": users_conversations,
    "users.info": users_info,
    "users.lookupByEmail": users_lookup_by_email,
    "views.open": lambda app, args: views.open_modal(app.state, args),
    "views.publish": lambda app, args: views.publish(app.state, args),
}


def known_channel(app: InstalledApp, id: object) -> Channel:
    """The channel with this id. To an app, a private channel that it is not in does not exist."""
    channel = app.state.channels.get(str(id))
    if channel is None or (channel.private and BOT_USER not in channel.members):
        raise ApiError("channel_not_found")
    return channel


def _readable(app: InstalledApp, args: Json) -> Channel:
    channel = known_channel(app, args.get("channel"))
    app.need(channel.scope("read"))
    return channel


def _writable(app: InstalledApp, args: Json) -> Channel:
    app.need("chat:write")
    user = app.state.users.get(str(args.get("channel")))
    if user and user.bot:
        raise ApiError("cannot_dm_bot")
    named = {f"#{each.name}": each.id for each in app.state.channels.values() if not each.direct}
    channel = known_channel(
        app, direct_id(user.id) if user else named.get(str(args.get("channel")), args.get("channel"))
    )
    if channel.archived:
        raise ApiError("is_archived")
    if BOT_USER not in channel.members and "chat:write.public" not in app.scopes:
        raise ApiError("not_in_channel")
    return channel


def _message(app: InstalledApp, channel: Channel, ts: object) -> ShownMessage:
    post = app.state.posts.get(ts) if isinstance(ts, str) else None
    if post is None or post.message.channel != channel.id or post.message.only_for:
        raise ApiError("message_not_found")
    return post.message


def _has_rich_text(blocks: list[Json]) -> bool:
    return any(block["type"] == "rich_text" for block in blocks)
