"""Groups whose people a tool names, through the sandbox."""

import threading
from datetime import timedelta

import pytest

from bot import tool
from bot.sandbox.people import TEAM
from bot.testing import Call
from tests.support import postgres
from tests.support.rules import ask, asks, audited, card_for, cards_in, refunding
from tests.support.sayso import closed, config, told
from tests.support.served import serving, workspace

ONCALL = {"oncall": {"tool": "on_call", "pick": "result"}}
OWNERS = {"owners": {"tool": "on_call", "args": {"team": "{args.note}"}, "pick": "result"}}
A_ROUND = timedelta(minutes=5, seconds=1)


class Rota:
    """What the look-up answers, by team, and what it has been asked."""

    def __init__(self):
        self.people, self.asked, self.free = {"": ["ben@example.com"]}, [], threading.Event()
        self.free.set()


@pytest.fixture
def rota():
    return Rota()


@pytest.fixture
def tools(rota):
    @tool(read_only=True)
    def on_call(team: str = ""):
        rota.asked.append(team)
        rota.free.wait(10)
        return rota.people[team]

    @tool
    def refund(amount: int, note: str = "none"):
        return f"refunded {amount}"

    return [on_call, refund]


@pytest.fixture
def start(sayso, tools):
    return lambda groups=ONCALL, **rule: sayso(model=refunding(), tools=tools, groups=groups, rules=asks(**rule))


def next_round(slack, rota):
    before = len(rota.asked)
    slack.advance(A_ROUND)
    slack.wait_until(lambda: len(rota.asked) > before)


@pytest.mark.both_databases
def test_a_handover_reaches_the_newcomer_and_takes_back_the_leavers_vote(start, rota, database_url):
    rota.people[""] = ["Ben@Example.com", "UDEE"]
    slack = start(approvers="@oncall", quorum=2)
    slack.add_group("SONCALL", "oncall", ["UCHO"])  # Slack's own group of that name has no say.
    card, other = ask(slack, 20), ask(slack, 21)
    assert "2 approvals from <@UDEE> and <@UBEN>" in card.text
    assert rota.asked == [""]
    slack.click(card, "Approve", user="UCHO")
    slack.wait_for("You may not answer this", channel="UCHO")
    slack.click(card, "Approve", user="UBEN")
    slack.click(other, "Approve", user="UDEE")

    rota.people[""] = ["cho@example.com", "UDEE"]
    next_round(slack, rota)
    notice = slack.wait_for("The approval of <@UBEN> no longer counts", thread=card)
    assert "2 approvals from <@UDEE> and <@UCHO>" in notice.text
    copy = slack.wait_for("amount: 20", button="Approve", channel="UCHO")
    slack.wait_for("amount: 21", button="Approve", channel="UCHO")
    slack.open_home("UCHO")
    slack.wait_until(lambda: (home := slack.home("UCHO")) and "amount: 20" in home.text)
    assert rota.asked == ["", ""]

    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "You may not answer this")
    slack.click(copy, "Approve", user="UCHO")
    slack.click(card, "Approve", user="UDEE")
    closed(slack, card, "Approved by <@UCHO> and <@UDEE>")
    slack.click(other, "Approve", user="UCHO")
    closed(slack, other, "Approved by <@UDEE> and <@UCHO>")
    assert [event["voter"] for event in audited(database_url, "request.vote_lapsed")] == ["UBEN"]


def test_a_failed_look_up_keeps_its_people_for_three_rounds_and_then_admits_nobody_until_it_works(start, rota):
    slack = start(approvers="@oncall")
    first, second = ask(slack, 1), ask(slack, 2)
    rota.people.clear()
    next_round(slack, rota)
    slack.click(first, "Approve", user="UBEN")
    closed(slack, first, "Approved by <@UBEN>")

    rota.free.clear()  # Now it hangs, so only the click itself can find the answer too old.
    next_round(slack, rota)
    slack.advance(A_ROUND)
    slack.click(second, "Approve", user="UBEN")
    told(slack, "UBEN", "You may not answer this")
    slack.wait_for("Nobody could be found to approve in @oncall", thread=second)

    rota.people[""] = ["ben@example.com"]
    rota.free.set()
    slack.wait_for("have changed. <@UBEN> may answer", thread=second)
    slack.click(second, "Approve", user="UBEN")
    slack.wait_for("Result: refunded 2")


