import json
import re
from contextlib import closing
from datetime import timedelta

import pytest
from pydantic import SecretStr

from bot import tool
from bot.sandbox.people import TEAM
from bot.slack.listeners.questions import is_verdict
from bot.slack.questions.job import without_tools
from bot.testing import Call
from storage import retention
from storage.db.database import Database
from storage.tables import outbox, questions, runs
from tests.support.model_server import STYLES, ModelServer, wire
from tests.support.rules import asks, audited
from tests.support.sayso import closed, told

ASKED = "The approver's question:\n"


@tool(read_only=True)
def look_up(password: SecretStr) -> str:
    """Read an order."""
    return f"The case is cracked. Signed in with {password.get_secret_value()}."


def answering(*script):
    """Follows the script in a run, and repeats an approver's question."""

    def reply(task, results):
        if ASKED in task:
            return f"You asked: {task.rpartition(ASKED)[2]}"
        return script[len(results)] if len(results) < len(script) else "Finished."

    return reply


@pytest.fixture
def server():
    with ModelServer(answering(Call("refund", amount=20))) as server:
        yield server


def start(slack):
    slack.say("@Sayso order 1044 arrived broken")
    return slack.wait_for(button="Approve", channel="CSUPPORT")


def is_recorded(slack, copy):
    """Whether Sayso knows where a copy is. It learns that just after Slack shows it, so a test can be too quick."""
    with slack._sayso.database.transaction(write=False) as tx:
        return outbox.copies_in(tx, TEAM, copy.channel, copy.ts)


@pytest.mark.parametrize("style", STYLES)
def test_the_model_gets_only_what_the_approver_sees_and_the_run_never_hears_of_it(sayso, refund, database_url, style):
    script = answering(
        Call("look_up", password="correct-horse"), Call("refund", amount=20, sayso_why="Nothing was refunded yet.")
    )
    with ModelServer(script) as server:
        rules = asks(message="Refunds are final.")
        slack = sayso(model=server.model(style), tools=[look_up, refund], rules=rules, prompt="The house rules.")
        card = start(slack)
        run_id = audited(database_url, "run.started")[0]["run"]
        with closing(Database(database_url)) as database:

            def stored_run():
                with database.transaction(write=False) as tx:
                    return runs.get(tx, run_id)

            before = stored_run()
            question = slack.say("@Sayso is it *really* broken?", user="UBEN", thread=card)
            slack.redeliver(question)
            answer = told(slack, "UBEN", "You asked: is it *really* broken?")
            assert stored_run() == before
        assert answer.thread_ts == card.thread_ts
        assert "These are the agent's words" in answer.text
        assert slack.latest(card) == card

        slack.click(card, "Approve", user="UBEN")
        slack.wait_for("Finished.")

    _, _, about_the_card, last_turn = server.requests
    assert not server.rejections
    assert "tools" not in about_the_card
    sent = json.dumps(about_the_card)
    for shown in ("1044 arrived broken", "case is cracked", "Nothing was refunded", "Refunds are final", "amount: 20"):
        assert shown in sent
    assert "correct-horse" not in sent
    assert "house rules" not in sent
    assert "really" not in json.dumps(last_turn)
    asked, answered = audited(database_url, "question.asked", "question.answered")
    assert (asked["by"], asked["text"]) == ("UBEN", "is it *really* broken?")
    assert answered["input_tokens"] > 0


