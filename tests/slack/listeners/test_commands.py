import re
from dataclasses import replace
from datetime import timedelta

import pytest

from bot import Agent
from bot.limits import Limits
from bot.testing import ScriptedModel
from tests.support.sayso import config


def echo(name, **fields):
    return Agent(name=name, model=ScriptedModel(lambda task, results: f"{name} got `{task}`"), **fields)


def test_a_run_is_one_channel_message_with_the_result_in_its_thread(sayso):
    slack = sayso("All **done**.")
    ack = slack.command("/agent count the orders")
    assert (ack.ok, ack.text) == (True, "")
    result, status = slack.wait_for("All done."), slack.wait_for("Done · run")
    assert slack.messages() == [status, result]
    assert (status.channel, status.thread_ts, status.buttons, result.thread_ts) == ("CSUPPORT", None, [], status.ts)
    assert "<@UANA> asked support\ncount the orders" in status.text


def test_the_first_word_picks_the_agent_and_the_task_arrives_as_typed(sayso):
    slack = sayso(agents=[echo("support"), echo("ops")])
    slack.command("/agent Ops: is a < b && c at https://example.com/?x=1&y=2")
    slack.command("/renamed opsy <!channel> @here")
    slack.wait_for("ops got is a < b && c at https://example.com/?x=1&y=2")
    slack.wait_for("support got opsy <!channel> @here")


def test_help_lists_the_agents_privately_and_starts_nothing(sayso):
    slack = sayso(agents=[echo("support", description="Refunds & <!channel>"), echo("ops")])
    for typed in ("/agent", "/agent help"):
        text = slack.command(typed).text
        assert "support (the default): Refunds & <!channel>" in text
        assert "• ops" in text
    assert "What should ops do?" in slack.command("/agent ops").text
    assert [message.only_for for message in slack.messages()] == ["UANA"] * 3


def test_help_fits_one_message_with_many_agents(sayso):
    slack = sayso(agents=[echo(f"agent{n}", description="word " * 100) for n in range(80)])
    ack = slack.command("/agent help")
    assert ack.ok
    assert "agent79" in ack.text


def test_guests_bots_outsiders_and_deactivated_people_cannot_start_a_run(sayso):
    slack = sayso()
    slack.add_user("UGONE", deleted=True)
    refused = ["UGUEST", "UROBOT", "UOUTSIDE", "UGONE"]
    for user in refused:
        assert "You may not start support" in slack.command("/agent go", user=user).text
    slack.command("/agent go", user="UBEN")
    slack.wait_for("Done.")
    assert [message.only_for for message in slack.messages()] == [*refused, None, None]


def test_users_narrows_who_may_start_an_agent_and_admits_anybody_named_by_id(sayso):
    slack = sayso(users=["@desk", "UOUTSIDE"], groups={"desk": ["UGUEST"]})
    assert "You may not start" in slack.command("/agent go", user="UANA").text
    for user in ("UGUEST", "UOUTSIDE"):
        slack.command("/agent go", user=user)
        slack.wait_for("Done.", thread=slack.wait_for(f"<@{user}> asked"))


@pytest.mark.parametrize("fault", [{"status": 500}, {"drop": "before"}, {"error": "missing_scope"}])
def test_nothing_starts_while_slack_cannot_say_who_is_asking(sayso, fault):
    slack = sayso()
    slack.fail("users.info", **fault)
    assert "Please try again" in slack.command("/agent first").text
    slack.command("/agent second")
    slack.wait_for("Done.")
    assert not any("first" in message.text for message in slack.messages())


def ids_in(ack):
    return re.findall(r"· run (\w{16})", ack.text)


@pytest.mark.both_databases
def test_status_counts_and_pages_and_a_run_can_be_named_by_the_start_of_its_id(shop, monkeypatch):
    ids = ["4c23af7f00000001", "4c23bb0000000002", "1042104200000003", *(f"ee{n:014}" for n in range(14))]
    monkeypatch.setattr("bot.runs.start.new_key", iter([*ids, "dd00000000000000"]).__next__)
    slack = shop()
    for number in range(17):
        slack.advance(timedelta(seconds=10))
        slack.command(f"/agent task {number}")
    pages = [slack.command(f"/agent status{more}") for more in ("", " page 2", " page 3")]
    assert "8 of 17" in pages[0].text and "/agent status page 2" in pages[0].text
    assert [each for page in pages for each in ids_in(page)] == ids[::-1]
    assert "8 of 17" in slack.command("/agent cancel").text

    assert ids_in(slack.command("/agent status 4c23af7f")) == ids[:1]
    assert ids_in(slack.command("/agent status 4c23af7f", user="UDEE")) == ids[:1]
    for typed, user, reply in (
        ("status 4c23af7f", "UBEN", "Only its requester"),
        ("cancel 4c23af7f", "UBEN", "Only <@UANA>"),
        ("cancel all", "UBEN", "no run to cancel"),
        ("cancel 4c23", "UANA", "Several runs"),
        ("cancel 4c23af70", "UANA", "There is no run 4c23af70"),
        ("cancel `4C23AF7F`", "UANA", f"Cancelled run {ids[0]}"),
        ("cancel 10421042", "UANA", f"Cancelled run {ids[2]}"),
        ("cancel all", "UANA", "Cancelled 15 runs."),
        ("cancel", "UANA", "no run to cancel"),
    ):
        assert reply in slack.command(f"/agent {typed}", user=user).text
    slack.command("/agent cancel 1042")
    assert slack.command("/agent status").text.startswith("Your runs\ncancel 1042\n")


def test_a_clock_that_steps_back_does_not_prolong_the_limit_on_runs(sayso):
    slack = sayso()
    slack.restart(replace(config(), limits=Limits(runs_per_person=1)))
    assert ["too many runs" in slack.command("/agent go").text for _ in range(2)] == [False, True]
    slack.advance(timedelta(hours=-1))
    assert slack.command("/agent go").text == ""
