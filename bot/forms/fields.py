"""One thing that a form asks for, and how what was typed for it becomes a value."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, Literal

from bot.forms import reading
from bot.forms.reading import Unreadable
from bot.text.literal import show, visible

Kind = Literal["text", "integer", "number", "date", "date-time", "email", "uri", "json", "choice"]
Typed = Mapping[str, str | list[str] | None]
"""What was typed, by field name. Options go by label. None is an empty control; a name left out is untouched."""

LONGEST_IN_A_BOX = 3000
"""What one of Slack's text boxes holds."""

_READERS: dict[Kind, Callable[[str], Any]] = {
    "text": str,
    "integer": partial(reading.number, whole=True),
    "number": reading.number,
    "date": reading.day,
    "date-time": reading.moment,
    "email": reading.email,
    "uri": reading.address,
    "json": reading.json_value,
}
_YES_NO = {"y": "yes", "true": "yes", "n": "no", "false": "no"}


class Nothing(Enum):
    """Stands where a field has no value, since None is one."""

    LEFT_OUT = "the data has no such key"
    NEEDED = "an empty control is a mistake"


@dataclass(frozen=True)
class Option:
    label: str
    """On one line, with nothing hidden, and unlike the others of its field."""
    value: Any


@dataclass(frozen=True)
class LineEnds:
    """The white space of a script that a box would lose. It is put back into whatever is typed."""

    between: str
    """What ends each line but the last: LF or CRLF."""
    last: str
    """All that follows the last visible character."""

    def restore(self, typed: str) -> str:
        return typed.rstrip().replace("\r\n", "\n").replace("\n", self.between) + self.last


@dataclass(frozen=True, kw_only=True)
class Field:
    name: str
    label: str
    kind: Kind
    hint: str = ""
    options: tuple[Option, ...] = ()
    multiple: bool = False
    """Whether the value is a list."""
    other: str | None = None
    """The key in `Typed` of an answer that is none of the options, where one is allowed."""
    prefill: str | tuple[str, ...] = ""
    """The text, or the labels, that the control starts with."""
    initial: Any = Nothing.LEFT_OUT
    """The value that `prefill` stands for."""
    empty: Any = Nothing.NEEDED
    """The value that an empty control stands for."""
    line_ends: LineEnds | None = None
    """Only for a script that is being edited."""

    @property
    def required(self) -> bool:
        return self.empty is Nothing.NEEDED

    def menu(self) -> list[str]:
        """The options, for someone who types a choice. Those that are numbers themselves get no second number."""
        return [f"{n}. {each.label}" if self._numbered else each.label for n, each in enumerate(self.options, 1)]

    def read(self, typed: Typed) -> Any:
        """The value that was typed for this field, or Nothing.LEFT_OUT. Raises Unreadable."""
        given = typed.get(self.name, self.prefill) or ""
        if self.kind == "choice":
            return self._read_choice(given, typed.get(self.other) if self.other else None)
        text = given if isinstance(given, str) else "\n".join(given)
        if text and (text == self.prefill or (self.line_ends and text == str(self.prefill).lstrip())):
            return deepcopy(self.initial)
        if not text.strip():
            if self.required:
                _READERS[self.kind]("")  # most readers can say what to type
            return self._empty_value("Type an answer.")
        value = self.line_ends.restore(text) if self.line_ends else _READERS[self.kind](text)
        return [value] if self.multiple else value

    def pick(self, given: str | Sequence[str]) -> list[Option] | None:
        """The options meant by labels, or by a line of labels or menu numbers with commas between. None if unclear."""
        if isinstance(given, str):
            lines = [line for line in given.splitlines() if line.strip()]
            given = [part for line in lines for part in ([line] if self._find(line) else line.split(","))]
        found = [self._find(each) for each in given if each.strip()]
        picked = [option for option in self.options if any(option is each for each in found)]
        too_many = len(picked) > 1 and not self.multiple
        return None if None in found or too_many else picked

    def describe(self, value: Any) -> str:
        """A value of this field as a person reads it."""
        if self.multiple and isinstance(value, list):
            labels = [self._describe_one(each) for each in value]
            return ("\n" if any("," in label for label in labels) else ", ").join(labels) or "(none)"
        return self._describe_one(value)

    def _describe_one(self, value: Any) -> str:
        for option in self.options:
            if same(option.value, value):
                return option.label
        return "(none)" if value is None else show(value)

    def _read_choice(self, given: str | Sequence[str], other: str | list[str] | None) -> Any:
        picked = self.pick(given)
        if picked is None:
            raise Unreadable(self._choice_advice)
        values = [option.value for option in picked]
        if isinstance(other, str) and other.strip():
            # What is typed wins, since a radio button cannot be unpicked.
            return [*values, other] if self.multiple else other
        if not picked:
            return self._empty_value(self._choice_advice)
        if {option.label for option in picked} == set(self.prefill):
            return deepcopy(self.initial)
        return deepcopy(values if self.multiple else values[0])

    def _empty_value(self, advice: str) -> Any:
        if self.required:
            raise Unreadable(advice)
        return deepcopy(self.empty)

    def _find(self, typed: str) -> Option | None:
        """The one option that a text means, by the strictest reading that fits."""
        text = typed.strip()
        loose = text.casefold()
        yes_or_no = _YES_NO.get(loose)
        by_label = [each for each in self.options if each.label == text]
        by_any_case = [each for each in self.options if each.label.casefold() == loose]
        by_synonym = [each for each in self.options if isinstance(each.value, bool) and each.label.lower() == yes_or_no]
        by_number = [each for n, each in enumerate(self.options, 1) if self._numbered and str(n) == text]
        for found in (by_label, by_any_case, by_synonym, by_number):
            if len(found) == 1:
                return found[0]
        return None

    @property
    def _numbered(self) -> bool:
        return not any(option.label.isdigit() for option in self.options)

    @property
    def _choice_advice(self) -> str:
        labels = ", ".join(option.label for option in self.options)
        how = "Choose from" if self.multiple else "Choose one of"
        what = f"{how}: {labels}" if len(labels) <= 150 else f"{how} the options"
        return what + (", or type another answer." if self.other else ".")


def same(one: Any, other: Any) -> bool:
    """Whether two values are equal as JSON, where true is not 1."""
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def options_of(pairs: Sequence[tuple[Any, Any]]) -> tuple[Option, ...]:
    """Make options from (title or None, value) pairs. Where two labels are equal, their values tell them apart."""
    distinct = {json.dumps(value, sort_keys=True): (title, value) for title, value in pairs}
    labels = [one_line(title if isinstance(title, str) else "") or _spell(value) for title, value in distinct.values()]
    labels = [
        label if labels.count(label) == 1 else f"{label} ({one_line(json.dumps(value, ensure_ascii=False))})"
        for label, (_, value) in zip(labels, distinct.values(), strict=True)
    ]
    if len(set(labels)) < len(labels):
        labels = [f"{label} #{n}" for n, label in enumerate(labels, 1)]
    return tuple(Option(label, value) for label, (_, value) in zip(labels, distinct.values(), strict=True))


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value is None:
        return "(none)"
    return (one_line(value) if isinstance(value, str) else "") or one_line(json.dumps(value, ensure_ascii=False))
