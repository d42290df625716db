"""What Slack sends to an app when a person types a command or clicks a button."""

import re
import secrets

from bot.sandbox.message import Message, walk
from bot.sandbox.mrkdwn import BARE_NAME, BARE_URL, Json, escape
from bot.sandbox.state import APP_ID, BOT_USER, Channel, State, User, on_the_wire

_TYPED = re.compile(rf"(?P<url>{BARE_URL})|(?P<email>\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+)|(?P<name>{BARE_NAME})|[&<>]")


def as_sent(text: str, names: dict[str, str]) -> str:
    """Typed text as a command with `should_escape` receives it."""

    def convert(match: re.Match[str]) -> str:
        typed = match[0]
        if match["url"]:
            return f"<{escape(typed)}>"
        if match["email"]:
            return f"<mailto:{typed}|{typed}>"
        if target := names.get(typed.lower()):
            return f"<{target}|{typed[1:].lower()}>" if target.startswith("@") else f"<{target}>"
        return escape(typed)

    return _TYPED.sub(convert, text)


def command(state: State, user: User, channel: Channel, typed: str, response_url: str) -> Json:
    name, *text = typed.split(maxsplit=1)
    return _common(state, response_url) | {
        "team_id": state.team,
        "team_domain": "sandbox",
        "channel_id": channel.id,
        "channel_name": _name(channel),
        "user_id": user.id,
        "user_name": user.handle,
        "command": name,
        "text": as_sent("".join(text), state.names()),
        "is_enterprise_install": "false",
    }


def click(
    state: State, user: User, message: Message, block_id: str, button: Json, typed: dict[str, str], response_url: str
) -> Json:
    """`typed` has the text in each box, by its block's id."""
    container = {"type": "message", "message_ts": message.ts, "channel_id": message.channel}
    action = {key: button[key] for key in ("type", "action_id", "text", "value", "style", "url") if key in button}
    values = {
        block["block_id"]: {
            box["action_id"]: {
                "type": box["type"],
                "value": typed.get(block["block_id"], box.get("initial_value")) or None,
            }
        }
        for block in message.blocks
        for box in walk(block)
        if box["type"] == "plain_text_input"
    }
    return (
        _common(state, response_url)
        | {
            "type": "block_actions",
            "user": {"id": user.id, "username": user.handle, "name": user.handle, "team_id": user.team},
            "team": {"id": state.team, "domain": "sandbox"},
            "enterprise": None,
            "is_enterprise_install": False,
            "container": container
            | {"is_ephemeral": message.only_for is not None}
            | ({"thread_ts": message.thread_ts} if message.thread_ts else {}),
            "channel": {"id": message.channel, "name": _name(state.channels[message.channel])},
            "state": {"values": values},
            "actions": [action | {"block_id": block_id, "action_ts": state.next_ts()}],
        }
        | ({} if message.only_for else {"message": on_the_wire(message)})
    )


def event(state: State, inner: Json) -> Json:
    now = state.next_ts()
    authorization = {"enterprise_id": None, "team_id": state.team, "user_id": BOT_USER, "is_bot": True}
    return {
        "type": "event_callback",
        "token": "sandbox",
        "team_id": state.team,
        "api_app_id": APP_ID,
        "event": {"event_ts": now} | inner,
        "event_id": "Ev" + secrets.token_hex(6).upper(),
        "event_time": int(float(now)),
        "event_context": secrets.token_hex(8),
        "authorizations": [authorization | {"is_enterprise_install": False}],
        "is_ext_shared_channel": "channel" in inner and state.shared(inner["channel"]),
    }


def _common(state: State, response_url: str) -> Json:
    trigger_id = f"{state.next_ts()}.{secrets.token_hex(8)}"
    return {"token": "sandbox", "api_app_id": APP_ID, "trigger_id": trigger_id, "response_url": response_url}


def _name(channel: Channel) -> str:
    return "privategroup" if channel.private and not channel.direct else channel.name
