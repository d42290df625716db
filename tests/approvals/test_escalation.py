"""The steps of `escalate`, through the sandbox."""

from datetime import timedelta

import pytest

from bot import Context, tool
from bot.runs.helper_call import call_helper
from tests.support.rules import ask, asks, audited, card_for, refunding
from tests.support.sayso import closed, hurry, told

PAGE = {"tool": "page", "args": {"text": "{tool} of {args.amount}, {args.note}", "key": "routing-key"}}


@pytest.fixture
def pages():
    return []


@pytest.fixture
def start(sayso, pages):
    @tool(idempotent=True)
    def page(text: str, key: str, ctx: Context):
        pages.append((text, ctx.idempotency_key))
        if "13" in text:
            raise RuntimeError("the pager is <!here> down")
        return "paged"

    @tool
    def refund(amount: int, note: str = "none"):
        return f"refunded {amount}"

    return lambda *above, **rule: sayso(model=refunding(), tools=[page, refund], rules=[*above, *asks(**rule)])


@pytest.mark.both_databases
def test_each_step_comes_in_its_time_and_a_page_is_sent_once_even_if_it_fails(start, pages, database_url):
    steps = [{"after": "5m", "call": PAGE}, {"after": "10m", "to": "UCHO"}, {"after": "20m", "to": "UDEE"}]
    slack = start(escalate=steps, secret=["note"])
    card, failing, answered = ask(slack, 20, "hunter22"), ask(slack, 13), ask(slack, 7)
    slack.click(answered, "Approve", user="UBEN")
    slack.advance(timedelta(minutes=5))
    slack.wait_for("so I called page", thread=card)
    assert "is not repeated" in slack.wait_for("the pager is", thread=failing).text

    slack.restart(down_for=timedelta(minutes=5))
    slack.wait_for("<@UCHO> may now answer too", thread=card)
    copy = slack.wait_for("amount: 20", button="Approve", channel="UCHO")
    slack.click(card, "Approve", user="UDEE")
    told(slack, "UDEE", "You may not answer this")
    slack.advance(timedelta(minutes=10))
    slack.wait_for("<@UDEE> may now answer too", thread=copy)
    slack.click(card, "Approve", user="UDEE")
    closed(slack, card, "Approved by <@UDEE>")

    assert sorted(text for text, _ in pages) == [f"refund of {amount}, •••••• (secret)" for amount in (13, 20)]
    assert len({key for _, key in pages}) == 2
    assert sorted(event["outcome"] for event in audited(database_url, "request.paged")) == ["failed", "succeeded"]
    assert "routing-key" not in str(audited(database_url))


def test_a_step_starts_at_once_if_nobody_else_could_approve_and_the_others_keep_their_time(start, pages):
    steps = [{"after": "5m", "call": PAGE}, {"after": "10m", "to": "UCHO"}, {"after": "20m", "to": "UDEE"}]
    slack = start(approvers="UANA", escalate=steps)
    card = ask(slack, 20)
    assert "<@UCHO> may answer" in card.text
    slack.wait_for("Too few others could approve refund, so <@UCHO> may answer at once", thread=card)
    slack.click(card, "Approve", user="UDEE")
    told(slack, "UDEE", "You may not answer this")
    slack.click(card, "Approve", user="UCHO")
    slack.wait_for("Result: refunded 20")
    assert pages == []


def test_a_page_whose_job_broke_off_is_not_sent_again(start, pages, monkeypatch):
    def break_off(*arguments, **options):
        call_helper(*arguments, **options)
        raise OSError("The worker is lost.")

    monkeypatch.setattr("bot.approvals.paging.call_helper", break_off)
    slack = start(escalate={"after": "5m", "call": PAGE})
    ask(slack, 20)
    slack.advance(timedelta(minutes=5))
    hurry(slack, "my call of page may have failed, and is not repeated")
    assert len(pages) == 1


def test_a_card_that_no_step_could_save_is_closed(start):
    slack = start(approvers="UANA", quorum=2, escalate={"after": "1h", "to": "UCHO"})
    slack.command("/agent 20")
    assert "Nobody could approve this" in slack.wait_for("Result: ").text


def edited(slack, amount):
    card = ask(slack, 20)
    slack.click(card, "Edit", user="UBEN")
    slack.submit(slack.wait_until(lambda: slack.modal("UBEN")), user="UBEN", values={"amount": str(amount)})
    return card_for(slack, amount)


def test_an_edited_card_takes_the_steps_of_both_its_rules_each_for_its_own_seats(start, pages, database_url):
    same = {"after": "5m", "call": PAGE}
    other = {"after": "5m", "call": {"tool": "page", "args": {"text": "large", "key": "k"}}}
    large = asks(when="args.amount > 100", approvers="UCHO", escalate=[same, other, {"after": "10m", "to": "UDEE"}])
    slack = start(*large, approvers="UBEN", editable=["amount"], escalate=[same])
    card = edited(slack, 500)
    slack.advance(timedelta(minutes=10))
    slack.wait_for("<@UDEE> may now answer too", thread=card)
    slack.wait_until(lambda: len(audited(database_url, "request.paged")) == 2)
    slack.click(card, "Approve", user="UDEE")
    slack.wait_for("1 of 2", thread=card)
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: refunded 500")
    assert sorted(text for text, _ in pages) == ["large", "refund of 500, none"]


def test_only_the_rule_that_lacks_people_escalates_early(start, database_url):
    large = asks(when="args.amount > 100", approvers="UANA", escalate={"after": "1h", "to": "UDEE"})
    slack = start(*large, approvers="UBEN", editable=["amount"], escalate={"after": "1h", "to": "UCHO"})
    slack.wait_for("<@UDEE> may answer at once", thread=edited(slack, 500))
    assert [event["to"] for event in audited(database_url, "request.escalated")] == [["UDEE"]]
