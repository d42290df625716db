"""An open card, and an approval that has not been spent, must also meet today's policy and today's tool."""

import pytest

from bot import Context, Request, ToolResult, tool
from bot.agent import jobs
from bot.tools import OutcomeUnknown
from bot.tools.definition import Arguments, Tool
from tests.support.rules import ask, asks, audited, refunding
from tests.support.sayso import closed, config, told

RULES_CHANGED = "The rules now ask for other approvers"


class Refund(Tool):
    """Stands for an HTTP tool, whose address is in the config."""

    def __init__(self, address="a", ledger=None):
        super().__init__(name="refund", parameters={"type": "object", "properties": {"amount": {"type": "integer"}}})
        self.address, self.ledger = address, [] if ledger is None else ledger

    @property
    def fingerprint(self):
        return self.address

    def validate(self, raw):
        return Arguments(raw, raw)

    def run(self, values, ctx):
        self.ledger.append((self.address, ctx.approvers))
        return ToolResult(output="refunded")


@pytest.fixture(params=["at the click", "at the start"])
def found_out(request, monkeypatch):
    """A click can come before the job has reached its card, so each of the two must do it alone."""
    if request.param == "at the click":
        monkeypatch.setattr(jobs, "review_open_cards", lambda *_: None)
    return request.param


def restart(slack, tool, **policy):
    slack.restart(config(model=refunding(), tools=[tool], **policy))


def new_card(slack, text):
    return slack.wait_for(text, button="Approve", channel="CSUPPORT")


@pytest.mark.parametrize(
    ("today", "voters"),
    [({"approvers": ["UCHO"]}, ["UCHO"]), ({"rules": asks(approvers=["UBEN", "UCHO"], quorum=2)}, ["UBEN", "UCHO"])],
)
def test_a_card_whose_approvers_have_changed_is_replaced(sayso, found_out, today, voters):
    refund = Refund()
    slack = sayso(model=refunding(), tools=[refund])
    old = ask(slack, 20)
    restart(slack, refund, **today)
    if found_out == "at the start":
        closed(slack, old, "Replaced by a new card")
    slack.click(old, "Approve", user="UBEN")
    told(slack, "UBEN", "Your click changed nothing")
    card = new_card(slack, RULES_CHANGED)
    closed(slack, old, RULES_CHANGED)
    assert refund.ledger == []
    for voter in voters:
        slack.click(card, "Approve", user=voter)
    slack.wait_for("Result: refunded")
    assert refund.ledger == [("a", tuple(voters))]


@pytest.mark.parametrize("rules", [[], [{"tool": "refund", "action": "allow"}]], ids=["still asks", "now allows"])
def test_a_name_keeps_its_meaning_when_its_group_is_renamed(sayso, found_out, rules):
    refund = Refund()
    slack = sayso(model=refunding(), tools=[refund], groups={"finance": ["UBEN"]}, approvers=["@finance"])
    slack.add_group("SFIN", "finance", ["UCHO"])
    card = ask(slack, 20)
    restart(slack, refund, groups={"money": ["UBEN"]}, approvers=["@money"], rules=rules)
    slack.click(card, "Approve", user="UCHO")
    slack.wait_until(lambda: any("You may not answer" in each.text for each in slack.messages()))
    assert refund.ledger == []  # A looser policy approves nothing either.
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: refunded")
    assert refund.ledger == [("a", ("UBEN",))]


def test_a_vote_lapses_when_its_voter_leaves_a_group_of_the_config_and_stands_when_another_joins(sayso):
    refund, rules = Refund(), asks(approvers=["@finance"], quorum=2)
    slack = sayso(model=refunding(), tools=[refund], rules=rules, groups={"finance": ["UBEN", "UDEE"]})
    old = ask(slack, 20)
    slack.click(old, "Approve", user="UBEN")
    restart(slack, refund, rules=rules, groups={"finance": ["UBEN", "UDEE", "UCHO"]})
    slack.wait_for(button="Approve", channel="UCHO")
    slack.click(old, "Approve", user="UBEN")
    told(slack, "UBEN", "You have approved this already")

    restart(slack, refund, rules=rules, groups={"finance": ["UDEE", "UCHO"]})
    card = new_card(slack, RULES_CHANGED)
    for voter in ("UDEE", "UCHO"):
        slack.click(card, "Approve", user=voter)
    slack.wait_for("Result: refunded")
    assert refund.ledger == [("a", ("UDEE", "UCHO"))]


def test_a_card_still_needs_two_people_when_its_all_of_is_rewritten_as_a_quorum(sayso, found_out):
    refund, both = Refund(), ["UBEN", "UCHO"]
    slack = sayso(model=refunding(), tools=[refund], rules=asks(all_of=[both, both]))
    card = ask(slack, 20)
    restart(slack, refund, rules=asks(approvers=both, quorum=2))
    for voter in both:
        slack.click(card, "Approve", user=voter)
    slack.wait_for("Result: refunded")
    assert refund.ledger == [("a", ("UBEN", "UCHO"))]


