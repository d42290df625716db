"""manifest.yml against what the source of bot/slack really calls and listens to."""

import ast
import re
from pathlib import Path

from ruamel.yaml import YAML

import bot.slack

MANIFEST = YAML(typ="safe").load(Path(__file__).parents[2] / "manifest.yml")
NODES = [
    node for path in Path(bot.slack.__file__).parent.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))
]
CALLS = [node for node in NODES if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)]

# From Slack's reference. A method that is not here fails the test until somebody has looked its scopes up.
NEEDS = {
    "apps.connections.open": set(),
    "assistant.threads.setStatus": {"chat:write"},
    "auth.revoke": set(),
    "auth.test": set(),
    "oauth.v2.access": set(),
    "views.open": set(),
    "views.publish": set(),
    "chat.postMessage": {"chat:write", "chat:write.public"},
    "chat.postEphemeral": {"chat:write"},
    "chat.update": {"chat:write"},
    "files.info": {"files:read"},
    "files.getUploadURLExternal": {"files:write"},
    "files.completeUploadExternal": {"files:write"},
    "users.info": {"users:read"},
    "users.lookupByEmail": {"users:read.email"},
    "usergroups.list": {"usergroups:read"},
    "usergroups.users.list": {"usergroups:read"},
    "conversations.info": {"channels:read", "groups:read"},
    "conversations.members": {"channels:read", "groups:read"},
    "conversations.replies": set(),  # Only with `read_threads`, which adds its scopes to the manifest.
    "users.conversations": {"channels:read", "groups:read"},
}
# For each event that has a listener: what to subscribe to, and the scopes for that. Messages come from DMs alone.
EVENTS = {
    "app_mention": ("app_mention", {"app_mentions:read"}),
    "message": ("message.im", {"im:history"}),
    "app_home_opened": ("app_home_opened", set()),
    "app_uninstalled": ("app_uninstalled", set()),
    "tokens_revoked": ("tokens_revoked", set()),
}


def calls_of(owner, name):
    return [call for call in CALLS if call.func.attr == name and ast.unparse(call.func.value).endswith(owner)]


def listened_to():
    return [EVENTS[ast.literal_eval(call.args[0])] for call in calls_of("app", "event")]


def test_the_scopes_are_exactly_those_of_the_methods_and_listeners_in_use():
    named = [call.args[1] for call in [*calls_of("api", "call"), *calls_of("self", "_ask")]]
    assert [ast.unparse(name) for name in named if not isinstance(name, ast.Constant)] == ["method"]  # `_ask` itself.
    methods = {name.value for name in named if isinstance(name, ast.Constant)}
    needed = set().union(*(NEEDS[method] for method in methods), ["commands"] if calls_of("app", "command") else [])
    needed = needed.union(*(scopes for _, scopes in listened_to()))
    assert sorted(MANIFEST["oauth_config"]["scopes"]["bot"]) == sorted(needed)
    assert list(MANIFEST["oauth_config"]["scopes"]) == ["bot"]


def test_no_call_goes_around_that_list_through_the_sdks_client():
    families = re.compile(r"(chat|users|usergroups|conversations|views|files|reactions|auth)_[a-z]")
    assert [call.func.attr for call in CALLS if families.match(call.func.attr)] == []


def test_the_events_and_features_are_those_that_have_listeners():
    settings, features = MANIFEST["settings"], MANIFEST["features"]
    events = {event for event, _ in listened_to()}
    assert set(settings.get("event_subscriptions", {}).get("bot_events", [])) == events
    assert calls_of("app", "message") == []
    assert settings["interactivity"]["is_enabled"] == bool(calls_of("app", "action"))
    assert features["app_home"]["home_tab_enabled"] == ("app_home_opened" in events)
    assert features["app_home"]["messages_tab_enabled"]


def test_each_command_is_answered_and_is_sent_in_the_form_that_the_app_decodes(sayso):
    slack = sayso()
    (command,) = MANIFEST["features"]["slash_commands"]
    assert command["should_escape"]
    assert f"{command['command']} [agent] task starts a run" in slack.command(f"{command['command']} help").text
