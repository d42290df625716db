"""Budgets, the clock and `users`, through the sandbox."""

import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from bot import Agent, Context, Request, Runtime, ToolResult, tool
from bot.testing import Call, ScriptedModel
from bot.tools import OutcomeUnknown
from storage.db.database import Database
from storage.tables import budgets
from tests.support.rules import ask, card_for, refunding
from tests.support.sayso import config
from tests.support.served import Refunds


def budgeted(action, most, **keys):
    budget = {"sum": "args.amount", "max": most, "per": "requester", "over": "24h"}
    return {"id": "daily", "tool": "refund", "action": action, "budget": budget, **keys}


def outcome(slack, amount, **who):
    """The last words of a new run that needs no card."""
    before = len(results(slack))
    slack.command(f"/agent {amount}", **who)
    return slack.wait_until(lambda: results(slack)[before:])[0]


def results(slack):
    return [each.text for each in slack.messages("CSUPPORT") if each.text.startswith("Result: ")]


@pytest.mark.both_databases
def test_of_twelve_refunds_at_once_one_runs_unasked(sayso):
    refunds = Refunds()
    slack = sayso([Call("refund", amount=199)] * 4, "Done.", tools=refunds.tools, rules=[budgeted("allow", 200)])
    for _ in range(3):
        slack.command("/agent refund")

    def cards():
        return [each for each in slack.messages("CSUPPORT") if "Approve" in each.buttons]

    slack.wait_until(lambda: len(cards()) == 11 and refunds.paid)
    assert refunds.paid == [199]
    assert all("the budget daily: 199 of 200 used in the last 1 day" in card.text for card in cards())


def test_a_share_is_held_while_its_card_is_open_and_ages_only_from_the_start(sayso):
    refunds = Refunds()
    slack = sayso(model=refunding(), tools=refunds.tools, rules=[budgeted("ask", 100, expires="3d")])
    declined = ask(slack, 70)
    assert "70 of 100 used" in outcome(slack, 31)
    ask(slack, 99, user="UCHO")  # Each requester has a total.
    slack.click(declined, "Decline", user="UBEN")
    slack.wait_for("Declined by UBEN")

    card = ask(slack, 100)
    slack.advance(timedelta(hours=30))
    assert "100 of 100 used" in outcome(slack, 1)
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: paid 100")
    slack.advance(timedelta(hours=23))
    assert "100 of 100 used" in outcome(slack, 2)
    slack.advance(timedelta(hours=1))
    ask(slack, 98)
    assert refunds.paid == [100]


def test_an_edit_counts_at_its_new_value_and_a_preview_made_again_counts_nothing(sayso):
    @tool(preview=lambda amount: f"{amount} back")
    def refund(amount: int) -> str:
        return f"paid {amount}"

    slack = sayso(model=refunding(), tools=[refund], rules=[budgeted("ask", 100, editable="amount")])
    slack.click(ask(slack, 60), "Edit", user="UBEN")
    modal = slack.modal("UBEN")
    assert "0 of 100 used" in slack.submit(modal, user="UBEN", values={"amount": "101"}).errors["amount"]
    assert not slack.submit(modal, user="UBEN", values={"amount": "90"}).errors
    slack.click(card_for(slack, 90), "Approve", user="UBEN")
    slack.wait_for("Result: paid 90")
    assert "90 of 100 used" in outcome(slack, 11)


def test_run_again_takes_another_share(sayso):
    started = []

    @tool
    def refund(amount: int) -> str:
        started.append(amount)
        raise OutcomeUnknown("the line dropped")

    slack = sayso(model=refunding(), tools=[refund], rules=[budgeted("allow", 100)])
    slack.command("/agent 40")
    for attempts in (1, 2):
        slack.wait_until(lambda attempts=attempts: len(started) == attempts)
        card = slack.wait_until(
            lambda attempts=attempts: [each for each in slack.messages("CSUPPORT") if "unknown" in each.text.lower()][
                attempts - 1 :
            ]
        )[0]
        slack.click(card, "Run again", user="UANA")
    slack.wait_for("80 of 100 used", button="Approve")
    assert started == [40, 40]


@pytest.mark.parametrize("hours", [23, 25])
def test_a_tool_that_asks_before_it_pays_counts_from_when_it_is_resumed(sayso, hours):
    @tool
    def refund(amount: int, ctx: Context):
        return f"paid {amount}" if ctx.answer else ToolResult.pending(Request(id="r", kind="approval", prompt="Sure?"))

    slack = sayso(model=refunding(), tools=[refund], rules=[budgeted("allow", 100, expires="3d")])
    slack.command("/agent 100")
    question = slack.wait_for("Sure?", button="Approve", channel="CSUPPORT")
    slack.advance(timedelta(hours=hours))
    slack.click(question, "Approve", user="UBEN")
    slack.wait_for("Result: paid 100")
    slack.advance(timedelta(hours=2))
    slack.command("/agent 99")
    slack.wait_for("100 of 100 used", button="Approve")


