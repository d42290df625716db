"""Who decides: conditions, emails and user groups, quorums, all_of, and a card that goes to another channel."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from bot import Agent, Context, tool
from bot.testing import Call, ScriptedModel
from bot.tools import OutcomeUnknown
from tests.support.rules import ask, asks, audited, cards_in, refunding
from tests.support.sayso import closed, told


def test_a_rule_applies_only_to_its_agent_and_condition_and_one_that_fails_refuses_by_number(sayso, refund, ledger):
    agents = [Agent(name=name, model=refunding(), tools=[refund]) for name in ("support", "ops")]
    rules = [
        {"tool": "refund", "agent": "op*", "action": "deny"},
        {
            "tool": "refund",
            "when": "args.amount <= 50 && requester == 'UANA' && channel == 'CSUPPORT'",
            "action": "allow",
        },
        {"tool": "refund", "when": "args.amount < 900 || args.missing", "action": "ask"},
    ]
    slack = sayso(agents=agents, rules=rules)
    for task in ("ops 10", "50", "900"):
        slack.command(f"/agent {task}")
    ask(slack, 51)
    ask(slack, 49, user="UDEE")
    for result in ("rule 1 does not allow refund", "refunded 50", "the when of rule 3 could not be evaluated"):
        slack.wait_for(result)
    assert ledger == [50]


def test_emails_and_user_groups_are_read_at_the_click_and_admit_no_guest(sayso, refund, ledger, database_url):
    rules = asks(approvers=["Dee@example.com", "gus@example.com", "@oncall"], quorum=2)
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    slack.add_user("UTEMP", guest=True, channels=())
    slack.add_group("SONCALL", "oncall", ["UCHO", "UTEMP"])
    card = ask(slack, 20)
    assert "2 approvals from <@UDEE> and <@UCHO>," in card.text
    slack.wait_for(button="Approve", channel="UCHO")
    for user in ("UGUEST", "UTEMP", "UBEN"):
        slack.click(card, "Approve", user=user)
        slack.wait_for("You may not answer this", user=user)

    slack.add_group("SONCALL", "oncall", ["UBEN"])
    slack.advance(timedelta(minutes=1))
    outage = slack.fail("usergroups.list", times=None)
    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "Please try again")
    outage.clear()
    slack.click(card, "Approve", user="UCHO")
    slack.wait_for("You may not answer this", channel="UCHO")
    for user in ("UBEN", "UDEE"):
        slack.click(card, "Approve", user=user)
    closed(slack, card, "Approved by <@UBEN> and <@UDEE>")
    slack.wait_for("Result: refunded 20")
    assert (ledger, cards_in(slack, "UTEMP")) == ([20], [])
    refused = [(event["by"], event["why"]) for event in audited(database_url, "request.refused")]
    assert refused[2:] == [("UBEN", "not_allowed"), ("UBEN", "identity_unknown"), ("UCHO", "not_allowed")]


def test_a_long_list_of_approvers_sends_no_copy_to_a_guest_and_keeps_none_from_the_escalation(sayso, refund):
    rules = asks(approvers=["@all"], escalate={"after": "1h", "to": ["UCHO"]})
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    people = [f"U{number:02}" for number in range(21)]
    for user in people:
        slack.add_user(user, guest=user != "U19", channels=())
    slack.add_group("SALL", "all", people)
    ask(slack, 20)
    slack.wait_for(button="Approve", channel="U19")
    slack.advance(timedelta(hours=1))
    slack.wait_for(button="Approve", channel="UCHO")
    assert [user for user in people if cards_in(slack, user)] == ["U19"]


@pytest.mark.both_databases
def test_a_quorum_takes_distinct_people_acknowledges_each_vote_and_ends_at_one_decline(sayso, refund, ledger):
    slack = sayso(model=refunding(), tools=[refund], rules=asks(approvers=["UBEN", "UDEE", "UCHO"], quorum=2))
    first, second = ask(slack, 1), ask(slack, 2)
    slack.click(first, "Approve", user="UBEN")
    assert "<@UBEN> approved" in slack.wait_for("1 of 2", thread=first).text
    slack.click(first, "Approve", user="UBEN")
    told(slack, "UBEN", "one person counts once")
    slack.click(first, "Decline", user="UDEE", reply="not this one")
    slack.wait_for("Declined by UDEE. Reason: not this one")

    with ThreadPoolExecutor(4) as pool:
        acks = pool.map(lambda user: slack.click(second, "Approve", user=user), ["UBEN", "UBEN", "UDEE", "UCHO"])
        assert all(ack.ok for ack in acks)
    slack.wait_for("Result: refunded 2")
    assert len({each.text.split()[0] for each in slack.messages(thread=second) if " of 2." in each.text}) == 2
    assert ledger == [2]


def test_a_quorum_that_cannot_be_reached_is_reported_at_once(sayso, refund, ledger):
    short = {
        1: {"approvers": ["UANA", "UBEN"], "quorum": 2},
        2: {"approvers": ["ben@example.com", "@finance"], "quorum": 2},
        3: {"all_of": [["UBEN"], ["@finance"]]},
        4: {"approvers": ["@no-such-group", "nobody@example.com"]},
        5: {"approvers": ["UBEN", "anyone"], "quorum": 2},
    }
    rules = [rule for amount, keys in short.items() for rule in asks(when=f"args.amount == {amount}", **keys)]
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    slack.add_group("SFIN", "finance", ["UBEN", "UGUEST"])
    for amount in short:
        slack.command(f"/agent {amount}", channel="UANA" if amount == 5 else "CSUPPORT")
    for amount in range(1, 5):
        slack.wait_for(f"Run refund?\nNobody could approve this: rule {amount} needs more people")
    slack.wait_for("Run refund?\nToo few who could approve this can see its card")
    assert ledger == []


def test_running_an_uncertain_call_again_takes_the_same_quorum(sayso):
    attempts = []

    @tool
    def refund(amount: int, ctx: Context) -> str:
        """Refund an order."""
        attempts.append(ctx.approvers)
        if len(attempts) == 1:
            raise OutcomeUnknown("the connection dropped")
        return "refunded"

    slack = sayso(model=refunding(), tools=[refund], rules=asks(approvers=["UBEN", "UDEE"], quorum=2))
    card = ask(slack, 20)
    for user in ("UBEN", "UDEE"):
        slack.click(card, "Approve", user=user)
    card = slack.wait_for("Running it again needs 2 approvals", button="Run again")
    for user in ("UANA", "UDEE", "UDEE"):
        slack.click(card, "Run again", user=user)
    told(slack, "UDEE", "one person counts once")
    assert len(attempts) == 1
    slack.click(card, "Run again", user="UBEN")
    slack.wait_for("Result: refunded")
    assert attempts == [("UBEN", "UDEE")] * 2


def test_all_of_takes_one_from_each_group_and_someone_in_both_counts_once_in_either_order(sayso, refund, ledger):
    groups = {"finance": ["UBEN", "UCHO", "UDEE"], "security": ["UDEE"]}
    slack = sayso(model=refunding(), tools=[refund], rules=asks(all_of=[["@finance"], ["@security"]]), groups=groups)
    card = ask(slack, 1)
    for user in ("UDEE", "UDEE"):
        slack.click(card, "Approve", user=user)
    told(slack, "UDEE", "one person counts once")
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: refunded 1")

    card = ask(slack, 2)
    for user in ("UCHO", "UBEN"):
        slack.click(card, "Approve", user=user)
    told(slack, "UBEN", "Your group has approved this already")
    slack.click(card, "Approve", user="UDEE")
    closed(slack, card, "Approved by <@UCHO> and <@UDEE>")
    slack.wait_for("Result: refunded 2")
    assert ledger == [1, 2]


@pytest.mark.parametrize("channel", ["CMONEY", "#money"])
def test_a_card_in_another_channel_links_both_ways_and_the_result_lands_in_the_thread(sayso, refund, channel):
    slack = sayso(model=refunding(), tools=[refund], rules=asks(channel=channel, approvers=["UCHO", "UDEE"], quorum=2))
    slack.add_channel("CMONEY", "money", members=["UBOT", "UBEN", "UCHO"])
    slack.command("/agent 20")
    card = slack.wait_for("the run's thread", button="Approve", channel="CMONEY")
    pointer = slack.wait_for("The card is in", channel="CSUPPORT")
    assert pointer.buttons == ["Decline"]
    assert any(f"/CMONEY/p{card.ts.replace('.', '')}" in link for link in pointer.links)
    assert any(f"/CSUPPORT/p{pointer.thread_ts.replace('.', '')}" in link for link in card.links)

    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "You may not answer this")
    slack.click(card, "Approve", user="UCHO")
    for place in (card, pointer):
        slack.wait_for("1 of 2", thread=place)
    copy = slack.wait_for(button="Approve", channel="UDEE")
    slack.click(copy, "Approve", user="UDEE")
    slack.wait_for("Result: refunded 20", thread=pointer)
    for each in (card, pointer, copy):
        closed(slack, each, "Approved by <@UCHO> and <@UDEE>")
    assert cards_in(slack, "UCHO") == []


def test_a_channel_that_the_bot_cannot_post_in_leaves_no_run_waiting_unseen(sayso, refund, ledger):
    rules = asks(when="args.amount == 1", channel="CPRIVATE") + asks(channel="CPRIVATE", approvers=["anyone"])
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    slack.command("/agent 1")
    slack.wait_for("I cannot post in <#CPRIVATE>", channel="CSUPPORT")
    slack.click(slack.wait_for(button="Approve", channel="UBEN"), "Approve", user="UBEN")
    slack.wait_for("Result: refunded 1", channel="CSUPPORT")
    slack.command("/agent 2")
    assert "Invite me to the rule's channel" in slack.wait_for("Result: declined", channel="CSUPPORT").text
    assert ledger == [1]


@pytest.mark.both_databases
def test_a_declined_call_repeated_for_ever_gets_one_card_the_first_reason_and_the_runs_limit(sayso):
    heard = []

    @tool
    def deploy(version: str) -> str:
        """Deploy a version."""
        pytest.fail("It ran")

    def script(task, results):
        heard[:] = results
        return Call("deploy", version="v3" if len(results) == 3 else "v2")

    slack = sayso(model=ScriptedModel(script), tools=[deploy], max_turns=6)
    slack.command("/agent ship it")
    slack.click(slack.wait_for("v2", button="Approve"), "Decline", user="UBEN", reply="not on a Friday")
    slack.click(slack.wait_for("v3", button="Approve"), "Decline", user="UBEN", reply="nor that")
    slack.wait_for("The run stopped early: it reached its limit of model turns")
    assert ["Reason: not on a Friday" in result for result in heard] == [True, True, True, False, True]
    assert len([each for each in slack.messages("CSUPPORT") if "\nversion: " in each.text]) == 2
