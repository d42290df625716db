import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest

from bot import Context, Request, ToolResult, tool
from bot.testing import Call, ScriptedModel
from storage import retention
from storage.tables import outbox
from tests.support.rules import asks
from tests.support.sayso import closed, told


def home(slack, user, text, *, opening=True):
    if opening:
        assert slack.open_home(user).ok
    return slack.wait_until(lambda: (view := slack.home(user)) and text in view.text and view)


def amounts(view):
    return [int(amount) for amount in re.findall(r"amount: (\d+)", view.text)]


@pytest.fixture
def refunds(sayso, refund):
    def start(*wanted, **settings):
        script = lambda task, results: "; ".join(results) or Call("refund", amount=int(task))  # noqa: E731
        slack = sayso(model=ScriptedModel(script), tools=[refund], **settings)
        for amount in wanted:
            slack.command(f"/agent {amount}")
            slack.wait_for(f"amount: {amount}", button="Approve")
        return slack

    return start


def outline(view):
    """What decides where things are: each block, with its text unless that is a title, the count or buttons."""
    _, _, *blocks = view.blocks
    return [
        (block["type"], block["text"]["text"].partition("\n")[2]) if block["type"] == "section"
        else block["block_id"] if block["type"] == "actions"
        else {key: value for key, value in block.items() if key != "block_id"}
        for block in blocks
    ]  # fmt: skip


@pytest.mark.both_databases
def test_nothing_that_others_do_moves_a_card_and_one_that_you_answer_stays_closed(refunds, ledger):
    slack = refunds(*range(101, 108), approvers=["@finance"], groups={"finance": ["UBEN", "UCHO"]})
    first = home(slack, "UBEN", "1 to 5 of 7")
    assert amounts(first) == [101, 102, 103, 104, 105]

    slack.click(home(slack, "UCHO", "1 to 5 of 7"), "Approve", user="UCHO", nth=1, reply="fine by me")
    slack.wait_for("who added: fine by me")
    answered = home(slack, "UCHO", "Approved by <@UCHO>", opening=False)
    assert (amounts(answered), answered.buttons.count("Approve")) == (amounts(first), 4)
    slack.command("/agent 108")
    watched = home(slack, "UBEN", "1 to 4 of 7", opening=False)
    assert outline(watched) == outline(first)
    assert (watched.buttons.count("Approve"), watched.text.count("No longer waiting")) == (4, 1)

    slack.click(first, "Approve", user="UBEN", nth=1)
    refused = home(slack, "UBEN", "already settled", opening=False)
    assert re.search(r"amount: 102.*already settled.*amount: 103", refused.text, re.DOTALL)
    slack.click(first, "Next", user="UBEN")  # An offset of 5 would now skip one.
    last = home(slack, "UBEN", "5 to 7 of 7", opening=False)
    assert (amounts(last), last.buttons[:3]) == ([106, 107, 108], ["Previous", "List", "Refresh"])
    slack.click(last, "Previous", user="UBEN")
    assert amounts(home(slack, "UBEN", "1 to 5 of 7", opening=False)) == [101, 103, 104, 105, 106]
    assert ledger == [102]

    # The value that the same button had in release 0.1.
    released = json.loads(re.sub(r'"key:\w+"', '"0,5"', json.dumps(first.blocks)))
    slack.click(replace(first, blocks=released), "Next", user="UBEN")
    assert amounts(home(slack, "UBEN", "6 to 7 of 7", opening=False)) == [107, 108]


def test_a_vote_a_note_and_a_freeze_change_no_height_on_an_open_home(refunds):
    slack = refunds(101, 102, rules=asks(approvers=["UBEN", "UCHO"], quorum=2, grant={"for": "1h", "same": []}))
    first = home(slack, "UBEN", "1 to 2 of 2")
    slack.click(home(slack, "UCHO", "1 to 2 of 2"), "Approve", user="UCHO", reply="I rang them")
    assert home(slack, "UCHO", "Approved so far", opening=False).buttons.count("Approve") == 1
    assert "new note below" in home(slack, "UBEN", "I rang them", opening=False).text
    slack.command("/agent freeze", user="UDEE")
    cards = outline(first)[:-2]
    assert outline(home(slack, "UBEN", "frozen", opening=False))[: len(cards)] == cards


def test_any_of_thirty_requests_is_two_clicks_away(sayso, refund):
    slack = sayso([Call("refund", amount=amount) for amount in range(30)], "Done", tools=[refund])
    slack.command("/agent go")
    slack.wait_for(button="Approve")
    slack.click(home(slack, "UBEN", "of 30"), "List", user="UBEN")
    listed = home(slack, "UBEN", "1 to 30 of 30", opening=False)
    assert listed.buttons == ["Cards", *["Open"] * 30]
    assert "refund 17, none · go" in listed.text
    slack.click(listed, "Open", user="UBEN", nth=26)
    opened = home(slack, "UBEN", "27 to 27 of 30", opening=False)
    assert opened.buttons == ["Previous", "Next", "List", "Refresh", "Details", "Approve", "Decline"]

    slack.click(opened, "Decline", user="UBEN")
    home(slack, "UBEN", "Declined by", opening=False)
    slack.click(listed, "Open", user="UBEN", nth=26)
    assert "Approve" not in home(slack, "UBEN", "no longer waits", opening=False).buttons


def test_retention_removes_the_drawing_that_a_home_keeps(refunds, database_url):
    slack = refunds(101)
    slack.click(home(slack, "UBEN", "1 to 1 of 1"), "Decline", user="UBEN")
    home(slack, "UBEN", "Declined by", opening=False)
    database = slack._sayso.database

    def is_forgotten():
        retention.tidy(database, timedelta(0))
        with database.transaction(write=False) as tx:
            return not outbox.homes(tx, slack._state.team, ["UBEN"])

    slack.wait_until(is_forgotten)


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
    assert view.buttons == ["List", "Refresh", "Details", "Decline"]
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
    advice = home(slack, "UANA", "Nothing was sent", opening=False) if in_home else told(slack, "UANA", "Nothing was")
    assert "Budget: Type a number" in advice.text
    if in_home:  # Slack keeps what was typed in inputs whose ids stay.
        inputs = [[block for block in view.blocks if block["type"] == "input"] for view in (surface, advice)]
        assert inputs[0] == inputs[1]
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


def test_a_form_with_a_mistake_is_never_put_to_settle(form, monkeypatch):
    answers = []
    monkeypatch.setattr("bot.slack.listeners.clicks.settle_click", lambda *arguments: answers.append(arguments[-1]))
    slack = form(SCHEMA)
    card = slack.wait_for(button="Send")
    for user in ("UBEN", "UANA"):
        assert slack.click(card, "Send", user=user).ok
    assert answers == []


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
