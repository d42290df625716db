"""What the model is told of a conversation, and what people are shown of its replies."""

from dataclasses import replace

import pytest

from bot import tool
from bot.config import ConfigError, load
from bot.config.checks.warnings import warnings
from bot.models import waiting
from bot.testing import Call
from storage.tables import runs
from tests.support.model_server import ModelServer, wire

CONFIG = "model: {name: m}\nagents: {support: {prompt: Help.}}\ndefault_approvers: [U012AB3CD]\n"


def test_an_answer_beside_a_call_is_the_text_if_nothing_is_added(bench):
    with ModelServer() as server:
        server.respond(wire("openai", "<think>Hm</think>It is 42.", [("a", "refund", '{"order": "A"}')]))
        server.respond(wire("openai", ""))
        run = bench.open(model=server.model()).run("support", "go")
    assert (run.status, run.text) == ("done", "It is 42.")


def test_words_beside_a_call_are_posted_in_one_message_with_the_last_reply(sayso):
    with ModelServer(["", "Logged."]) as server:
        server.respond(wire("openai", "It is 42.", [("a", "log", "{}")]))
        slack = sayso(model=server.model())
        slack.command("/agent go")
        assert "It is 42." in slack.wait_for("Logged.").text
    assert "Slack user UANA" in server.requests[0]["messages"][0]["content"]


def test_a_thread_that_outgrows_the_window_loses_its_oldest_exchanges_and_says_so_once(sayso):
    with ModelServer(lambda task, _: f"Read {task.split()[-1]}.", window=6000) as server:
        slack, root = sayso(model=server.model()), None
        for number in range(5):
            asked = slack.say(f"@Sayso {'x' * 2000} part{number}", thread=root)
            root = root or asked
            slack.wait_for(f"Read part{number}.")
    assert sum("grown too long" in message.text for message in slack.messages()) == 1
    assert "part0" not in str(server.requests[-1])
    assert all(body != refused for n, body in enumerate(server.requests) for refused in server.requests[:n])


def test_cancelling_breaks_off_the_request(sayso, monkeypatch):
    monkeypatch.setattr(waiting, "CHECK_SECONDS", 0.02)
    with ModelServer() as server:
        server.drip()
        slack = sayso(model=server.model())
        slack.command("/agent go")
        server.wait_for_requests(1)
        slack.click(slack.wait_for(button="Cancel"), "Cancel", user="UANA")
        assert server.hung_up.wait(20)


def test_the_model_is_told_the_local_date_on_which_the_run_began(bench):
    with ModelServer([Call("ask"), "Done."]) as server:
        runtime = bench.open(model=server.model())
        runtime._engine = replace(runtime._engine, timezone="America/New_York")
        run = runtime.run("support", "tomorrow at 9")
        bench.clock.advance(days=2)
        bench.open(model=server.model()).resume(run.id)
    first, second = (body["messages"][:2] for body in server.requests)
    assert "Monday, 2029-12-31, in the time zone America/New_York" in first[0]["content"]
    assert (first, first[1]["content"]) == (second, bench.read(runs.get, run.id).task)


def test_the_time_zone_is_checked_and_too_many_tools_are_warned_of(tmp_path):
    path = tmp_path / "sayso.yml"
    path.write_text(CONFIG + "timezone: Europe/Berln")
    with pytest.raises(ConfigError, match="Europe/Berlin"):
        load(path)
    path.write_text(CONFIG + "timezone: europe/berlin")
    config = load(path)
    assert config.timezone == "Europe/Berlin"

    def named(name):
        def nothing() -> None: ...

        nothing.__name__ = name
        return tool(nothing)

    crowded = replace(config.agents[0], tools=[named(f"t{n}") for n in range(140)])
    assert not any("at most 128" in each for each in warnings(config))
    assert any("has 141 tools" in each for each in warnings(replace(config, agents=(crowded,))))