def test_a_tool_that_was_about_to_ask_when_its_run_was_cancelled_keeps_its_share(sayso):
    started, cancelled = threading.Event(), threading.Event()

    @tool
    def refund(amount: int):
        started.set()
        cancelled.wait(10)
        return ToolResult.pending(Request(id="r", kind="input", prompt="Anything else?"))

    slack = sayso(model=refunding(), tools=[refund], rules=[budgeted("ask", 100)])
    slack.click(ask(slack, 100), "Approve", user="UBEN")
    assert started.wait(10)
    slack.click(slack.wait_for(button="Cancel"), "Cancel", user="UANA")
    cancelled.set()
    slack.wait_for("Anything else?")
    assert "100 of 100 used" in outcome(slack, 1)


def test_a_started_call_whose_amount_a_new_policy_raises_takes_the_difference(database_url):
    with closing(Database(database_url)) as database, database.transaction() as tx:
        for amount, total in ((10, 10), (90, 90), (20, 90)):
            budgets.reserve(tx, "T", "call", {"daily": (Decimal(amount), timedelta(hours=1))})
            budgets.start(tx, "call")
            assert budgets.used(tx, "T", "daily", apart_from="another") == total


def test_a_deny_by_the_clock_holds_behind_a_budget_that_is_spent_by_then(sayso):
    late = f'now > timestamp("{(datetime.now(UTC) + timedelta(hours=1)).isoformat()}")'
    refunds = Refunds()
    rules = [budgeted("allow", 100, when=late), {"tool": "refund", "when": late, "action": "deny"}]
    slack = sayso(model=refunding(), tools=refunds.tools, rules=rules)
    card = ask(slack, 50)
    slack.advance(timedelta(hours=2))
    assert "paid 100" in outcome(slack, 100)
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: Not run: rule 2 does not allow refund")
    assert refunds.paid == [100]


def test_a_call_that_a_freeze_refuses_after_its_approval_gives_its_share_back(sayso):
    slack = sayso(model=refunding(), tools=Refunds().tools, rules=[budgeted("ask", 100)])
    card = ask(slack, 100)
    slack.command("/agent freeze", user="UDEE")
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: Not run")
    slack.command("/agent unfreeze", user="UDEE")
    assert "used" not in ask(slack, 99).text


def test_an_outside_agents_calls_fill_a_budget_too(api):
    served = api(rules=[{"id": "two", "tool": "rm", "action": "allow", "budget": {"max": 2, "over": "1h"}}])
    states = [served.post("/v1/calls", {"tool": "rm", "args": {"n": n}}).json()["state"] for n in range(3)]
    assert states == ["answered", "answered", "open"]
    served.slack.wait_for("2 of 2 calls used", button="Approve")


def test_a_program_keeps_its_budget_from_one_runtime_to_the_next(database_url):
    refunds, statuses = Refunds(), []
    agent = Agent(name="support", model=ScriptedModel([Call("refund", amount=60), "Done."]), tools=refunds.tools)
    for _ in range(2):
        with Runtime([agent], database_url, rules=[budgeted("allow", 100)]) as runtime:
            statuses.append(runtime.run("support", "go").status)
    assert (statuses, refunds.paid) == (["done", "pending"], [60])


def test_a_deny_by_the_clock_holds_when_the_tool_starts_but_an_ask_is_judged_by_when_the_call_was_made(sayso):
    def after(hours):
        return f'now > timestamp("{(datetime.now(UTC) + timedelta(hours=hours)).isoformat()}")'

    refunds = Refunds()
    rules = [
        {"tool": "refund", "when": after(3), "action": "deny", "message": "The desk is closed."},
        {"tool": "refund", "when": after(1), "action": "ask", "approvers": "UCHO"},
    ]
    slack = sayso(model=refunding(), tools=refunds.tools, rules=rules)
    early, late = ask(slack, 1), ask(slack, 2)
    slack.advance(timedelta(hours=2))
    slack.click(early, "Approve", user="UBEN")
    slack.wait_for("Result: paid 1")
    slack.advance(timedelta(hours=2))
    slack.click(late, "Approve", user="UBEN")
    slack.wait_for("Result: Not run: rule 1 does not allow refund. The desk is closed.")
    assert refunds.paid == [1]


def test_users_are_looked_up_in_slack_for_people_and_for_keys(api):
    refunds = Refunds()
    rules = [{"tool": "refund", "users": "@leads", "action": "allow"}, {"tool": "refund", "action": "deny"}]
    served = api(model=refunding(), tools=refunds.tools)
    slack = served.slack
    slack.add_group("SLEADS", "leads", ["UCHO"])
    slack.restart(config(model=refunding(), tools=refunds.tools, rules=rules))
    assert "paid 1" in outcome(slack, 1, user="UCHO")
    assert "Not run" in outcome(slack, 2, user="UANA")
    keys = [served.key, served.new_key("chos", owner="UCHO")]
    states = [served.post("/v1/calls", {"tool": "refund", "args": {}}, key=key).json()["state"] for key in keys]
    assert states == ["declined", "answered"]
