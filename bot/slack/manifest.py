"""The Slack app's manifest. manifest.yml is this module's output for Socket Mode."""

import io
import json
import re
from typing import Any
from urllib.parse import quote

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from bot.config.public_url import public_url
from bot.errors import SaysoError

FILE_SCOPES = {
    "files:read": "files that people attach for an agent",
    "files:write": "tools' files, and replies or arguments that are too long for messages",
}
"""An app that was installed without these still works, but for what they are needed for."""
HISTORY_SCOPES = {
    "channels:history": "the thread in which an agent with read_threads is mentioned",
    "groups:history": "the same in private channels",
    "mpim:history": "the same in group DMs",
}
"""Asked for only if an agent reads threads."""
SCOPES = {
    "commands": "the slash command",
    "app_mentions:read": "mentions, which start a run or follow up on one",
    "im:history": "the same in a DM with the app",
    "chat:write": "status messages, cards and results",
    "chat:write.public": "the same in public channels, without an invitation",
    "users:read": "telling guests, bots and outsiders from full members",
    "users:read.email": "approvers who are named by email",
    "usergroups:read": "approvers who are named by user group",
    "channels:read": "finding approvers who are not in the channel, to send them a copy",
    "groups:read": "the same in private channels",
    **FILE_SCOPES,
}
EVENTS = ("app_mention", "message.im", "app_home_opened", "app_uninstalled", "tokens_revoked")
REDIRECT_PATH = "/slack/oauth_redirect"


def scopes_for(*, reads_threads: bool) -> dict[str, str]:
    """The scopes to ask for, each with what it is for."""
    return SCOPES | HISTORY_SCOPES if reads_threads else SCOPES


def lacks_scope(scope: str) -> str:
    """Say in plain text, to somebody in Slack, that the app lacks a scope and who can add it."""
    return f"Sayso's Slack app lacks the scope {scope}. Whoever runs Sayso can see how to add it with `sayso doctor`."


def manifest(url: str | None = None, command: str = "/agent", *, reads_threads: bool = False) -> dict[str, Any]:
    """Build the manifest: for HTTP and OAuth at `url`, or for Socket Mode without one."""
    try:
        base = None if url is None else public_url(url)
    except ValueError as error:
        raise SaysoError(f"--url: {error}.") from None
    command = "/" + command.strip().lower().removeprefix("/")
    if not re.fullmatch(r"/[\w-]{1,31}", command):
        raise SaysoError("--command must be one word of at most 31 letters, digits, _ or -, such as /agent.")

    def at(key: str) -> dict[str, str]:
        return {key: f"{base}/slack/events"} if base else {}

    slash = {"description": "Start an agent", "usage_hint": "[agent] task, or help", "should_escape": True}
    return {
        "_metadata": {"major_version": 1, "minor_version": 1},
        "display_information": {
            "name": "Sayso",
            "description": "Runs agents, and holds each risky step until the right people say so.",
        },
        "features": {
            "bot_user": {"display_name": "Sayso", "always_online": True},
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "slash_commands": [{"command": command, **at("url"), **slash}],
        },
        "oauth_config": {
            **({"redirect_urls": [base + REDIRECT_PATH]} if base else {}),
            "scopes": {"bot": list(scopes_for(reads_threads=reads_threads))},
        },
        "settings": {
            "event_subscriptions": {**at("request_url"), "bot_events": list(EVENTS)},
            "interactivity": {"is_enabled": True, **at("request_url")},
            "socket_mode_enabled": not base,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }


def as_yaml(app: dict[str, Any]) -> str:
    """Write a manifest as YAML, with the reason for each scope beside it."""
    scopes = CommentedSeq(app["oauth_config"]["scopes"]["bot"])
    for index, scope in enumerate(scopes):
        scopes.yaml_add_eol_comment(scopes_for(reads_threads=True)[scope], index, column=27)
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 4096
    yaml.dump(app | {"oauth_config": app["oauth_config"] | {"scopes": {"bot": scopes}}}, text)
    mode = "Socket Mode" if app["settings"]["socket_mode_enabled"] else "HTTP"
    return (
        f"# Sayso's Slack app, for {mode}. Paste it at https://api.slack.com/apps: Create New App, From a manifest.\n"
        + text.getvalue()
    )


def creation_link(app: dict[str, Any]) -> str:
    return "https://api.slack.com/apps?new_app=1&manifest_json=" + quote(json.dumps(app, separators=(",", ":")), "")
