"""How long a new card waits behind a busy channel's other messages, with Slack's latency and rate limits."""

import time
from datetime import timedelta

from benchmarks.speed.figures import Row
from bot import tool
from bot.testing import Call, Sandbox
from tests.support.sayso import config

_PAUSE_SECONDS = 4
"""Between new cards. Each takes two of the channel's posts, so they alone stay within its limit."""


@tool
def refund(amount: int) -> str:
    """Refund an amount."""
    return "Refunded."


def measure(setting):
    approvals, new_cards = setting.size(25, small=2), setting.size(6, small=1)
    shop = config(Call("refund", amount=20), "{results}", tools=[refund])
    with Sandbox(shop, latency=True, rate_limits=True) as slack:
        for number in range(approvals):
            _ask(slack, f"old {number}", hurry=True)
        slack.advance(timedelta(minutes=10))  # Every limit has passed, and Sayso has forgotten them.
        for card in [message for message in slack.messages() if "Approve" in message.buttons]:
            slack.click(card, "Approve", user="UBEN")
        waits = []
        for number in range(new_cards):
            time.sleep(_PAUSE_SECONDS if waits else 0)
            waits.append(_ask(slack, f"new {number}"))
    figure = f"{min(waits):.1f} to {max(waits):.1f} s, of {new_cards} cards"
    return [Row(f"A new card behind {approvals} approvals' edits and results", figure, "3 s", max(waits) <= 3)]


def _ask(slack, task, *, hurry=False):
    """The seconds from a command until its card is in Slack."""
    if hurry:
        slack.advance(timedelta(minutes=1))
    started = time.monotonic()
    slack.command(f"/agent {task}.")
    slack.wait_for(button="Approve", thread=slack.wait_for(f"{task}.", timeout=90), timeout=90)
    return time.monotonic() - started
