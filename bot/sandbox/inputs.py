"""Input blocks: what a person can enter in each, and how it reaches the app."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date

from bot.errors import SaysoError
from bot.sandbox.message import flatten, read_blocks
from bot.sandbox.mrkdwn import Json

Entry = str | Sequence[str]
Typed = Mapping[str, Entry]
"""By block id: the text, the date, or the values of the chosen options. An untouched input is left out."""

_ONE = ("static_select", "radio_buttons")
_MANY = ("multi_static_select", "checkboxes")


def inputs(blocks: list[Json]) -> list[Json]:
    return [block for block in blocks if block["type"] == "input"]


def tick_boxes(blocks: list[Json]) -> list[Json]:
    """The checkboxes that stand among buttons, each in the shape of an input block."""
    return [
        {"block_id": block["block_id"], "label": element["options"][0]["text"], "element": element}
        for block in blocks
        if block["type"] == "actions"
        for element in block["elements"]
        if element["type"] == "checkboxes"
    ]


def find_tick(blocks: list[Json], wanted: str | int) -> tuple[Json, Json]:
    """A tick box's block and its option, by its label or by the number that its label starts with."""
    offered = {words(each["text"]): (box, each) for box in tick_boxes(blocks) for each in box["element"]["options"]}
    for label, found in offered.items():
        if label == wanted or label.startswith(f"{wanted}. "):
            return found
    raise SaysoError(f"There is no tick box {wanted!r} here. The tick boxes are {list(offered)}.")


def words(text: Json) -> str:
    """A text object as a person reads it."""
    return flatten(read_blocks(text, {}))


def options(element: Json) -> list[Json]:
    return [option for group in element.get("option_groups", [element]) for option in group.get("options", [])]


def is_date(text: object) -> bool:
    if isinstance(text, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return bool(date.fromisoformat(text))
    return False


def by_label(blocks: list[Json], values: Mapping[str, Entry]) -> dict[str, Entry]:
    """From the labels that a person reads to block ids and option values. Of equal labels, the first counts."""
    labelled = {words(block["label"]): block for block in reversed(inputs(blocks))}
    typed: dict[str, Entry] = {}
    for label, entry in values.items():
        if label not in labelled:
            raise SaysoError(f"There is no input {label!r} here. The inputs are {list(labelled)[::-1]}.")
        block = labelled[label]
        if offered := {words(option["text"]): option["value"] for option in reversed(options(block["element"]))}:
            if unknown := [choice for choice in _several(entry) if choice not in offered]:
                raise SaysoError(f"{label!r} has no option {unknown[0]!r}. It has {list(offered)[::-1]}.")
            entry = [offered[choice] for choice in _several(entry)]
        typed[block["block_id"]] = entry
    return typed


def state(blocks: list[Json], typed: Typed) -> Json:
    """The `state` of a payload."""
    return {
        "values": {
            block["block_id"]: {block["element"]["action_id"]: _entered(block, typed.get(block["block_id"]))}
            for block in [*inputs(blocks), *tick_boxes(blocks)]
        }
    }


def mistakes(blocks: list[Json], typed: Typed) -> dict[str, str]:
    """What Slack itself objects to before it submits a modal, by block id. A message has no such check."""
    found = {}
    for block in inputs(blocks):
        id, element = block["block_id"], block["element"]
        [entry] = (value for key, value in _entered(block, typed.get(id)).items() if key != "type")
        if not entry:
            if not block.get("optional"):
                found[id] = "Please complete this required field."
        elif isinstance(entry, str) and len(entry) < element.get("min_length", 0):
            found[id] = f"Enter at least {element['min_length']} characters."
        elif isinstance(entry, str) and len(entry) > (most := element.get("max_length", 3000)):
            found[id] = f"Enter at most {most} characters."
    return found


def _entered(block: Json, entry: Entry | None) -> Json:
    element, label = block["element"], words(block["label"])
    kind = element["type"]
    if kind in _ONE + _MANY:
        if entry is None:
            initial = [element["initial_option"]] if "initial_option" in element else element.get("initial_options", [])
            entry = [option["value"] for option in initial]
        chosen = [option for option in options(element) if option["value"] in _several(entry)]
        if len(chosen) > (most := 1 if kind in _ONE else element.get("max_selected_items", len(chosen))):
            raise SaysoError(f"Choose at most {most} in {label!r}.")
        if kind in _MANY:
            return {"type": kind, "selected_options": chosen}
        return {"type": kind, "selected_option": chosen[0] if chosen else None}
    if not isinstance(entry, str | None):
        raise SaysoError(f"{label!r} takes a string, not {entry!r}.")
    if kind == "datepicker":
        if entry and not is_date(entry):
            raise SaysoError(f"{label!r} takes a date such as 2030-01-31, not {entry!r}.")
        return {"type": kind, "selected_date": (element.get("initial_date") if entry is None else entry) or None}
    return {"type": kind, "value": (element.get("initial_value") if entry is None else entry) or None}


def _several(entry: Entry) -> Sequence[str]:
    return ([entry] if entry else []) if isinstance(entry, str) else entry