@pytest.mark.parametrize(
    ("people", "why"),
    [
        ([], "on_call names nobody"),
        (["anyone", "@sre", "requester"], "neither Slack user ids nor emails"),
        (["nobody@example.com"], "confirmed email nobody@example.com"),
        (["UANA"], "only those who asked"),
    ],
)
def test_with_nobody_to_be_found_the_thread_says_why_and_the_next_step_starts_at_once(start, rota, people, why):
    rota.people[""] = people
    slack = start(approvers="@oncall", escalate=[{"after": "1h", "to": "UDEE"}, {"after": "2h", "to": "UCHO"}])
    card = ask(slack, 20)
    assert why in slack.wait_for("Nobody could be found", thread=card).text
    slack.wait_for("<@UDEE> may answer at once", thread=card)
    slack.click(card, "Approve", user="UCHO")
    slack.wait_for("You may not answer this", channel="UCHO")
    slack.click(card, "Approve", user="UDEE")
    slack.wait_for("Result: refunded 20")


def test_owners_are_looked_up_by_argument_again_after_an_edit_and_grant_nothing_beyond_their_own(start, rota):
    rota.people = {"shop": ["UBEN"], "bank": ["UDEE"]}
    slack = start(OWNERS, approvers="@owners", editable=["note"], grant={"for": "1h", "same": []})
    slack.click(ask(slack, 1, "shop"), "Approve for 1 hour", user="UBEN")
    slack.wait_for("Result: refunded 1")
    slack.command("/agent 2 shop")
    slack.wait_for("Result: refunded 2")

    card = ask(slack, 3, "bank")
    rota.people["shop"] = ["UCHO"]
    slack.click(card, "Edit", user="UDEE")
    slack.submit(slack.wait_until(lambda: slack.modal("UDEE")), user="UDEE", values={"note": "shop"})
    closed(slack, card, "Edited")
    edited = card_for(slack, 3)
    assert "<@UCHO> may answer" in edited.text
    slack.click(edited, "Approve", user="UDEE")
    told(slack, "UDEE", "You may not answer this")
    assert rota.asked == ["shop", "bank", "shop"]


def test_a_batch_holds_only_calls_with_the_same_owners_and_hands_over_as_one(sayso, tools, rota):
    rota.people = {"shop": ["UBEN"], "bank": ["UDEE"]}
    turn = [Call("refund", amount=amount, note=team) for amount, team in ((1, "shop"), (2, "bank"), (3, "shop"))]
    slack = sayso(turn, "Done.", tools=tools, groups=OWNERS, rules=asks(approvers="@owners", together=True))
    slack.command("/agent go")
    shared = slack.wait_for(button="Approve all", channel="CSUPPORT")
    assert "<@UBEN>" in shared.text
    assert "<@UDEE>" in card_for(slack, 2).text
    rota.people["shop"] = ["UDEE"]  # She is in the channel, and gets a copy all the same.
    slack.advance(A_ROUND)
    slack.wait_for("have changed. <@UDEE> may answer", thread=shared)
    slack.click(slack.wait_for(button="Approve all", channel="UDEE"), "Approve all", user="UDEE")
    closed(slack, shared, "<@UDEE>")
    assert sum("have changed" in message.text for message in slack.messages(thread=shared)) == 1


def test_an_outside_agents_call_waits_for_the_look_up_too(api, tools, rota):
    rota.people["shop"] = ["dee@example.com"]
    served = api(tools=tools, groups=OWNERS, rules=[{"tool": "rm", "action": "ask", "approvers": "@owners"}])
    made = served.post("/v1/calls", {"tool": "rm", "args": {"note": "shop"}}).json()
    card = served.slack.wait_for("<@UDEE> may answer", button="Approve")
    served.slack.click(card, "Approve", user="UDEE")
    assert served.get(f"/v1/calls/{made['id']}?wait=10").json()["state"] == "answered"

    served.post("/v1/calls", {"tool": "rm", "args": {}})
    assert "on_call could not be called" in served.slack.wait_for("Nobody could be found").text


