import json
import re
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from bot.cli import hook
from tests.support.processes import Process
from tests.support.sayso import closed

EVENT = {
    "session_id": "s1",
    "hook_event_name": "PreToolUse",
    "cwd": "/srv/shop",
    "tool_name": "Bash",
    "tool_input": {"command": "rm -rf build"},
    "tool_use_id": "toolu_1",
}
SETTINGS = {"SAYSO_URL": "http://127.0.0.1:0", "SAYSO_KEY": "example-key"}
RULES = [
    {"agent": "ci", "tool": "Bash", "when": 'args.command in ["git status", "git diff"]', "action": "allow"},
    {"tool": "Write", "action": "deny"},
    {"tool": "Bash", "action": "ask", "editable": ["command"]},
]


def typed(**changes):
    return json.dumps(EVENT | changes).encode()


def decision(code, out):
    printed = json.loads(out)["hookSpecificOutput"]
    assert (code, printed.pop("hookEventName")) == (0, "PreToolUse")
    return printed.pop("permissionDecision"), printed.pop("permissionDecisionReason"), printed


@pytest.fixture
def ask(cli):
    def run(*flags, stdin=None, **env):
        result = cli("hook", "claude-code", *flags, typed=typed() if stdin is None else stdin, **SETTINGS | env)
        return decision(result.code, result.out)

    return run


@pytest.fixture
def spawn(tmp_path):
    with ExitStack() as stack:

        def start(served, **changes):
            env = {"SAYSO_URL": served.url, "SAYSO_KEY": served.key}
            process = stack.enter_context(Process("hook", "claude-code", cwd=tmp_path, env=env))
            process.type(typed(**changes).decode())
            process._popen.stdin.close()
            return process

        yield start


@pytest.mark.parametrize(
    ("flags", "given", "cause"),
    [
        ([], {"stdin": b"\xff{"}, "JSON of a PreToolUse event"),
        ([], {"stdin": typed(hook_event_name="Stop")}, "JSON of a PreToolUse event"),
        ([], {"stdin": typed(tool_use_id="")}, "no valid tool_use_id"),
        ([], {"stdin": b"[" * 100_000}, "did not approve"),
        (["--dedline", "5"], {}, "unknown argument"),
        (["--deadline", "0"], {}, "must be a duration"),
        ([], {"SAYSO_KEY": ""}, "Set SAYSO_KEY"),
        ([], {"SAYSO_URL": "sayso.example"}, "URL must look like"),
    ],
)
def test_bad_input_flags_and_settings_deny(ask, flags, given, cause):
    verdict, reason, _ = ask(*flags, **given)
    assert verdict == "deny" and cause in reason


def test_the_documented_hook_matches_every_tool_that_runs_a_command_or_writes():
    page = (Path(__file__).parents[2] / "docs/guides/outside-agents.md").read_text()
    matcher = re.search(r'"matcher": "(.*)"', page)[1]
    assert all(re.fullmatch(matcher, name) for name in ("Bash", "Monitor", "PowerShell", "NotebookEdit", "mcp__a__b"))


@pytest.mark.parametrize(
    ("own", "edit", "sent", "verdict"),
    [
        ({"cwd": "/tmp"}, {}, {"cwd": "/tmp", "session_cwd": "/srv/shop"}, "allow"),
        ({}, {"cwd": "/srv/blog"}, {"cwd": "/srv/shop"}, "deny"),
    ],
)
def test_the_directory_hides_no_argument_and_cannot_be_edited(ask, monkeypatch, own, edit, sent, verdict):
    seen = []
    monkeypatch.setattr("bot.client.Client.gate", lambda _, tool, args, **__: seen.append(args) or args | edit)
    decided, _, more = ask(stdin=typed(tool_input=own))
    assert (seen, decided, more) == ([sent], verdict, {})


def test_a_broken_installation_denies(ask, monkeypatch):
    monkeypatch.setitem(sys.modules, "bot.client", None)
    verdict, reason, _ = ask()
    assert verdict == "deny" and "ModuleNotFoundError" in reason


def test_a_dead_server_denies_and_so_does_the_deadline_when_it_comes_first(ask, monkeypatch):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{dead.getsockname()[1]}"
        with monkeypatch.context() as patch:
            patch.setattr(hook, "PATIENCE", 0)
            verdict, reason, _ = ask(SAYSO_URL=url)
        assert verdict == "deny" and "could not be reached" in reason
        verdict, reason, _ = ask("--deadline", "0.2", SAYSO_URL=url)
        assert verdict == "deny" and "deadline (0.2)" in reason


def test_rules_and_people_decide_and_one_tool_use_is_asked_about_once(api, ask, spawn):
    served = api(rules=RULES)
    slack, env = served.slack, {"SAYSO_URL": served.url, "SAYSO_KEY": served.key}
    harmless = typed(tool_use_id="toolu_2", tool_input={"command": "git status"})
    assert ask(stdin=harmless, **env) == ("allow", "Approved through Sayso.", {})
    assert ask(stdin=typed(tool_use_id="toolu_3", tool_name="Write"), **env)[0] == "deny"

    process = spawn(served)
    slack.click(slack.wait_for("rm -rf build", button="Edit", timeout=60), "Edit", user="UBEN")
    slack.submit(slack.wait_until(lambda: slack.modal("UBEN")), user="UBEN", values={"command": "rm -rf build/tmp"})
    slack.click(slack.wait_for("build/tmp", button="Approve"), "Approve", user="UBEN")
    edited = ("allow", "Approved through Sayso, with edits.", {"updatedInput": {"command": "rm -rf build/tmp"}})
    assert decision(process.wait(), process.output) == edited
    assert ask("--deadline", "30", **env) == edited

    # The same tool_use_id in another session is another call.
    process = spawn(served, session_id="s2", tool_input={"command": "rm -rf dist"})
    card = slack.wait_for("rm -rf dist", button="Approve", timeout=60)
    assert "/srv/shop" in card.text
    verdict, reason, _ = decision(process.terminate(), process.output)
    assert verdict == "deny" and "SIGTERM" in reason
    closed(slack, card, "ancelled")