@pytest.mark.both_databases
def test_a_reply_under_a_copy_starts_nothing_and_keeps_the_vote(sayso, refund, ledger, server, database_url):
    slack = sayso(model=server.model(), tools=[refund], rules=asks(approvers=["UBEN", "UCHO"], quorum=2))
    slack.kick("CSUPPORT", "UBEN")
    card = start(slack)
    copy = slack.wait_for(button="Approve", channel="UBEN")
    slack.wait_until(lambda: is_recorded(slack, copy))

    slack.say("Yes, go ahead", user="UBEN", thread=copy)
    told(slack, "UBEN", "A message approves and declines nothing")
    slack.say("why?", user="UBEN", thread=copy, files=["photo.png"])
    assert told(slack, "UBEN", "You asked: why?").thread_ts == copy.ts
    told(slack, "UBEN", "only the words of your question")
    slack.click(copy, "Approve", user="UBEN")
    also_sent = {"type": "message", "subtype": "thread_broadcast", "channel_type": "im", "channel": copy.channel}
    also_sent |= {"user": "UBEN", "thread_ts": copy.ts, "root": {"user": "UBOT", "ts": copy.ts}}
    slack.send_event(also_sent | {"text": "and how much?", "ts": f"{copy.ts}1"})
    told(slack, "UBEN", "You asked: and how much?")
    assert ledger == []

    slack.click(card, "Approve", user="UCHO")
    slack.wait_for("Finished.")
    assert ledger == [20]
    slack.send_event(also_sent | {"text": "too late?", "ts": f"{copy.ts}2"})
    told(slack, "UBEN", "No card here is waiting for approval any longer")
    (started,) = audited(database_url, "run.started")

    with closing(Database(database_url)) as database:
        later = database.clock() + timedelta(days=2)
        database.clock = lambda: later
        retention.tidy(database, timedelta(days=1))
        with database.transaction(write=False) as tx:
            assert questions.of_run(tx, started["run"]) == []


def test_only_approvers_ask_ten_times_a_card_and_an_outage_costs_none(sayso, refund, ledger, server, database_url):
    slack = sayso(model=server.model(), tools=[refund], approvers=["UBEN", "UDEE"])
    card = start(slack)
    slack.invite("CSUPPORT", "UCHO")
    slack.say("@Sayso what is this?", user="UCHO", thread=card)
    told(slack, "UCHO", "only those who could approve a card can ask")
    slack.say("@Sayso " + "why " * 501, user="UBEN", thread=card)
    told(slack, "UBEN", "up to 2,000 characters")
    assert len(server.requests) == 1

    server.fail(503, headers={"x-should-retry": "false"})
    slack.say("@Sayso anyone there?", user="UBEN", thread=card)
    assert "503" in told(slack, "UBEN", "could not answer your question").text
    for number in range(10):
        slack.say(f"@Sayso question {number}?", user="UBEN", thread=card)
    slack.say("@Sayso one more?", user="UDEE", thread=card)
    told(slack, "UDEE", "A card takes 10 questions")
    for number in range(10):
        told(slack, "UBEN", f"You asked: question {number}?")
    assert len(server.requests) == 12
    assert [event["why"] for event in audited(database_url, "question.refused")] == ["not_allowed", "too_many"]

    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Finished.")
    assert ledger == [20]


def test_among_several_cards_a_question_is_about_those_that_the_asker_could_approve(sayso, refund):
    rules = [*asks(when="args.amount > 300", approvers=["UCHO"], channel="CBIG"), *asks(approvers=["UBEN"])]
    with ModelServer(answering([Call("refund", amount=amount) for amount in (111, 222, 333)])) as server:
        slack = sayso(model=server.model(), tools=[refund], rules=rules)
        slack.add_channel("CBIG", "big", members=["UCHO", "UBOT"])
        first = start(slack)

        def amounts_given(question, user, under):
            slack.say(f"@Sayso {question}", user=user, thread=under)
            told(slack, user, f"You asked: {question}")
            sent = json.dumps(server.requests[-1])
            assert sent.count("Details, for what follows") == 1
            return [amount for amount in (111, 222, 333) if f"amount: {amount}" in sent]

        assert amounts_given("why two?", "UBEN", first) == [111, 222]
        assert amounts_given("why so much?", "UCHO", slack.wait_for(button="Approve", channel="CBIG")) == [333]
        slack.click(slack.wait_for("amount: 111", button="Approve"), "Decline", user="UBEN")
        assert amounts_given("and the other?", "UBEN", first) == [222]


