"""A server is killed with SIGKILL at the worst moments, and another takes over its database."""

import signal

import httpx
import pytest

from bot.testing import Call
from tests.support.processes import Deployment

pytestmark = pytest.mark.both_databases

REFUND = [Call("refund", amount=50), "Finished: {results}"]


def test_each_call_of_a_turn_runs_once_when_a_kill_comes_between_its_approvals(tmp_path, database_url):
    script = [[Call("create", name="alpha"), Call("create", name="beta"), Call("email")], "Finished: {results}"]
    with Deployment(tmp_path, database_url, script) as sayso:
        slack = sayso.slack
        sayso.start()
        slack.command("/agent set up")
        first, second = (slack.wait_for(name, button="Approve") for name in ("alpha", "beta"))
        slack.wait_until(lambda: sayso.ledger == ["email"])
        slack.click(first, "Approve", user="UBEN")
        slack.wait_for("create ran")
        sayso.wait_until_idle()

        sayso.restart()
        slack.click(first, "Approve", user="UBEN")
        slack.click(second, "Approve", user="UBEN")

        assert slack.wait_for("Finished").text == "Finished: did create alpha\ndid create beta\ndid email"
        assert sayso.ledger == ["email", "create alpha", "create beta"]
        assert len(sayso.model.requests) == 2


@pytest.mark.parametrize(("button", "ledger"), [("It ran", ["refund 50"]), ("Run again", ["refund 50"] * 2)])
def test_a_person_decides_about_a_tool_that_was_killed_after_its_effect(tmp_path, database_url, button, ledger):
    with Deployment(tmp_path, database_url, REFUND) as sayso:
        slack = sayso.slack
        server = sayso.start()
        slack.command("/agent refund")
        approval = slack.wait_for(button="Approve")
        with sayso.holding_tools():
            slack.click(approval, "Approve", user="UBEN")
            slack.wait_until(lambda: sayso.ledger)
            assert server.kill() == -signal.SIGKILL

        sayso.start()
        card = slack.wait_for("Outcome unknown", thread=approval, timeout=60)
        assert card.buttons == ["Details", "It ran", "Run again", "Decline"]
        slack.click(card, button, user="UANA")  # the requester is no approver
        slack.wait_until(lambda: [message for message in slack.messages() if message.only_for == "UANA"])
        assert (sayso.ledger, len(sayso.model.requests)) == (["refund 50"], 1)

        slack.click(card, button, user="UBEN")
        result = slack.wait_for("Finished", thread=approval)
        assert sayso.ledger == ledger
        assert ("did refund 50" if button == "Run again" else "unknown") in result.text


@pytest.mark.parametrize("transport", ["http", "socket"])
def test_cards_posted_before_a_kill_finish_their_run_in_the_same_thread(tmp_path, database_url, transport):
    script = [[Call("refund", amount=50), Call("ask")], "Finished: {results}"]
    with Deployment(tmp_path, database_url, script, transport=transport) as sayso:
        slack = sayso.slack
        sayso.start()
        slack.command("/agent refund")
        approval, question = slack.wait_for(button="Approve"), slack.wait_for(button="Send")
        sayso.wait_until_idle()

        sayso.restart()
        assert slack.click(approval, "Approve", user="UBEN").ok
        assert slack.click(question, "Send", user="UANA", reply="42").ok

        result = slack.wait_for("Finished")
        slack.wait_for("Done")
        slack.wait_until(lambda: not any(message.buttons for message in slack.messages()))
        assert [message.ts for message in slack.messages()] == [
            approval.thread_ts,
            *sorted([approval.ts, question.ts]),
            result.ts,
        ]
        assert result.thread_ts == approval.thread_ts
        assert sorted(sayso.ledger) == ['answer r1 {"output": "42"}', "refund 50"]
        assert len(sayso.model.requests) == 2


def test_a_kill_while_the_model_thinks_asks_it_again_and_repeats_no_tool(tmp_path, database_url):
    with Deployment(tmp_path, database_url, REFUND) as sayso:
        slack = sayso.slack
        server = sayso.start()
        slack.command("/agent refund")
        card = slack.wait_for(button="Approve")
        thinking = sayso.model.hold()
        slack.click(card, "Approve", user="UBEN")
        sayso.model.wait_for_requests(2)
        server.kill()
        thinking.set()

        sayso.start()
        slack.wait_for("Finished: did refund 50", thread=card, timeout=60)
        assert sayso.ledger == ["refund 50"]
        _, lost, repeated = sayso.model.requests
        assert repeated == lost


def test_sigterm_lets_a_running_tool_finish_so_that_nobody_is_asked_about_it(tmp_path, database_url):
    with Deployment(tmp_path, database_url, REFUND) as sayso:
        slack = sayso.slack
        server = sayso.start()
        slack.command("/agent refund")
        with sayso.holding_tools():
            slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
            slack.wait_until(lambda: sayso.ledger)
            server.send(signal.SIGTERM)
            slack.wait_until(lambda: httpx.get(f"{server.url}/readyz", trust_env=False).status_code == 503)
            assert server.running
        assert server.wait() == 0

        sayso.start()
        slack.wait_for("Finished: did refund 50")
        assert sayso.ledger == ["refund 50"]


def test_a_second_server_on_one_sqlite_file_is_refused_and_the_first_carries_on(tmp_path):
    with Deployment(tmp_path, f"sqlite:///{tmp_path / 'only.db'}", REFUND) as sayso:
        sayso.start()
        sayso.slack.command("/agent refund")
        card = sayso.slack.wait_for(button="Approve")

        second = sayso.spawn()
        assert second.wait() == 1
        assert "Another `sayso serve` is using" in second.output
        assert "PostgreSQL" in second.output

        sayso.slack.click(card, "Approve", user="UBEN")
        sayso.slack.wait_for("Finished: did refund 50")
