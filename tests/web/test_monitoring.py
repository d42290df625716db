"""Probes, metrics and the log."""

import json
import logging
import warnings

import pytest

from bot import tool
from bot.telemetry import logs
from bot.testing import Call
from tests.support.sayso import config
from tests.support.served import Refunds, get, open_cards, scrape, serving, workspace


@pytest.mark.both_databases
def test_metrics_follow_a_run_and_are_not_on_the_public_port(database_url):
    refunds = Refunds(held=True)
    app = config([Call("refund", amount=1), Call("refund", amount=2)], "Finished", tools=refunds.tools)
    with workspace() as slack, serving(slack, database_url, app, concurrency=1) as server:
        assert [get(server.url + path).status_code for path in ("/healthz", "/readyz", "/metrics")] == [200, 200, 404]
        before = scrape(server)
        slack.fail("chat.postMessage", error="invalid_blocks")
        with slack.hold("chat.postMessage") as held:
            slack.command("/agent go")
            slack.wait_until(lambda: held.hits)
            assert scrape(server)["sayso_unsent_messages"] >= 1
        cards = open_cards(slack, 2)
        assert (before["sayso_open_requests"], scrape(server)["sayso_open_requests"]) == (0, 2)

        for card in cards:
            slack.click(card, "Approve", user="UBEN")
        slack.wait_until(lambda: refunds.paid)
        assert scrape(server)["sayso_queue_lag_seconds call"] > 0  # The second call has no room.
        assert len(refunds.paid) == 1
        refunds.release.set()
        slack.wait_for("Finished")
        slack.wait_until(lambda: scrape(server)["sayso_unsent_messages"] == 0)
        after = scrape(server)

    rise = {name: value - before.get(name, 0) for name, value in after.items()}
    assert after["sayso_open_requests"] == after["sayso_queue_lag_seconds call"] == 0
    assert rise["sayso_time_to_answer_seconds_count answered"] == rise["sayso_calls_total succeeded"] == 2
    assert rise["sayso_time_to_answer_seconds_sum answered"] > 0
    assert rise["sayso_delivery_failures_total invalid_blocks"] == 1
    assert rise["sayso_tokens_total support input"] > rise["sayso_tokens_total support output"] > 0


@pytest.fixture
def json_log(capsys, monkeypatch):
    """Starts the log of `sayso serve`, and gives a function that reads it."""
    root = logging.getLogger()
    level = root.level

    def start():
        monkeypatch.setattr(root, "handlers", [])
        logs.configure()
        return lambda: capsys.readouterr().err

    yield start
    logging.captureWarnings(False)
    root.setLevel(level)


def test_the_log_is_json_with_the_ids_of_the_run_and_the_request_and_nobodys_words(sayso, json_log):
    @tool
    def deploy(what: str) -> str:
        """Deploy."""
        logging.getLogger("deployer").warning("disk is low")
        logging.getLogger("httpx").info("GET /?key=hush")
        warnings.warn("this API is going away", stacklevel=1)
        return "hush result"

    slack = sayso(Call("deploy", what="hush argument"), "hush text", tools=[deploy])
    read = json_log()
    slack.command("/agent hush task")
    card = slack.wait_for(button="Approve")
    slack.click(card, "Approve", user="UBEN", reply="hush reply")
    slack.wait_for("hush text")
    slack.restart()

    text = read()
    lines = {line["event"]: line for line in map(json.loads, text.splitlines())}
    run, key = lines["run.started"]["run"], card.blocks[-1]["elements"][0]["value"]
    assert f"run {run}" in slack.messages()[0].text
    assert lines["request.answered"].items() >= {"run": run, "request": key, "by": "UBEN", "level": "info"}.items()
    assert lines["disk is low"].items() >= {"run": run, "logger": "deployer", "level": "warning"}.items()
    assert any("going away" in event for event in lines)
    for secret in ("hush", slack.environment()["SLACK_BOT_TOKEN"], slack.environment()["SLACK_SIGNING_SECRET"]):
        assert secret not in text
