"""Run as a module, this file is the process that meets hostile input under caps on memory and CPU time."""

import json
import re
import resource
import subprocess
import sys
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from pydantic import SecretStr
from slack_sdk.signature import SignatureVerifier

from bot import Agent, Request, Runtime, ToolResult, tool
from bot.config import ConfigError, load
from bot.limits import DEFAULTS, Limits, cut, too_deep
from bot.sandbox.scripted import Call, ScriptedModel
from bot.web.api import schemas
from storage.tables import calls, runs
from tests.support.sayso import config, told

ROOT = Path(__file__).parents[1]
TIGHT = Limits(runs_per_person=1, runs_per_key=1, asks_per_key=2, argument_characters=1000)


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def problem(folder, text):
    (folder / "sayso.yml").write_text(text)
    with pytest.raises(ConfigError) as caught:
        load(folder / "sayso.yml")
    return str(caught.value)


@tool
def echo(value: object = "") -> str:
    return "ran"


@tool
def flood(password: SecretStr) -> str:
    return "x" * (DEFAULTS.output_characters - 4) + password.get_secret_value() + "x" * 5_000_000


@tool
def ask(deep: bool) -> ToolResult:
    return ToolResult.pending(Request(kind="input", prompt="?", data={"a": nested(100) if deep else "x" * 10**6}))


def refusals(folder):
    doubling = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
    long_text = f"a: &a {'x' * 20_000}\nb: &b [{'*a, ' * 200}]\nc: [{'*b, ' * 200}]"
    said = {
        name: problem(folder, text)
        for name, text in {"aliases": doubling, "text": long_text, "loop": "a: &a [*a]", "size": "#" * 2**21}.items()
    }
    (folder / "endless.yml").symlink_to("/dev/zero")
    with pytest.raises(ConfigError) as endless:
        load(folder / "endless.yml")
    with pytest.raises(schemas.Refused) as body:
        schemas.read(json.dumps({"tool": "a", "args": {"a": nested(150)}}).encode(), schemas.NewCall, DEFAULTS)

    turn = [
        Call("echo", value=nested(200)),
        Call("echo", value="x" * 2_000_000),
        Call("echo", value="\u200b" * 50_000),
        Call("echo", **{f"a{n}": 0 for n in range(5000)}),
        Call("ask", deep=True),
        Call("ask", deep=False),
        Call("flood", password="hunter2-hunter2"),
        *[Call("echo", value="x" * 300_000 if n else "") for n in range(2)],
        *[Call("echo", unknown=1)] * (DEFAULTS.calls_per_turn - 9),
        *[Call("echo")] * 3,
    ]
    agent = Agent(name="a", model=ScriptedModel([turn, "Done."]), tools=[echo, flood, ask])
    with Runtime([agent], f"sqlite:///{folder}/sayso.db") as runtime:
        run = runtime.run("a", "go")
        with runtime._engine.database.transaction(write=False) as tx:
            results = [call.output[-200:] for call in calls.of_run(tx, run.id)]
    return said | {"endless": str(endless.value), "body": str(body.value), "text_of_run": run.text, "results": results}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_hostile_input_is_refused_by_name_under_caps_on_memory_and_cpu_time(database_url, tmp_path):
    command = [sys.executable, "-m", "tests.test_limits", str(tmp_path)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    said = json.loads(done.stdout)
    assert "limits.config_values" in said["aliases"]
    assert "limits.config_values" in said["text"]
    assert "no alias refer to itself" in said["loop"]
    assert "limits.config_bytes" in said["size"]
    assert "larger than 1 MiB" in said["endless"]
    assert "limits.json_depth" in said["body"]
    named = [next(iter(re.findall(r"limits\.(\w+)", result)), None) for result in said["results"]]
    size = "argument_characters"
    assert named[:9] == ["json_depth", size, size, size, "json_depth", size, "output_characters", None, size]
    assert named[9:] == [None] * (DEFAULTS.calls_per_turn - 9) + ["calls_per_turn"] * 3
    assert "hunt" not in said["results"][6]
    assert (said["results"][7], said["text_of_run"]) == ("ran", "Done.")


def test_what_is_exactly_at_a_limit_passes():
    limits = Limits(json_depth=3, output_characters=5)
    assert [too_deep(limits, {"a": [0, nested(depth)]}) for depth in (1, 2)] == [False, True]
    assert cut(limits, "12345", []) == "12345"
    assert cut(limits, "123456", []).startswith("12345\n[The output was cut at 5 of 6 characters")


@pytest.mark.both_databases
def test_people_and_keys_each_have_their_own_runs_in_a_minute(api):
    served = api(rules=[{"tool": "ls", "action": "allow"}])
    slack, call = served.slack, {"tool": "ls"}
    assert served.post("/v1/calls", call, once="first").status_code == 200
    slack.restart(replace(config(rules=[{"tool": "ls", "action": "allow"}]), limits=TIGHT))

    assert served.post("/v1/calls", call).status_code == 200
    refused = served.post("/v1/requests", {"kind": "input", "prompt": "?"}, once="later")
    assert (refused.status_code, "limits.asks_per_key" in refused.text) == (429, True)
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    assert served.post("/v1/calls", call, once="first").status_code == 200
    assert served.post("/v1/calls", call, key=served.new_key("other")).status_code == 200
    assert served.post("/v1/calls", {**call, "args": {"a": "x" * 1000}}).status_code == 413
    assert [served.post("/v1/runs", {"task": "go"}).status_code for _ in range(2)] == [200, 429]

    slack.command("/agent one")
    slack.command("/agent two")
    told(slack, "UANA", "too many runs in a minute")
    slack.command("/agent three", user="UBEN")
    slack.advance(timedelta(seconds=60))
    slack.command("/agent four")
    assert served.post("/v1/calls", call, once="later").status_code == 200
    with served.database.transaction(write=False) as tx:
        assert {run.task for run in runs.newest(tx, 20, None) if not run.key} == {"one", "three", "four"}


def test_a_signed_body_that_is_nested_too_deeply_gets_400(api):
    served, body, stamp = api(), '{"a":' + "[" * 100_000, str(int(time.time()))
    verifier = SignatureVerifier(served.slack.environment()["SLACK_SIGNING_SECRET"])
    signature = verifier.generate_signature(timestamp=stamp, body=body)
    headers = {"x-slack-request-timestamp": stamp, "x-slack-signature": signature, "content-type": "application/json"}
    assert served.http.post(f"{served.url}/slack/events", content=body, headers=headers).status_code == 400


def test_the_docs_give_every_limit_with_its_default():
    rows = re.findall(
        r"^\| `(\w+)` \| ([\d,]*\d(?: \w+B)?)", (ROOT / "docs/reference/limits.md").read_text(), re.MULTILINE
    )
    assert [name for name, _ in rows] == list(Limits.model_fields)
    assert Limits(**{name: value.replace(",", "") for name, value in rows}) == DEFAULTS


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    print(json.dumps(refusals(Path(sys.argv[1]))))
