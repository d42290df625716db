import asyncio
import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import Mock

import uvicorn
from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from pydantic import BaseModel

from bot.testing import Call
from bot.tools import background
from bot.tools.mcp.open_calls import OpenCalls
from storage.redaction.tokens import MASK
from tests.support.mcp import HUNG


def test_every_tool_is_gated_and_its_card_shows_the_defaults(ops):
    slack = ops.start(Call("ops_look"), rules=[])
    card = slack.wait_for(button="Approve")
    assert "shop" in card.text and ops.ledger == []
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Got: look shop")


def test_a_run_waits_for_a_slow_server_but_the_command_does_not(ops):
    (ops.folder / "slow").touch()
    calls = [Call("ops_look"), Call("ops_die")]
    slack = ops.start(calls, server=ops.own(trust_hints=True), rules=[], tools=["ops_look*"])
    slack.wait_for(button="Cancel")
    (ops.folder / "slow").unlink()
    said = slack.wait_for("Got: look shop").text
    assert "Unknown tool 'ops_die'" in said and said.count("ops_look_up") == 2


def test_a_child_gets_only_its_own_environment(ops, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-example")
    slack = ops.start(Call("ops_environment"), server=ops.own(env={"REGION": "eu"}))
    names = set(json.loads(slack.wait_for("Got:").text.partition("Got: ")[2].partition("]")[0] + "]"))
    assert {"REGION"} == names - {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}


def test_a_lost_connection_or_a_timeout_is_uncertain_and_the_server_comes_back(ops):
    slack = ops.start(Call("ops_die"), Call("ops_look"), Call("ops_hang"), rules=[{"tool": "*_die", "action": "allow"}])
    slack.click(slack.wait_for("was lost", button="It ran"), "It ran", user="UANA")
    slack.click(slack.wait_for("ops_look", button="Approve"), "Approve", user="UBEN")
    card = slack.wait_for("ops_hang", button="Approve")
    ops.config.agents[0].tool("ops_hang").timeout = 0.2
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("not finished after 0.2 s", button="It ran")
    assert ops.ledger[:2] == [["called", "die"], ["called", "look"]]


def test_an_approved_call_waits_for_a_server_that_is_down_after_a_restart(ops):
    slack = ops.start(Call("ops_look"), server=ops.own(env={"TOKEN": "hunter2-hunter2"}), rules=[])
    card, (server,) = slack.wait_for(button="Approve"), ops.config.servers
    (ops.folder / "broken").touch()
    slack.restart()
    slack.click(card, "Approve", user="UBEN")
    problem = slack.wait_until(lambda: server.problem)
    assert "Bad token" in problem and "hunter2" not in problem
    (ops.folder / "broken").unlink()
    slack.wait_for("Got: look shop")


def test_a_server_that_hangs_is_left_out_and_the_others_work(ops):
    mute = {"command": [sys.executable, "-S", "-c", "import sys; sys.stdin.read()"], "timeout": 0.2}
    slack = ops.start(Call("ops_look"), mcp={"mcpServers": {"ops": ops.own(), "mute": mute}})
    slack.wait_for("Got: look shop")
    assert "did not answer within 0.2 s" in ops.config.servers[1].problem


def test_a_child_that_ignores_the_end_of_its_input_ends_when_sayso_is_killed(tmp_path):
    watchdog = Path(background.__file__).with_name("mcp") / "watchdog.py"
    child = [sys.executable, "-S", "-c", "import time; print(flush=True); time.sleep(100)"]
    with subprocess.Popen(
        [sys.executable, "-IS", watchdog, "", *child], stdin=-1, stdout=-1, start_new_session=True
    ) as it:
        it.stdout.readline()
        it.stdin.close()  # All that a child sees of its parent's death.
        assert it.wait(HUNG) and it.stdout.read() == b""


def test_questions_asked_at_once_are_never_put_to_the_wrong_call():
    async def race():
        open_calls, ends = OpenCalls(), [asyncio.Event(), asyncio.Event()]
        calls = [open_calls.begin(end.wait()) for end in ends]
        params = [types.ElicitRequestFormParams(message=text, requested_schema={}) for text in "ab"]
        asking = [asyncio.create_task(open_calls.on_question(None, each)) for each in params]
        assert (await asking[1]).action == "cancel" and not any(call.parked for call in calls)
        ends[1].set()
        assert (await calls[0].question).message == "a"
        calls[0].answer(types.ElicitResult(action="decline"))
        assert (await asking[0]).action == "decline"

    asyncio.run(race())


@contextmanager
def serve(app, port):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0.1))
    with socket.create_server(("127.0.0.1", port)) as listening:
        thread = threading.Thread(target=server.run, args=[[listening]], daemon=True)
        port = listening.getsockname()[1]
        thread.start()
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join()


class Where(BaseModel):
    region: str


def test_over_http_headers_are_sent_questions_reach_their_own_calls_and_a_lost_session_is_renewed(ops):
    stalled = []

    def listen(port):
        server = MCPServer("example", log_level="ERROR")

        @server.tool()
        async def deploy(app: str, ctx: Context) -> str:
            return f"{app} to {(await ctx.elicit(f'Where does {app} go?', Where)).data.region}"

        @server.tool()
        def who(ctx: Context) -> str:
            return ctx.request_context.request.headers["x-team"]

        @server.tool()
        async def stall() -> str:
            stalled.append(True)
            await asyncio.Event().wait()

        return serve(server.streamable_http_app(), port)

    with listen(0) as port:
        entry = {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Team": "sre"}, "legacy": True, "timeout": HUNG}
        calls, rules = [Call("ops_deploy", app=app) for app in "ab"], [{"tool": "ops_[ds]*", "action": "allow"}]
        slack = ops.start(calls, Call("ops_who"), Call("ops_stall"), server=entry, rules=rules)
        for app, region in (("b", "us"), ("a", "eu")):
            slack.click(slack.wait_for(f"does {app} go", button="Send"), "Send", user="UANA", values={"Region": region})
        card = slack.wait_for(button="Approve")
    with listen(port):
        slack.click(card, "Approve", user="UBEN")
        slack.wait_until(lambda: stalled)
    slack.click(slack.wait_for(button="It ran"), "It ran", user="UANA")
    assert slack.wait_for("Got:").text.split("Got: ")[1].split("\n")[:3] == ["a to eu", "b to us", "sre"]


def test_a_tool_takes_an_edit_and_its_secret_stays_out_of_the_servers_log(ops, monkeypatch):
    logged = []
    monkeypatch.setattr("bot.tools.mcp.connection.log", Mock(info=lambda _, line="", **__: logged.append(line)))
    (ops.folder / "talkative").touch()
    rules = [
        {"tool": "ops_environment", "action": "allow", "secret": ["app"]},
        {"tool": "ops_look", "action": "ask", "editable": ["app"]},
    ]
    slack = ops.start(Call("ops_environment", app="hush"), Call("ops_look"), rules=rules)
    slack.click(slack.wait_for(button="Edit"), "Edit", user="UBEN")
    slack.submit(slack.modal("UBEN"), user="UBEN", values={"app": "blog"})
    slack.click(slack.wait_for("edited", button="Approve"), "Approve", user="UBEN")
    slack.wait_for("look blog")
    slack.wait_until(lambda: "got blog" in logged)
    assert f"got {MASK}" in logged
