"""A form, and the data of its Answer."""

from dataclasses import dataclass
from typing import Any

from bot.errors import SaysoError
from bot.forms import checking
from bot.forms.fields import Field, Nothing, Typed, one_line, same
from bot.forms.reading import Unreadable


class Undrawable(SaysoError):
    """The form cannot be asked faithfully. The message names the field and the cause, and is untrusted text."""

    def __init__(self, field: str | None, cause: str) -> None:
        subject = "it" if field is None else f"the field “{one_line(field)[:80]}”"
        super().__init__(f"The form cannot be shown: {subject} {cause}.")


class Mistakes(SaysoError):
    """What was typed cannot be used. The message has a line for each field, and is untrusted text."""

    def __init__(self, fields: tuple[Field, ...], by_field: dict[str, str], *, overall: bool = False) -> None:
        self.overall = overall
        """Whether each field is right alone, and they do not fit together. That is told at the first field."""
        wrong = [field for field in fields if field.name in by_field]
        self.by_field = {field.name: by_field[field.name] for field in wrong}
        """What to type instead, by field name."""
        super().__init__("\n".join(f"{field.label}: {by_field[field.name]}" for field in wrong))


@dataclass(frozen=True)
class Form:
    fields: tuple[Field, ...]
    schema: dict[str, Any] | None = None
    """What the data must satisfy. None for a form of questions."""

    def read(self, typed: Typed) -> dict[str, Any]:
        """The Answer's data. Raises Mistakes, with every field that has one."""
        data: dict[str, Any] = {}
        unread: dict[str, str] = {}
        for field in self.fields:
            try:
                if (value := field.read(typed)) is not Nothing.LEFT_OUT:
                    data[field.name] = value
            except Unreadable as error:
                unread[field.name] = str(error)
        problems = {} if self.schema is None else checking.problems(self.schema, data)
        overall = problems.pop(None, None)
        # A value that the form itself offered is not the person's mistake.
        changed = [field.name for field in self.fields if not same(data.get(field.name), field.initial)]
        mistakes = {name: problems[name] for name in changed if name in problems} | unread
        if mistakes or overall:
            raise Mistakes(self.fields, mistakes or {self.fields[0].name: str(overall)}, overall=not mistakes)
        return {"answers": list(data.values())} if self.schema is None else data

    def describe(self, data: dict[str, Any]) -> list[tuple[str, str]]:
        """A label and a value, both untrusted text, for each field that `data` holds."""
        if self.schema is None:
            answers = data.get("answers")
            names = [field.name for field in self.fields]
            data = dict(zip(names, answers, strict=False)) if isinstance(answers, list) else {}
        return [(field.label, field.describe(data[field.name])) for field in self.fields if field.name in data]
