"""What Slack sends to an app when a person types a command, clicks a button or a tick box, or submits a modal."""

import re

from bot.sandbox import inputs, views
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import BARE_NAME, BARE_URL, Json, escape
from bot.sandbox.state import APP_ID, ORGANISATION, Channel, State, User, on_the_wire

_TYPED = re.compile(rf"(?P<url>{BARE_URL})|(?P<email>\b[\w.+-]+@[\w-]+(?:\.[\w-]+)+)|(?P<name>{BARE_NAME})|[&<>]")


def as_sent(text: str, names: dict[str, str], *, handles: bool = False) -> str:
    """Typed text as an app receives it. In a command, with `should_escape`, mentions also have their `handles`."""

    def convert(match: re.Match[str]) -> str:
        typed = match[0]
        if match["url"]:
            return f"<{escape(typed)}>"
        if match["email"]:
            return f"<mailto:{typed}|{typed}>"
        if target := names.get(typed.lower()):
            return f"<{target}|{typed[1:].lower()}>" if handles and target.startswith("@") else f"<{target}>"
        return escape(typed)

    return _TYPED.sub(convert, text)


def command(state: State, user: User, channel: Channel, typed: str, response_url: str) -> Json:
    name, *text = typed.split(maxsplit=1)
    return _common(state, user) | {
        "response_url": response_url,
        "team_id": state.team,
        "team_domain": "sandbox",
        "channel_id": channel.id,
        "channel_name": _name(channel),
        "user_id": user.id,
        "user_name": user.handle,
        "command": name,
        "text": as_sent("".join(text), state.names(), handles=True),
        "is_enterprise_install": "false",
        **({"enterprise_id": ORGANISATION} if state.on_grid else {}),
    }


def click(state: State, user: User, message: ShownMessage, block_id: str, button: Json, typed: inputs.Typed) -> Json:
    """A click's payload, without the response_url, which only a click in a message has."""
    action = {key: button[key] for key in ("type", "action_id", "text", "value", "style", "url") if key in button}
    if button["type"] == "checkboxes":
        action |= inputs.state(message.blocks, typed)["values"][block_id][button["action_id"]]
    payload = _interaction(state, user, "block_actions")
    payload["actions"] = [action | {"block_id": block_id, "action_ts": state.next_ts()}]
    if message.view:
        return payload | {
            "container": {"type": "view", "view_id": message.ts},
            "view": views.on_the_wire(message, typed),
        }
    container = {"type": "message", "message_ts": message.ts, "channel_id": message.channel}
    payload |= {
        "container": container
        | {"is_ephemeral": message.only_for is not None}
        | ({"thread_ts": message.thread_ts} if message.thread_ts else {}),
        "channel": {"id": message.channel, "name": _name(state.channels[message.channel])},
        "state": inputs.state(message.blocks, typed),
    }
    return payload if message.only_for else payload | {"message": on_the_wire(message)}


def submission(state: State, user: User, modal: ShownMessage, typed: inputs.Typed) -> Json:
    # Unlike a click, this names an outsider's own team. Only the view's app_installed_team_id is the app's.
    return _interaction(state, user, "view_submission") | {
        "team": {"id": user.team, "domain": "sandbox"},
        "view": views.on_the_wire(modal, typed) | {"team_id": user.team},
        "response_urls": [],
    }


def _interaction(state: State, user: User, kind: str) -> Json:
    return _common(state, user) | {
        "type": kind,
        "user": {"id": user.id, "username": user.handle, "name": user.handle, "team_id": user.team},
        "team": {"id": state.team, "domain": "sandbox"},
        "enterprise": {"id": ORGANISATION} if state.on_grid else None,
        "is_enterprise_install": False,
    }


def _common(state: State, user: User) -> Json:
    return {"token": "sandbox", "api_app_id": APP_ID, "trigger_id": views.trigger(state, user.id)}


def _name(channel: Channel) -> str:
    return "privategroup" if channel.private and not channel.direct else channel.name
