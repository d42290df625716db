"""The `sayso` fixture, which starts the real app in a sandbox, and the check that every message must pass.

slack = sayso(Call("refund", amount=20), "Done: {results}", tools=[refund], approvers=["UBEN"])
slack.command("/agent refund 1042")
slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
"""

from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest

from bot import Agent
from bot.config import Config
from bot.rules.lookups import Lookup
from bot.rules.policy import Policy
from bot.rules.rules import Rule
from bot.sandbox.message import walk
from bot.testing import Sandbox, ScriptedModel
from tests.support import blockkit_check

BROADCASTS = {"channel", "here", "everyone"}


def config(*script, model=None, agents=None, rules=(), approvers=("UBEN",), groups=None, admins=("UDEE",), **agent):
    """One agent, "support", that follows `script`. Other keywords, such as `tools` or `users`, are its fields."""
    agents = agents or [Agent(name="support", model=model or ScriptedModel(script or ["Done."]), **agent)]
    policy = Policy(tuple(map(Rule.model_validate, rules)), tuple(approvers), admins=tuple(admins))
    written = {name: Lookup(**group) if isinstance(group, dict) else group for name, group in (groups or {}).items()}
    policy = policy.with_groups(written)
    return Config(tuple(agents), policy, Path.cwd())


@pytest.fixture
def sayso(database_url):
    """Takes what `config` takes, and a `transport`. Gives a running Sandbox, whose messages are checked at the end."""
    with ExitStack() as stack:

        def start(*script, transport="http", **settings):
            sandbox = Sandbox(config(*script, **settings), database=database_url, transport=transport)
            stack.callback(check_messages, sandbox)
            return stack.enter_context(sandbox)

        yield start


def check_messages(workspace):
    """Everything that the app sent, taken or not, is valid Block Kit, unfurls nothing and pings no crowd."""
    everywhere = [workspace, *workspace.siblings]
    for call in [call for each in everywhere for call in each.calls]:
        text, blocks = call.args.get("text"), call.args.get("blocks")
        if view := call.args.get("view"):
            blockkit_check.check_view(view)
            blocks = view["blocks"]
        elif text is None and blocks is None:
            continue
        else:
            blockkit_check.check(text, blocks)
        if call.method == "chat.postMessage":
            assert (call.args.get("unfurl_links"), call.args.get("unfurl_media")) == (False, False), call
        # A message as it ended up is not enough: an earlier version would already have notified people.
        mrkdwn = [node for node in walk(blocks) if node["type"] == "mrkdwn"]
        assert all(node.get("verbatim") for node in mrkdwn), call
        assert not any(node["type"] in ("broadcast", "usergroup") for node in walk(blocks)), call
        for live in [text or "", *(node["text"] for node in mrkdwn)]:
            assert "<!" not in live.replace("<!date^", ""), call
    for message in [message for each in everywhere for message in each.messages()]:
        assert message.user != "UBOT" or not message.pings & BROADCASTS, message


def hurry(sandbox, text="", *, button=None, channel=None):
    """Like `wait_for`, but moves the clock past each pause between retries."""

    def found():
        for message in sandbox.messages(channel):
            if text in message.text and button in (None, *message.buttons):
                return message
        return sandbox.advance(timedelta(seconds=30))

    return sandbox.wait_until(found)


def closed(sandbox, message, text=""):
    """The same message, once it has lost its buttons and holds `text`."""

    def now():
        latest = sandbox.latest(message)
        return latest if not latest.buttons and text in latest.text else None

    return sandbox.wait_until(now)


def told(sandbox, user, text):
    """The private message with this text that `user` gets."""
    return sandbox.wait_until(
        lambda: next((each for each in sandbox.messages() if each.only_for == user and text in each.text), None)
    )
