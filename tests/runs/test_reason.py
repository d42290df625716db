"""The agent's reason, and the rule keys that are about words: `id`, `message` and `require`."""

import pytest
from pydantic import SecretStr

from bot import Client, NotApproved, SaysoError, tool
from bot.runs import reason
from bot.testing import Call, ScriptedModel
from storage.tables import calls, runs, transcripts
from tests.support.loop import ASK_REFUND, answer
from tests.support.rules import ask, asks, audited, refunding
from tests.support.sayso import told


@tool
def refund(amount: int) -> str:
    return "refunded"


@pytest.mark.parametrize(
    ("rules", "asked_why"),
    [
        (None, []),
        ([], ["refund"]),
        ([{"tool": "refund", "action": "allow"}], []),
        ([{"tool": "refund", "action": "deny"}], []),
        ([{"tool": "refund", "when": "args.amount < 5", "action": "allow"}], ["refund"]),
        ([{"tool": "*", "action": "allow", "require": "reason"}], ["refund", "ask", "question"]),
        ([{"tool": "ask", "when": "args.id == 'x'", "action": "ask"}], ["refund", "ask"]),
    ],
)
def test_only_a_tool_that_may_need_a_card_asks_the_model_why(bench, rules, asked_why):
    run = bench.open(rules=rules).run("support", "go")
    setup = bench.read(lambda tx: transcripts.setup_of(tx, runs.get(tx, run.id)))
    assert [each["name"] for each in setup.tools if "sayso_why" in each["parameters"].get("required", ())] == asked_why


def test_the_parameters_own_description_is_no_reason():
    description = reason.schema_asking_why(refund)["properties"]["sayso_why"]["description"]
    assert reason.split(refund, {"amount": 1, "sayso_why": description}) == ({"amount": 1}, "")


def test_the_reason_reaches_people_masked_and_capped_and_is_no_part_of_the_call(bench):
    @tool
    def login(password: SecretStr) -> str:
        return "in"

    why = "It is broken, and hunter2-long works. " + "x" * 600
    turn = [Call("refund", order="A", sayso_why=why), Call("login", password="hunter2-long", sayso_why=["no text"])]
    runtime = bench.open(turn, rules=ASK_REFUND, tools=[bench.refund, login])
    run = runtime.run("support", "go")
    data = run.pending[0].data
    assert data["args"] == {"order": "A", "amount": 5}
    assert (len(data["why"]), data["why"][:35]) == (500, "It is broken, and •••••• (secret) w")
    assert "why" not in run.pending[1].data
    assert "hunter2" not in str(bench.events())
    answer(runtime, run)
    assert bench.ledger == [("A", 5)]


def test_without_a_reason_the_text_beside_the_call_serves(bench):
    class Talkative(ScriptedModel):
        def complete(self, *given):
            reply = super().complete(*given)
            return type(reply)(reply.raw, "The lid is cracked.", reply.calls)

    model = Talkative([Call("refund", order="A")])
    run = bench.open(model=model, rules=[{**ASK_REFUND[0], "require": ["reason"]}]).run("support", "go")
    assert run.pending[0].data["why"] == "The lid is cracked."


def test_a_rule_can_require_a_reason_and_the_model_can_then_give_one(bench):
    steps = Call("refund", order="A", sayso_why=" "), Call("refund", order="A", sayso_why="Cracked.")
    run = bench.open(*steps, rules=[{**ASK_REFUND[0], "id": "refunds", "require": "reason"}]).run("support", "go")
    first, second = bench.read(calls.of_run, run.id)
    assert "rule refunds requires a reason" in first.output
    assert (second.state, second.reason) == ("waiting", "Cracked.")


def test_an_outside_agent_gives_its_reason_as_why(api, database_url):
    served = api(rules=[{"agent": "ci", "tool": "deploy", "action": "allow", "id": "deploys", "require": "reason"}])
    client = Client(served.url, served.key)
    with pytest.raises(NotApproved, match="with one in `why`"):
        client.gate("deploy", {"version": 2})
    assert client.gate("deploy", {"version": 2}, why="Tests are green.") == {"version": 2}
    first = audited(database_url, "call.ready")[-1]
    assert (first["reason"], first["rule"], first["rule_id"]) == ("Tests are green.", 1, "deploys")


def test_a_rule_can_require_a_note_with_each_approval_but_not_with_a_decline(sayso):
    slack = sayso(model=refunding(), tools=[refund], rules=asks(require=["note"]))
    card = ask(slack, 20)
    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "requires a note")
    slack.click(card, "Approve", user="UBEN", reply="Saw the photos")
    slack.wait_for("Result: refunded")
    slack.click(ask(slack, 30), "Decline", user="UBEN")
    slack.wait_for("Result: declined")


def test_the_message_of_a_deny_reaches_the_model_and_the_thread_once(sayso):
    rules = [{"id": "no-refunds", "tool": "refund", "action": "deny", "message": "Ask <!here> in *billing*."}]
    slack = sayso(
        [Call("refund", amount=1), Call("refund", amount=2)], "Result: {results}", tools=[refund], rules=rules
    )
    slack.command("/agent go")
    slack.wait_for("Result: Not run: rule no-refunds does not allow refund. Ask")
    (notice,) = [each for each in slack.messages() if "The rules do not allow this call" in each.text]
    assert "Ask <!here> in *billing*." in notice.text


@pytest.mark.parametrize(
    ("rules", "problem"),
    [
        ([{"id": "a"}, {"id": "a"}], "an earlier rule is 'a' too"),
        ([{"id": "two words"}], "is not an id"),
        ([{"require": ["notes"]}], "'reason' or 'note'"),
        ([{"action": "allow", "require": "note"}], "nobody approves"),
        ([{"action": "allow", "together": True}], "means nothing"),
    ],
)
def test_a_mistake_in_these_keys_is_refused(bench, rules, problem):
    with pytest.raises(SaysoError, match=problem):
        bench.open(rules=[{**ASK_REFUND[0], **rule} for rule in rules])
