import json
import re

import pytest

from bot import Context, Request, ToolResult, tool
from bot.testing import Call, ScriptedModel
from tests.support.sayso import closed, told


def home(slack, user, text, *, opening=True):
    if opening:
        assert slack.open_home(user).ok
    return slack.wait_until(lambda: (view := slack.home(user)) and text in view.text and view)


def amounts(view):
    return [int(amount) for amount in re.findall(r"amount\n(\d+)", view.text)]


@pytest.fixture
def refunds(sayso, refund):
    def start(*wanted, **settings):
        script = lambda task, results: "; ".join(results) or Call("refund", amount=int(task))  # noqa: E731
        slack = sayso(model=ScriptedModel(script), tools=[refund], **settings)
        for amount in wanted:
            slack.command(f"/agent {amount}")
            slack.wait_for(f"amount\n{amount}", button="Approve")
        return slack

    return start


@pytest.mark.both_databases
def test_home_lists_what_waits_oldest_first_takes_answers_in_place_and_pages(refunds, ledger):
    slack = refunds(*range(101, 108), approvers=["@finance"], groups={"finance": ["UBEN", "UCHO"]})
    first = home(slack, "UBEN", "1 to 5 of 7")
    assert amounts(first) == [101, 102, 103, 104, 105]
    home(slack, "UCHO", "1 to 5 of 7")

    slack.click(first, "Approve", user="UBEN", nth=1, reply="fine by me")
    slack.wait_for("who added: fine by me")
    assert amounts(home(slack, "UCHO", "1 to 5 of 6", opening=False)) == [101, 103, 104, 105, 106]
    slack.click(home(slack, "UBEN", "1 to 5 of 6", opening=False), "Next", user="UBEN")
    last = home(slack, "UBEN", "6 to 6 of 6", opening=False)
    assert (amounts(last), "Previous" in last.buttons, "Next" in last.buttons) == ([107], True, False)

    slack.click(last, "Decline", user="UBEN")
    slack.wait_until(lambda: amounts(slack.home("UBEN")) == [101, 103, 104, 105, 106])
    slack.click(first, "Approve", user="UBEN", nth=1)
    slack.wait_for("already settled", channel="UBEN")
    assert ledger == [102]


def test_home_shows_a_request_only_to_those_named_to_answer_it(refunds):
    slack = refunds(101, approvers=["anyone", "UBEN", "UANA"])
    assert amounts(home(slack, "UBEN", "Waiting for you")) == [101]
    assert "None yet" in home(slack, "UDEE", "Nothing is waiting").text

    own = home(slack, "UANA", "Nothing is waiting")
    slack.click(own, "Cancel", user="UANA")
    home(slack, "UANA", "Cancelled", opening=False)
    home(slack, "UBEN", "Nothing is waiting", opening=False)


def test_home_offers_no_approve_for_arguments_that_it_cannot_show_whole(sayso, refund):
    slack = sayso(Call("refund", amount=1, note="x " * 6000), "Done", tools=[refund])
    slack.command("/agent go")
    card = slack.wait_for(button="Approve")
    slack.restart()  # So that the card is recorded as posted.
    view = home(slack, "UBEN", "cannot be shown whole here")
    assert view.buttons == ["Decline"]
    assert any(card.ts.replace(".", "") in link for link in view.links)


SCHEMA = {
    "type": "object",
    "properties": {
        "region": {"enum": ["eu", "us"], "title": "Region"},
        "budget": {"type": "number", "title": "Budget"},
        "confirm": {"type": "boolean", "title": "Confirm"},
        "tags": {"type": "array", "items": {"enum": ["a", "b", "c"]}, "title": "Tags"},
        "day": {"type": "string", "format": "date", "title": "Day"},
        "copies": {"type": "integer", "default": 3, "title": "Copies"},
    },
    "required": ["region", "budget", "confirm"],
}


@pytest.fixture
def form(sayso):
    def start(schema):
        @tool(read_only=True)
        def ask(ctx: Context):
            if ctx.answer is None:
                return ToolResult.pending(Request(kind="input", prompt="Where to?", data={"schema": schema}))
            return json.dumps(ctx.answer.data)

        slack = sayso(Call("ask"), "Result: {results}", tools=[ask])
        slack.command("/agent go")
        return slack

    return start


@pytest.mark.parametrize("in_home", [False, True])
def test_a_form_is_checked_left_alone_after_a_mistake_and_delivered_typed(form, in_home):
    slack = form(SCHEMA)
    card = slack.wait_for(button="Send")
    surface = home(slack, "UANA", "Where to?") if in_home else card
    values = {"Region": "eu", "Budget": "lots", "Confirm": "No", "Tags": ["a", "c"], "Day": "2030-01-31"}
    slack.click(surface, "Send", user="UANA", values=values)
    assert "Budget" in slack.wait_for("Nothing was sent", user="UANA").text
    assert [call for call in slack.calls if call.method == "chat.update" and call.args["ts"] == card.ts] == []

    slack.click(surface, "Send", user="UANA", values=values | {"Budget": " 1,200.50 "})
    typed = {"region": "eu", "budget": 1200.5, "confirm": False, "tags": ["a", "c"], "day": "2030-01-31", "copies": 3}
    assert json.loads(slack.wait_for("Result: ").text.removeprefix("Result: ")) == typed
    closed(slack, card, "Budget: 1200.5")


def test_a_form_can_be_declined_with_a_reason_and_is_refused_to_others_before_it_is_read(form):
    slack = form(SCHEMA)
    card = slack.wait_for(button="Send")
    slack.click(card, "Send", user="UBEN")
    told(slack, "UBEN", "You may not answer")
    slack.click(card, "Decline", user="UANA", reply="not today")
    assert "Reason: not today" in slack.wait_for("Result: ").text


def test_a_form_that_slack_cannot_draw_is_reported_to_the_thread_and_the_model(form):
    slack = form({"type": "object", "properties": {"address": {"type": "object", "properties": {"a": {}}}}})
    assert "address" in slack.wait_for("Closed").text
    assert "The form cannot be shown" in slack.wait_for("Result: ").text


def test_any_agent_can_ask_with_options_or_for_free_text(sayso):
    questions = [{"question": "Which env?", "options": ["staging", "prod"]}, {"question": "Why?"}]
    slack = sayso(Call("question", questions=questions), "Result: {results}")
    slack.command("/agent go")
    card = slack.wait_for(button="Send")
    slack.click(card, "Send", user="UANA", values={"Which env?": "prod", "Why?": "a fix"})
    slack.wait_for('Result: {"answers": ["prod", "a fix"]}')
    closed(slack, card, "Which env?: prod")


def test_a_sign_in_link_is_in_the_requesters_home_and_nobody_elses(asking):
    slack = asking(Request(kind="authorization", prompt="Sign in.", url="https://login.example.com/x?code=1"))
    slack.wait_for(button="Done")
    assert "https://login.example.com/x?code=1" in home(slack, "UANA", "Sign in at login.example.com").links
    assert home(slack, "UBEN", "Nothing is waiting").links == []
