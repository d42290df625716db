"""How many posts and edits a conversation costs, with Slack's latency and rate limits."""

import time
from collections import Counter

from benchmarks.speed.figures import Row
from bot import tool
from bot.testing import Call, Sandbox, ScriptedModel
from tests.support.sayso import closed, config

SET_STATUS = "assistant.threads.setStatus"
POSTS_AND_EDITS = ("chat.postMessage", "chat.update", "chat.postEphemeral", "response_url")
SIX_MESSAGES = ("hello", "look up my order", "which colour?", "look up the other", "refund it", "thanks")
_MOST_FOR_A_MESSAGE = 2.0


def shop(model_seconds=0, tool_seconds=0):
    """A config whose agent looks things up freely, and needs an approval to refund."""

    @tool(read_only=True)
    def look_up() -> str:
        """Look an order up."""
        time.sleep(tool_seconds)
        return "Found."

    @tool
    def refund() -> str:
        """Refund an order."""
        time.sleep(tool_seconds)
        return "Refunded."

    def reply(task, results):
        time.sleep(model_seconds)
        if not results and task.startswith(("look up", "refund")):
            return Call("refund" if task.startswith("refund") else "look_up")
        return f"Answered: {task}"

    return config(model=ScriptedModel(reply), tools=[look_up, refund])


def converse(slack, messages, person_seconds=0):
    """Send each message once the last is answered, and approve each card. Returns Sayso's calls, by method."""
    thread = None
    for number, words in enumerate(messages):
        task = f"{words} ({number})"
        said = slack.say(f"@Sayso {task}", thread=thread)
        thread = thread or said
        if words.startswith("refund"):
            card, status = slack.wait_for(button="Approve"), slack.wait_for(button="Cancel")
            time.sleep(person_seconds)
            slack.click(card, "Approve", user="UBEN")
            closed(slack, status, "Done")  # The last of a run's edits.
        slack.wait_for(f"Answered: {task}", timeout=30)
        time.sleep(person_seconds)
    return Counter(call.method for call in slack.calls)


def measure(setting):
    messages = SIX_MESSAGES * setting.size(2, small=1)
    pace = setting.size(1, small=0)
    with Sandbox(shop(model_seconds=2 * pace, tool_seconds=0.5 * pace), latency=True, rate_limits=True) as slack:
        made = converse(slack, messages, person_seconds=pace)
    cost = sum(made[method] for method in POSTS_AND_EDITS) / len(messages)
    figure = f"{cost:.2f}, and {made[SET_STATUS] / len(messages):.2f} calls for the thinking status"
    measured = "Posts and edits a message, in a conversation where one in six needs a card"
    return [Row(measured, figure, f"at most {_MOST_FOR_A_MESSAGE}", cost <= _MOST_FOR_A_MESSAGE)]