def test_a_card_outlasts_a_new_pace_or_name_of_its_group_but_not_a_new_definition(start, tools, rota):
    def restart(name, group):
        slack.restart(config(model=refunding(), tools=tools, groups={name: group}, rules=asks(approvers=f"@{name}")))

    rota.people["bank"] = ["UDEE"]
    slack = start(approvers="@oncall")
    kept, replaced = ask(slack, 1), ask(slack, 2)
    restart("duty", {**ONCALL["oncall"], "every": "1m"})
    slack.click(kept, "Approve", user="UBEN")
    closed(slack, kept, "Approved by <@UBEN>")
    restart("duty", {**ONCALL["oncall"], "args": {"team": "bank"}})
    closed(slack, replaced, "Replaced")
    assert "<@UDEE> may answer" in card_for(slack, 2).text
    assert len(cards_in(slack, "CSUPPORT")) == 3


def test_replicas_that_define_a_group_differently_need_the_people_of_both(
    tools, rota, postgres_server, postgres_template
):
    def with_group(group):
        return config(model=refunding(), tools=tools, groups={"oncall": group}, rules=asks(approvers="@oncall"))

    with (
        postgres.new_database(postgres_server, postgres_template) as url,
        workspace() as slack,
        serving(slack, url, with_group(ONCALL["oncall"])),
        serving(slack, url, with_group(["UDEE"])),
    ):
        card = ask(slack, 20)
        slack.click(card, "Approve", user="UDEE")
        slack.wait_for("1 of 2", thread=card)
        slack.click(card, "Approve", user="UBEN")
        slack.wait_for("Result: refunded 20")
    assert rota.asked == [""]


@pytest.mark.both_databases
def test_a_grant_ends_when_its_maker_hands_over_and_a_newcomer_may_revoke_one(start, rota, database_url):
    slack = start(approvers="@oncall", grant={"for": "1h", "same": ["note"]})
    for note in ("kept", "revoked"):
        slack.click(ask(slack, len(note), note), "Approve for 1 hour", user="UBEN")
        slack.wait_for(f"Result: refunded {len(note)}")
    kept, revoked = [each for each in slack.messages("CSUPPORT") if "Granted" in each.text]
    slack.click(revoked, "Revoke", user="UCHO")
    slack.wait_for("can revoke this grant", channel="UCHO")

    rota.people[""] = ["ben@example.com", "cho@example.com"]
    next_round(slack, rota)  # No card is open.
    slack.command("/agent 1 kept")
    slack.wait_for("Result: refunded 1")
    slack.click(revoked, "Revoke", user="UCHO")
    slack.wait_for("Revoked by <@UCHO>")

    rota.people[""] = ["cho@example.com"]
    next_round(slack, rota)
    slack.wait_for("no longer known to be an approver", channel=kept.channel)
    assert "<@UCHO> may answer" in ask(slack, 2, "kept").text
    assert [event["why"] for event in audited(database_url, "grant.ended")] == ["revoked", "approver_left"]


def test_a_grant_covers_nothing_while_the_answer_that_it_rests_on_is_too_old(start, rota):
    slack = start(approvers=["@oncall", "UDEE"], grant={"for": "1h", "same": ["note"]})
    for user, amount in (("UBEN", 1), ("UDEE", 2)):
        slack.click(ask(slack, amount, user), "Approve for 1 hour", user=user)
        slack.wait_for(f"Result: refunded {amount}")
    rota.free.clear()
    slack.advance(A_ROUND * 3)
    slack.command("/agent 3 UDEE")  # She is named by id.
    slack.wait_for("Result: refunded 3")
    slack.command("/agent 4 UBEN")
    slack.wait_for("Asked: Dee")
    rota.free.set()
    card_for(slack, 4)


def test_the_audit_log_names_somebody_whom_a_look_up_gave_only_by_id(start, rota, database_url):
    rota.people[""] = ["UDEE"]
    slack = start(approvers="@oncall")
    card = ask(slack, 20)
    slack.wait_until(lambda: slack._sayso.database.profiles.is_fresh(TEAM, "UDEE"))
    slack.click(card, "Approve", user="UDEE")
    closed(slack, card, "Approved by <@UDEE>")
    assert "dee@example.com" in str(audited(database_url, "request.vote"))
