"""`sayso gate`, and the script in docs/guides/pipelines.md that does the same with curl."""

import os
import re
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import pytest
from ruamel.yaml import YAML

from bot.cli import gate
from tests.support.processes import PATIENCE, ROOT, Process
from tests.support.sayso import closed

KEY = "sayso_" + "0a" * 24
SETTINGS = {"SAYSO_URL": "http://127.0.0.1:0", "SAYSO_KEY": KEY, "PATH": os.environ["PATH"]}
PLAN = b"  + resource will be created\n" * 10_500
PAGE = (ROOT / "docs/guides/pipelines.md").read_text()
RULES = [
    {"agent": "ci", "tool": "drop", "action": "deny", "message": "Not from CI."},
    {
        "agent": "ci",
        "tool": "look",
        "when": 'args.command[0] == "sh" && args.cwd != "" && size(args.files) == 0 && args.n == 2 && args.s == "a=2"',
        "action": "allow",
    },
    {"agent": "ci", "tool": "apply", "action": "ask", "approvers": ["UBEN", "UCHO"], "editable": ["cwd"]},
]


@pytest.fixture
def not_run(cli, monkeypatch):
    """Runs the gate in this process, sees that it started nothing, and gives what it said."""
    started = []
    monkeypatch.setattr(gate, "_become", started.append)

    def run(*args, **env):
        result = cli("gate", *args, **SETTINGS | env)
        assert (result.code, result.out, started) == (77, "", [])
        assert KEY not in result.err
        return result.err

    return run


@pytest.fixture
def served(api, tmp_path):
    (tmp_path / "plan.txt").write_bytes(PLAN)
    return api(rules=RULES)


def settings(served):
    return SETTINGS | {"SAYSO_URL": served.url, "SAYSO_KEY": served.key}


def approve_with_an_edit(slack, card):
    slack.click(card, "Edit", user="UBEN")
    slack.submit(slack.wait_until(lambda: slack.modal("UBEN")), user="UBEN", values={"cwd": "/elsewhere"})
    slack.click(slack.wait_for("/elsewhere", button="Approve"), "Approve", user="UBEN")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("-- true", "Missing argument"),
        ("apply true", "unexpected extra argument"),
        (f"apply {KEY} -- true", "[key]"),
        ("apply --dedline 5 -- true", "--deadline"),
        ("apply --why -- true", "requires an argument"),
        ("apply --", "Nothing follows"),
        ("apply -- no-such-program", "is not a program"),
        ("apply --deadline soon -- true", "must be a duration"),
        ("apply --arg env -- true", "NAME=TEXT"),
        ("apply --arg a=1 --argjson a=1 -- true", "given twice"),
        ("apply --argjson a=yes -- true", "not valid JSON"),
        ("apply --argjson a=NaN -- true", "only what JSON can carry"),
        ("apply --arg cwd=/ -- true", "sets the argument cwd itself"),
        ("apply --arg command=ls -- true", "sets the argument command itself"),
        ("apply --argjson files={} -- true", "sets the argument files itself"),
        ("apply --file plan=. -- true", "not a plain file"),
    ],
)
def test_a_usage_error_runs_nothing(not_run, line, cause):
    assert cause in not_run(*line.split())


def test_bad_settings_a_dead_server_and_a_crash_run_nothing(not_run, monkeypatch, tmp_path):
    assert "Set SAYSO_KEY" in not_run("apply", "--", "true", SAYSO_KEY="")
    assert "URL must look like" in not_run("apply", "--", "true", SAYSO_URL=KEY)
    (tmp_path / "plan.txt").touch()
    monkeypatch.setattr(gate, "PATIENCE", 0)
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{dead.getsockname()[1]}"
        assert "could not be reached" in not_run("apply", "--file", "plan=plan.txt", "--", "true", SAYSO_URL=url)
    monkeypatch.setattr("bot.client.gate_with_files", lambda *_, **__: {}[KEY])
    assert "failed with KeyError" in not_run("apply", "--", "true")


def test_only_an_unedited_approval_of_unchanged_files_lets_it_through(served, not_run, tmp_path):
    env, slack = settings(served), served.slack
    assert "Not from CI." in not_run("drop", "--", "true", **env)
    assert "on_behalf_of" in not_run("apply", "--on-behalf-of", "", "--", "true", **env)
    (tmp_path / "huge").write_bytes(bytes(10_000_001))
    assert "refused huge: HTTP 413" in not_run("apply", "--file", "plan=huge", "--", "true", **env)

    def answered(word, answer):
        with ThreadPoolExecutor(1) as pool:
            answering = pool.submit(lambda: answer(slack.wait_for(word, button="Approve", timeout=PATIENCE)))
            said = not_run("apply", "--file", "plan=plan.txt", "--deadline", "60", "--", "echo", word, **env)
            answering.result()
        return said

    def change_and_approve(card):
        (tmp_path / "plan.txt").write_bytes(PLAN.replace(b"+", b"-"))
        slack.click(card, "Approve", user="UBEN")

    assert "plan.txt has changed" in answered("run-changed", change_and_approve)
    assert "approved with edits" in answered("run-edited", lambda card: approve_with_an_edit(slack, card))
    assert "(declined)" in answered("run-declined", lambda card: slack.click(card, "Decline", user="UBEN"))

    cards = []
    assert "deadline (60)" in answered(
        "run-late", lambda card: (cards.append(card), os.kill(os.getpid(), signal.SIGALRM))
    )
    closed(slack, cards[0], "ancelled")


