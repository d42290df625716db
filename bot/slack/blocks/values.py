"""Named values as rich text. A value is always code, and a label never is, so no value can pass for a label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.slack.blocks import text
from bot.slack.blocks.text import Block
from bot.text.outline import ShownValue, entries, name_of

PREVIEW = "Preview"
"""Our only label that is one plain word. An argument of this name is quoted."""
_FIRST_LINES = 5
_FIRST_CHARACTERS = 240
_LONGEST_LABEL = 100


@dataclass(frozen=True)
class Value:
    entry: ShownValue
    is_argument: bool
    """An argument's name is bold. Any other label is Sayso's own, and in italics."""


def of_arguments(args: Mapping[str, object]) -> list[Value]:
    """Arguments in their order, but scripts and outlines last, so that no short one is lost behind them."""
    by_label = {f'"{name}"' if name == PREVIEW else name_of(name): value for name, value in args.items()}
    laid_out = [entries(label, value) for label, value in by_label.items()]
    return [Value(entry, True) for each in sorted(laid_out, key=lambda each: bool(each[0].note)) for entry in each]


def labelled(by_label: Mapping[str, object]) -> list[Value]:
    """Values that are no arguments, under labels of our own."""
    return [Value(entry, False) for label, value in by_label.items() for entry in entries(label, value)]


def labelled_object(label: str, value: Mapping[str, object]) -> list[Value]:
    """An object under a label of our own that only ever has one. So it needs no note to tell it from a text."""
    outline, *scripts = entries(label, value)
    return [Value(entry, False) for entry in (replace(outline, note=""), *scripts)]


def draw(values: Sequence[Value]) -> list[Block]:
    """Draw values whole, in one block: a short one beside its label, and any other in a box beneath it."""
    elements: list[Block] = []
    for value in values:
        entry, style = value.entry, "bold" if value.is_argument else "italic"
        if entry.is_short:
            _add_line(elements, _span(f"{entry.label}: ", style), _span(entry.text, "code"))
            continue
        _add_line(elements, _span(entry.label, style))
        elements.append({"type": "rich_text_preformatted", "elements": [{"type": "text", "text": entry.text}]})
        if entry.note:
            _add_line(elements, _span(entry.note, "italic"))
    return [{"type": "rich_text", "elements": elements}] if elements else []


def draw_tightly(values: Sequence[Value]) -> list[Block]:
    """Draw values whole in the least room: in one box, a line each, unless one of them needs a box of its own."""

    def takes_a_line(value: Value) -> bool:
        entry = value.entry
        if any(f"{other.entry.label}:" in entry.text for other in values):
            return False  # Where its line wraps, it could pass for the other.
        return entry.is_short if value.is_argument else not entry.note and " ".join(entry.text.split()) == entry.text

    if not values or not all(map(takes_a_line, values)):
        return draw(values)
    lines = "\n".join(f"{value.entry.label}: {value.entry.text}" for value in values)
    box = {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": lines}]}
    return [{"type": "rich_text", "elements": [box]}]


def start_of(value: Value) -> Value:
    """What stands for a value that is too long for its place: its first lines and its size."""
    entry = value.entry
    lines = entry.text.split("\n")
    start = text.shorten("\n".join(lines[:_FIRST_LINES]), _FIRST_CHARACTERS)
    size = f"{len(entry.text):,} characters" + (f" in {len(lines):,} lines" if len(lines) > 1 else "")
    label = text.shorten(entry.label, _LONGEST_LABEL)
    if start == entry.text:
        return replace(value, entry=replace(entry, label=label))
    return replace(value, entry=ShownValue(label, start if start.strip() else "…", f"Only the start of {size}"))


def in_parts(values: Sequence[Value]) -> list[list[Block]]:
    """Lay values over as many messages as they take, whole."""
    items: list[tuple[str, str] | Block] = []
    for value in values:
        entry = value.entry
        items.append((f"Argument {entry.label}" if value.is_argument else entry.label, entry.text))
        if entry.note:
            items.append(text.paragraph(_span(entry.note, "italic")))
    return text.literal_parts(items)


def words(label: str, said: str) -> Block:
    """Somebody's words after a label of our own. They are kept to one paragraph, so they cannot start another."""
    return text.paragraph(_span(f"{label}: ", "italic"), {"type": "text", "text": text.in_one_line(said)})


def _add_line(elements: list[Block], *spans: Block) -> None:
    if elements and elements[-1]["type"] == "rich_text_section":
        elements[-1]["elements"] += [{"type": "text", "text": "\n"}, *spans]
    else:
        elements.append({"type": "rich_text_section", "elements": list(spans)})


def _span(shown: str, style: str) -> Block:
    return {"type": "text", "text": shown, "style": {style: True}}
