"""What surrounds a call on its card: the task, the steps before it with Details, and the rule's message."""

from itertools import groupby

from bot.slack.blocks import text
from bot.slack.blocks.post import button
from bot.slack.blocks.text import Block, context, section
from bot.slack.views import card_words
from bot.slack.views.card_state import Card
from bot.slack.views.details_state import may_show_task

DETAILS = "details"
"""The action id of the Details button."""
_LONGEST_TASK = 150
_LONGEST_MESSAGE = 500
_MOST_STEPS = 5


def shown_task(card: Card, destination: str) -> str:
    """The start of the task, or nothing where this card may not quote it."""
    if not may_show_task(card.run, destination, asked_in_public=card.asked_in_public):
        return ""
    return _start_of_task(card)


def draw_task(card: Card, destination: str) -> list[Block]:
    if task := shown_task(card, destination):
        return [text.quote(task)]
    return [context("The task was given in private. It is in Details.")] if card.summary.task and card.is_open else []


def draw_steps(card: Card) -> list[Block]:
    """Draw the names of the latest steps, beside Details. A first question to the requester needs neither."""
    steps = card.summary.steps
    if not card.run.has_model or (not steps and card.kind in ("input", "authorization")):
        return []
    names = []
    for step, repeats in groupby(steps):
        count = len(list(repeats))
        names.append(card_words.step(*step) + (f" ({count} times)" if count > 1 else ""))
    listed = ", ".join(["…", *names[-_MOST_STEPS:]] if len(names) > _MOST_STEPS else names)
    details = button("Details", DETAILS, card.request.key)
    return [section(f"Before this: {listed or 'no other calls'}") | {"accessory": details}, *_thread_was_read(card)]


def _thread_was_read(card: Card) -> list[Block]:
    """Say that more people than the requester may have had a say in the call."""
    if not (count := card.summary.thread_messages):
        return []
    messages = "1 message" if count == 1 else f"{count:,} messages"
    return [context(f"The agent read the thread where it was asked ({messages}).")]


def draw_runs_anyway(card: Card) -> list[Block]:
    """Say of a gateway call that it does not depend on its caller, who may have timed out or been interrupted."""
    if not (card.run.is_gateway_call and card.kind == "approval"):
        return []
    return [context(f"It runs when approved, even if *{text.escape(card.run.agent)}* has stopped waiting for it.")]


def draw_rule_messages(card: Card) -> list[Block]:
    messages = dict.fromkeys(part.message for part in card.requirement.parts if part.message)
    return [text.prose(text.shorten(message, _LONGEST_MESSAGE)) for message in messages]


def draw_all(card: Card) -> list[Block]:
    """Draw the most that any copy of the card has of these, to measure the room that they take."""
    return [text.quote(_start_of_task(card)), *draw_steps(card), *draw_runs_anyway(card), *draw_rule_messages(card)]


def _start_of_task(card: Card) -> str:
    return text.shorten(" ".join(card.summary.task.split()), _LONGEST_TASK)