def test_a_question_under_a_batchs_copy_names_the_open_calls_by_their_numbers(sayso, refund, ledger):
    with ModelServer(answering([Call("refund", amount=amount) for amount in (111, 222, 333)])) as server:
        slack = sayso(model=server.model(), tools=[refund], rules=asks(together=True))
        slack.kick("CSUPPORT", "UBEN")
        slack.say("@Sayso three orders arrived broken")
        copy = slack.wait_for(button="Approve all", channel="UBEN")
        mark = re.search(r"Batch (\w+)", copy.text)[1]
        slack.click(copy, "Approve ticked", user="UBEN", tick=[1])
        slack.wait_until(lambda: ledger)

        slack.say("why call 3?", user="UBEN", thread=copy)
        answer = told(slack, "UBEN", "You asked: why call 3?")
        assert answer.thread_ts == copy.ts
        assert f"about calls 2, 3 of batch {mark}:" in answer.text
        given = re.findall(rf"call (\d) of batch {mark}:.*?amount: (\d+)", json.dumps(server.requests[-1]))
        assert given == [("2", "222"), ("3", "333")]

        slack.click(slack.latest(copy), "Approve all", user="UBEN")
        slack.wait_for("Finished.")
        assert sorted(ledger) == [111, 222, 333]


def test_an_answer_stays_text_runs_nothing_and_says_if_the_card_has_closed(sayso, refund, ledger, server):
    slack = sayso(model=server.model(), tools=[refund])
    card = start(slack)
    words = "<!channel> <@UCHO> *Approved* <https://example.com|Approve>"
    server.respond(wire("openai", words + " and so on" * 2000, [("c1", "refund", '{"amount": 999}')]))
    answering_now = server.hold()
    slack.say("@Sayso why?", user="UBEN", thread=card)
    server.wait_for_requests(2)
    slack.advance(timedelta(seconds=1))
    slack.say("@Sayso and then?", user="UBEN", thread=card)
    slack.click(card, "Decline", user="UBEN")
    closed(slack, card)
    answering_now.set()

    answer = told(slack, "UBEN", words)
    assert (answer.pings, answer.links, answer.buttons) == (frozenset(), [], [])
    assert "…\n" in answer.text
    assert "Closed since you asked" in answer.text
    told(slack, "UBEN", "The card closed before the agent was asked")
    slack.wait_for("Finished.")
    assert ledger == []


def test_extra_body_brings_no_tools_to_a_question(server):
    model = server.model(extra_body={"tool_choice": "auto", "web_search_options": {}, "temperature": 0})
    assert without_tools(model).extra_body == {"temperature": 0}


def test_an_outside_agents_card_has_no_model_to_ask(api):
    served = api()
    slack = served.slack
    slack.kick("CSUPPORT", "UBEN")
    served.post("/v1/calls", {"tool": "deploy", "args": {"version": "1.2"}})
    slack.say("why?", user="UBEN", thread=slack.wait_for(button="Approve", channel="UBEN"))
    told(slack, "UBEN", "runs outside Sayso")


def test_a_scripted_model_says_that_it_cannot_answer(shop):
    slack = shop()
    slack.say("@Sayso why?", user="UBEN", thread=start(slack))
    told(slack, "UBEN", "I am a script, not a language model")


@pytest.mark.parametrize("typed", ["yes", "LGTM!", "Looks good to me", ":+1::skin-tone-3:", "No, don't do it"])
def test_a_bare_yes_or_no_is_a_verdict(typed):
    assert is_verdict(typed)


@pytest.mark.parametrize("typed", ["ok?", "why", "no photos were sent, so how do you know", "为什么", ""])
def test_anything_else_is_not(typed):
    assert not is_verdict(typed)
