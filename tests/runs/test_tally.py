"""A run says what ran and what did not, whatever its model says."""

from datetime import timedelta

from pydantic import SecretStr

from bot import tool
from bot.testing import Call, ScriptedModel
from tests.support.rules import ask, refunding
from tests.support.sayso import closed


@tool
def refund(amount: int) -> str:
    return "refunded"


@tool(read_only=True)
def get_order(number: int) -> str:
    return "paid"


def test_a_run_whose_only_call_did_not_go_ahead_is_not_called_done(sayso):
    rules = [{"tool": "refund", "when": "args.amount > 100", "action": "deny"}]
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    slack.click(ask(slack, 1), "Decline", user="UBEN")
    slack.command("/agent 900")
    ask(slack, 2)
    slack.advance(timedelta(days=2))
    slack.command("/agent freeze", user="UDEE")
    slack.command("/agent 3")
    for why in ("it was declined", "the rules do not allow it", "nobody answered in time", "the workspace is frozen"):
        assert "Ended, but no call succeeded" in slack.wait_for(f"refund did not go ahead: {why}.").text
    slack.command("/agent status")
    assert slack.wait_for("Your runs").text.count("no call succeeded") == 4
    assert not any("Done" in message.text for message in slack.messages())


def test_the_api_and_the_status_count_calls_and_leave_out_a_mistake_that_the_model_corrected(api):
    both = [Call("get_order", number=1), Call("get_order", number=2), Call("refund", amount=5)]
    served = api(Call("get_order", number="one"), both, "All refunded!", tools=[get_order, refund])
    run = served.post("/v1/runs", {"task": "go"}).json()
    served.slack.click(served.slack.wait_for(button="Decline"), "Decline", user="UBEN")
    ended = served.get(f"/v1/runs/{run['id']}?wait=10").json()
    assert ended["status"] == "done"
    assert ended["calls"] == [
        {"tool": "get_order", "outcome": "succeeded", "count": 2, "why": None},
        {"tool": "refund", "outcome": "refused", "count": 1, "why": "declined"},
    ]
    served.slack.wait_for("refund did not go ahead: it was declined. Ran: get_order ×2.")


def test_correcting_one_of_two_mistakes_is_not_called_done(sayso):
    mistakes = [Call("get_order", number="one"), Call("get_order", number="two")]
    slack = sayso(model=ScriptedModel([mistakes, Call("get_order", number=1), "Both are paid."]), tools=[get_order])
    slack.command("/agent go")
    status = slack.wait_for("get_order did not go ahead: it failed a check or a dry run. Ran: get_order.")
    assert "not every call succeeded" in status.text


def test_a_tool_cannot_pass_its_output_off_as_a_refusal(sayso):
    @tool
    def rotate(password: SecretStr) -> str:
        return f"Not run: server rejected {password.get_secret_value()}"

    slack = sayso(model=ScriptedModel([Call("rotate", password="hunter2-long"), "Over."]), tools=[rotate])
    slack.command("/agent go")
    card = slack.wait_for(button="Approve")
    slack.click(card, "Approve", user="UBEN")
    assert "Not run" not in closed(slack, card, "rotate ran").text
    assert not any("hunter2" in message.text for message in slack.messages())
