import pytest

from bot import tool
from bot.sandbox.message import walk
from bot.testing import Call, ScriptedModel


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
