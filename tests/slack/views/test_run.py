import pytest

from bot import tool
from bot.sandbox.message import walk
from bot.testing import Call, ScriptedModel
from tests.support.sayso import hurry


@tool(read_only=True)
def look() -> str:
    """Look."""
    return "nothing"


@pytest.mark.parametrize("limit", ["max_turns", "max_tool_calls", "token_budget"])
def test_a_run_that_reaches_a_limit_names_it(sayso, limit):
    slack = sayso(model=ScriptedModel(lambda task, results: Call("look")), tools=[look], **{limit: 2})
    slack.command("/agent go")
    status = slack.wait_for("Stopped early")
    assert limit in status.text
    assert limit in slack.wait_for("The run stopped early", thread=status).text


def test_a_long_result_is_formatted_split_in_order_and_pings_nobody(sayso):
    lines = [f"- **item {n}** <!channel> <@UBEN> @here" for n in range(300)]
    slack = sayso("# Report\n\n" + "\n".join(lines) + "\n\nThe end")
    slack.fail("files.getUploadURLExternal", error="file_uploads_disabled")
    slack.command("/agent go")
    parts = slack.messages(thread=slack.wait_for("\nThe end"))
    assert len(parts) > 1
    bold = [node["text"] for part in parts for node in walk(part.blocks) if node.get("style") == {"bold": True}]
    assert bold == ["Report", *(f"item {n}" for n in range(300))]
    assert not any(part.pings for part in parts)


def test_an_empty_result_still_ends_the_thread(sayso):
    slack = sayso(" ")
    slack.command("/agent go")
    assert slack.wait_for("nothing to add").thread_ts


def test_the_status_follows_the_run(sayso, gate):
    @tool
    def deploy() -> str:
        """Deploy."""
        gate.wait()
        return "ok"

    slack = sayso(Call("deploy"), "Finished", tools=[deploy])
    slack.command("/agent go")
    status = slack.wait_for("Waiting for an answer", button="Cancel")
    slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
    assert slack.wait_for("Working", button="Cancel").ts == status.ts
    gate.set()
    assert slack.wait_for("Done · run").ts == status.ts


@pytest.fixture
def overran(sayso, gate):
    """A call whose first attempt waits for the gate, past its timeout. Gives the app, the card and the attempts."""
    attempts = []

    @tool(timeout=0.05)
    def deploy() -> str:
        """Deploy."""
        attempts.append(True)
        if len(attempts) > 1:
            return "the repeat's result"
        gate.wait(30)
        return "the first result"

    slack = sayso(Call("deploy"), "Finished", tools=[deploy], rules=[{"tool": "deploy", "action": "allow"}])
    slack.command("/agent go")
    return slack, slack.wait_for(button="Run again"), attempts


def test_a_late_result_is_shown_as_it_was_even_if_a_repeat_starts_before_slack_takes_it(overran, gate):
    slack, card, attempts = overran
    outage = slack.fail("chat.postMessage", times=None)
    gate.set()
    slack.wait_until(lambda: outage.hits)
    slack.wait_until(lambda: len(attempts) == 2 or not slack.click(card, "Run again", user="UANA").ok)
    outage.clear()
    assert "the first result" in hurry(slack, "finished after all").text


def test_the_thread_is_warned_when_an_attempt_that_seemed_dead_returns_after_its_repeat(overran, gate, monkeypatch):
    slack, card, attempts = overran
    monkeypatch.setattr("storage.db.transaction.Tx.is_running", lambda *_: False)  # as a frozen replica looks
    slack.click(card, "Run again", user="UANA")
    slack.wait_until(lambda: len(attempts) == 2)
    gate.set()
    assert "the first result" in slack.wait_for("may have happened twice", thread=card).text


def test_a_secret_argument_that_the_model_repeats_is_masked_in_its_reply(sayso, refund):
    rules = [{"tool": "refund", "action": "allow", "secret": ["note"]}]
    slack = sayso(Call("refund", amount=1, note="open-sesame"), "I used open-sesame.", tools=[refund], rules=rules)
    slack.command("/agent go")
    slack.wait_for("I used •••••• (secret).")
    assert "sesame" not in str(slack.calls)


def test_a_secret_argument_of_an_earlier_run_is_masked_in_a_follow_up(sayso, refund):
    rules = [{"tool": "refund", "action": "allow", "secret": ["note"]}]
    script = [Call("refund", amount=1, note="open-sesame"), "Done.", "It was open-sesame."]
    slack = sayso(*script, tools=[refund], rules=rules)
    slack.command("/agent go")
    slack.say("@Sayso what was the note?", thread=slack.wait_for("Done."))
    slack.wait_for("It was •••••• (secret).")
    assert "sesame" not in str(slack.calls)
