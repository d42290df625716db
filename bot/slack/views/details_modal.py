"""The Details modal: the whole task, and each earlier call of the run with its result."""

import json
from contextlib import suppress
from typing import Any

from bot.slack.blocks import text, values
from bot.slack.blocks.text import Block, context, section
from bot.slack.views import card_words, modals
from bot.slack.views.details_state import Details, Step
from bot.text.literal import visible_lines
from storage.redaction.tokens import mask_tokens

_MOST_STEPS = 25
_ROOM_FOR_TASK = 40_000
_PIECE = 8000
_FRAME_OF_A_STEP = 700
"""For its heading and its notes."""


def draw(details: Details) -> dict[str, Any]:
    """Draw the modal. The steps share the room that the task leaves, and whatever is cut says so."""
    blocks = [section("*The task*"), *_task(details.task), {"type": "divider"}, section("*Before this call*")]
    steps = list(enumerate(details.steps, 1))[-_MOST_STEPS:]
    if not steps:
        blocks.append(context("The agent made no other call."))
    elif len(steps) < len(details.steps):
        blocks.append(context(f"The last {len(steps)} of {len(details.steps)} earlier calls."))
    for place, (number, step) in enumerate(steps):
        share = (modals.ROOM - text.size(blocks)) // (len(steps) - place)
        blocks += _step(number, step, min(share - _FRAME_OF_A_STEP, _PIECE))
    return modals.frame("details", "Details", blocks)


def _task(task: str) -> list[Block]:
    pieces = text.cut(visible_lines(task), _PIECE, first=_PIECE)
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
    if len(result) <= room and (outline := _as_outline(result)) and text.size(outline) <= room:
        return outline
    start = result[:room]
    while True:
        whole = start == result
        label = "Result" if whole else f"Result, only the start of {len(result):,} characters"
        drawn = values.draw(values.labelled({label: start}))
        if text.size(drawn) <= room or not start:
            return drawn
        start = start[: len(start) * 3 // 4]


def _as_outline(result: str) -> list[Block]:
    """Draw a result that is a JSON object or list. Nothing for any other."""
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(result), dict | list):
            # Again, since an escape in the JSON may have hidden a token's shape.
            return values.draw(values.labelled({"Result": mask_tokens(parsed)}))
    return []
