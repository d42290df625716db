"""The Details modal: the whole task, and each earlier call of the run with its result."""

from typing import Any

from bot.slack.blocks import text, values
from bot.slack.blocks.text import Block, context, section
from bot.slack.views import card_words, modals
from bot.slack.views.details_state import Details, Step
from bot.text.literal import visible

_MOST_STEPS = 25
_ROOM_FOR_TASK = 40_000
_PIECE = 8000
_FRAME_OF_A_STEP = 700
"""For its heading and its notes."""


def draw(details: Details) -> dict[str, Any]:
    """Draw the modal. The steps share the room that the task leaves, and whatever is cut says so."""
    blocks = [section("*The task*"), *_task(details.task)]
    steps = list(enumerate(details.steps, 1))[-_MOST_STEPS:]
    if not steps:
        blocks.append(context("The agent made no call before this one."))
    elif len(steps) < len(details.steps):
        blocks.append(context(f"The last {len(steps)} of {len(details.steps)} earlier calls."))
    for place, (number, step) in enumerate(steps):
        share = (modals.ROOM - text.size(blocks)) // (len(steps) - place)
        blocks += _step(number, step, min(share - _FRAME_OF_A_STEP, _PIECE))
    return modals.frame("details", "Details", blocks)


def _task(task: str) -> list[Block]:
    pieces = text.cut(visible(task.replace("\r\n", "\n")), _PIECE, first=_PIECE)
    shown = pieces[: _ROOM_FOR_TASK // _PIECE]
    rest = [context("The rest is more than Slack can show here.")] if len(shown) < len(pieces) else []
    return [*map(text.quote, shown), *rest]


def _step(number: int, step: Step, room: int) -> list[Block]:
    arguments = values.of_arguments(step.args)
    drawn = values.draw(arguments)
    if text.size(drawn) > room // 2:
        drawn = values.draw([values.start_of(value) for value in arguments])
    if text.size(drawn) > room // 2:
        drawn = [context("Its arguments are too long to show here.")]
    heading = section(f"*{number}.* {card_words.step(step.tool, step.outcome)}")
    return [heading, *drawn, *_result(step.result, room - text.size(drawn))]


def _result(result: str, room: int) -> list[Block]:
    start = result[:room]
    while True:
        whole = start == result
        label = "Result" if whole else f"Result, only the start of {len(result):,} characters"
        drawn = values.draw(values.labelled({label: start}))
        if text.size(drawn) <= room or not start:
            return drawn
        start = start[: len(start) * 3 // 4]