def test_the_approved_command_takes_the_gates_place_and_a_signal_withdraws_the_card(served, tmp_path):
    slack = served.slack
    with ExitStack() as stack:

        def spawn(*args):
            return stack.enter_context(Process("gate", *args, cwd=tmp_path, env=settings(served)))

        options = ["--file", "plan=plan.txt", "--why", "Adds a replica.", "--on-behalf-of", "UCHO"]
        approved = spawn("apply", *options, "--", "sh", "-c", 'read line; echo "$line $0 $1"; exit 3', "--", "--help")
        stopped = spawn("apply", "--", "touch", "marker", served.key)
        allowed = spawn("look", "--argjson", "n=2", "--arg", "s=a=2", "--", "sh", "-c", "kill -PIPE $$")

        card = slack.wait_for("read line", button="Approve", timeout=PATIENCE)
        [file] = [file for message in slack.messages() for file in message.files]
        assert (file.name, file.data) == ("plan.txt", PLAN) and file.link in card.links
        assert str(tmp_path) in card.text and "Adds a replica." in card.text
        slack.click(card, "Approve", user="UCHO")
        slack.click(card, "Approve", user="UBEN")
        approved.type("typed")
        assert approved.wait() == 3
        assert approved.output.splitlines()[1:] == ["sayso: Approved by UBEN.", "typed -- --help"]

        card = slack.wait_for("marker", button="Approve", timeout=PATIENCE)
        assert served.key not in card.text
        stopped.send(signal.SIGINT)
        assert stopped.terminate() == 77 and "was stopped by SIG" in stopped.output
        closed(slack, card, "ancelled")
        assert not (tmp_path / "marker").exists()
        assert allowed.wait() == -signal.SIGPIPE


def test_the_card_of_a_killed_gate_expires_at_its_deadline_even_after_an_edit(served, tmp_path):
    slack = served.slack
    with Process("gate", "apply", "--deadline", "5m", "--", "echo", "killed", cwd=tmp_path, env=settings(served)) as it:
        card = slack.wait_for("killed", button="Approve", timeout=PATIENCE)
        it.send(signal.SIGKILL)
    slack.advance(timedelta(minutes=4))
    slack.click(card, "Edit", user="UBEN")
    slack.submit(slack.wait_until(lambda: slack.modal("UBEN")), user="UBEN", values={"cwd": "/elsewhere"})
    card = slack.wait_for("/elsewhere", button="Approve")
    slack.advance(timedelta(minutes=1))
    closed(slack, card, "Expired")


def test_the_documented_workflow_pastes_nothing_into_a_script():
    workflow = YAML().load(re.search(r"(?ms)^```yml\n(.*?)^```", PAGE)[1])
    scripts = [step["run"] for step in workflow["jobs"]["apply"]["steps"] if "run" in step]
    assert "exec sayso gate" in scripts[-1] and "${{" not in "".join(scripts)


def test_the_documented_curl_script_runs_only_what_was_approved(served, tmp_path):
    if missing := [name for name in ("curl", "jq", "sha256sum") if not shutil.which(name)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Install {' and '.join(missing)}.")
    (tmp_path / "gate.sh").write_text(re.search(r"(?ms)^```sh\n(.*?)^```", PAGE)[1])
    slack = served.slack

    with ExitStack() as stack:

        def spawn(word, **env):
            (tmp_path / f"{word}.txt").write_bytes(PLAN)
            command = ["sh", "gate.sh", "apply", f"{word}.txt", "sh", "-c", f"touch ran-{word}; exit 3"]
            env = settings(served) | {"WHY": '"$(touch ran-why)"', "WHO": "UCHO"} | env
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=env))
            stack.callback(process.kill)
            return process

        def card(word):
            return slack.wait_for(f"ran-{word}", button="Approve", timeout=PATIENCE)

        waiting = {word: spawn(word) for word in ("stopped", "approved", "declined", "changed", "edited")}
        refused = [spawn("unknown", WHO="nobody@example.com"), spawn("late", DEADLINE_SECONDS="0")]
        withdrawn = card("stopped")
        waiting["stopped"].terminate()
        slack.click(card("approved"), "Approve", user="UBEN")
        slack.click(card("declined"), "Decline", user="UBEN")
        changed = card("changed")
        (tmp_path / "changed.txt").write_bytes(b"- destroy")
        slack.click(changed, "Approve", user="UBEN")
        approve_with_an_edit(slack, card("edited"))
        assert [process.wait(PATIENCE) for process in [*waiting.values(), *refused]] == [77, 3, 77, 77, 77, 77, 77]
        closed(slack, withdrawn, "ancelled")
    assert [path.name for path in tmp_path.glob("ran-*")] == ["ran-approved"]