def test_people_are_asked_again_when_the_tool_has_changed_and_its_grant_covers_nothing(sayso, found_out):
    ledger, rules = [], asks(grant={"for": "1h", "same": []})
    slack = sayso(model=refunding(), tools=[Refund("a", ledger)], rules=rules)
    granted, old = ask(slack, 10), ask(slack, 20)
    slack.click(granted, "Approve for 1 hour", user="UBEN")
    slack.wait_for("Result: refunded")
    restart(slack, Refund("b", ledger), rules=rules)
    slack.click(old, "Approve", user="UBEN")
    card = new_card(slack, "What the tool does has changed")
    ask(slack, 30)
    assert ledger == [("a", ("UBEN",))]
    slack.click(card, "Approve", user="UBEN")
    slack.wait_until(lambda: len(ledger) == 2)
    assert ledger[1] == ("b", ("UBEN",))


@pytest.mark.parametrize("asker", ["the gate", "the tool"])
def test_an_approval_that_has_not_been_spent_lapses_with_its_approver(sayso, monkeypatch, database_url, asker):
    ran = []

    @tool
    def refund(amount: int, ctx: Context):
        if asker == "the tool" and ctx.answer is None:
            return ToolResult.pending(Request(kind="Approve", prompt="Really refund?"))
        ran.append(ctx.approvers)
        return "refunded"

    rules = [{"tool": "refund", "action": "ask" if asker == "the gate" else "allow"}]
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    old = ask(slack, 20)
    handlers = jobs.handlers
    with monkeypatch.context() as no_tools:
        no_tools.setattr(
            jobs,
            "handlers",
            lambda *given: {kind: each for kind, each in handlers(*given).items() if kind != "call"},
        )
        slack.restart()
        slack.click(old, "Approve", user="UBEN")
    restart(slack, refund, rules=rules, approvers=["UDEE"])
    card = new_card(slack, RULES_CHANGED)
    assert ("Really refund?" in card.text) == (asker == "the tool")
    assert ran == []
    slack.click(card, "Approve", user="UDEE")
    slack.wait_for("Result: refunded")
    assert ran == [("UDEE",)]
    assert len(audited(database_url, "call.approval_lapsed")) == 1


def test_an_outside_agent_reads_the_verdict_of_the_card_that_replaced_its_first(api):
    served = api()
    asked = served.post("/v1/requests", {"kind": "approval", "prompt": "Deploy?"}).json()
    slack = served.slack
    slack.wait_for(button="Approve")
    slack.restart(config(approvers=["UDEE"]))
    slack.click(new_card(slack, RULES_CHANGED), "Decline", user="UDEE", reply="Not today")
    verdict = served.get(f"/v1/requests/{asked['id']}?wait=10").json()
    assert (verdict["state"], verdict["answer"]["reason"]) == ("declined", "Not today")


def test_two_cards_for_one_scope_make_one_grant_and_either_revoke_ends_it(sayso, database_url):
    refund = Refund()
    slack = sayso(model=refunding(), tools=[refund], rules=asks(grant={"for": "1h", "same": []}))
    cards = [ask(slack, 10), ask(slack, 20)]
    for card in cards:
        slack.click(card, "Approve for 1 hour", user="UBEN")
    granted = [slack.wait_for("Granted by", button="Revoke", thread=card) for card in cards]
    slack.click(granted[1], "Revoke", user="UBEN")
    closed(slack, granted[0], "Revoked")
    ask(slack, 30)
    assert len(audited(database_url, "grant.made")) == 1


@pytest.mark.parametrize("ben", ["UBEN", "ben@example.com"])
def test_a_grant_outlasts_a_newcomer_to_its_group_and_ends_when_its_maker_is_taken_out(sayso, ben):
    refund, rules = Refund(), asks(approvers=["@finance"], grant={"for": "1h", "same": []})
    slack = sayso(model=refunding(), tools=[refund], rules=rules, groups={"finance": [ben]})
    slack.click(ask(slack, 10), "Approve for 1 hour", user="UBEN")
    granted = slack.wait_for("Granted by", button="Revoke", channel="CSUPPORT")
    slack.wait_for("Result: refunded")
    restart(slack, refund, rules=rules, groups={"finance": [ben, "UCHO"]})
    slack.command("/agent 20")
    slack.wait_until(lambda: len(refund.ledger) == 2)

    restart(slack, refund, rules=rules, groups={"finance": ["UCHO"]})
    closed(slack, granted, "Ended, because its rule changed")
    ask(slack, 30)
    assert len(refund.ledger) == 2


def test_under_a_deny_a_former_approver_cannot_say_that_a_call_ran_and_a_refused_repeat_leaves_it_unknown(sayso):
    class Lost(Refund):
        def run(self, values, ctx):
            raise OutcomeUnknown("its reply was lost")

    slack = sayso(model=refunding(), tools=[Lost()])
    slack.click(ask(slack, 10), "Approve", user="UBEN")
    old = slack.wait_for(button="It ran", channel="CSUPPORT")
    restart(slack, Lost(), rules=[{"tool": "refund", "action": "deny"}], approvers=["UDEE"])
    slack.click(old, "It ran", user="UBEN")
    told(slack, "UBEN", "Your click changed nothing")
    slack.click(slack.wait_for(RULES_CHANGED, button="Run again", channel="CSUPPORT"), "Run again", user="UDEE")
    slack.wait_for("Ended, but a call's outcome is unknown")
    slack.wait_for("The first attempt may have run. Of its repeat:\nNot run: rule 1 does not allow refund.")
