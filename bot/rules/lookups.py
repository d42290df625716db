"""Looked-up groups: how the config defines one, and what a requirement knows of it. Pure."""

import hashlib
import json
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, field_validator

from bot.rules.cel import conditions, expressions
from bot.rules.cel.conditions import Condition, ConditionError
from bot.rules.helper_call import HelperCall
from bot.rules.people import is_email, is_user_id
from bot.text.durations import Duration

MOST_MEMBERS = 200
ROUNDS_AN_ANSWER_LASTS = 3
"""An answer that is older than this many times `every` admits nobody."""

_VARIABLES = ("args", "tool", "agent", "requester", "channel")
"""Not `now`: cards share an answer, and it is read again long after their calls were made."""


class LookedUp(BaseModel):
    """A looked-up group as it is stored. That leaves out the helper's `args`, which may hold a secret."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: str
    """A digest of its definition. It finds the helper call again, under any name and on any replica that has it."""
    tool: str
    arguments: tuple[str, ...] = ()
    """The arguments of a call that it reads."""
    variables: tuple[str, ...] = ()
    """What else it reads of a call."""
    key: str | None = None
    """On a Request: names its answer, which all Requests with the same inputs share."""
    members: tuple[str, ...] | None = None
    """On a Request: the user ids and emails that count now. None until they have been read."""
    newcomers: tuple[str, ...] = ()
    """Those of `members` who came after the first reading."""
    problem: str | None = None
    """Why it has no members, unless the answer just named none."""

    def inputs(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        """All of a call that its answer can depend on."""
        args = {name: value for name, value in variables["args"].items() if name in self.arguments}
        return {"args": args, **{name: variables[name] for name in self.variables}}

    def unread(self) -> "LookedUp":
        return LookedUp(version=self.version, tool=self.tool, arguments=self.arguments, variables=self.variables)

    def with_members(self, members: tuple[str, ...], problem: str | None) -> "LookedUp":
        before = members if self.members is None else self.members
        newcomers = tuple(name for name in members if name in self.newcomers or name not in before)
        return self.model_copy(update={"members": members, "newcomers": newcomers, "problem": problem})


class Lookup(HelperCall):
    """An entry of `groups` whose people a tool names."""

    variables: ClassVar[tuple[str, ...]] = _VARIABLES

    pick: Annotated[str, Field(min_length=1)]
    every: Duration = timedelta(minutes=5)

    @field_validator("pick")
    @classmethod
    def _reads_the_result(cls, pick: str) -> str:
        parsed = conditions.parse(pick.strip(), ("result", *_VARIABLES))
        if "result" not in parsed.variables:
            raise ValueError("it never reads the tool's answer. Write `result`, or `result.users.map(u, u.email)`")
        _check_arguments_are_named([parsed])
        return parsed.source

    @field_validator("args")
    @classmethod
    def _name_their_arguments(cls, args: dict[str, Any]) -> dict[str, Any]:
        _check_arguments_are_named(expressions.check_template(args, _VARIABLES, "args"))
        return args

    @field_validator("every")
    @classmethod
    def _is_no_flood(cls, every: timedelta) -> timedelta:
        if every < timedelta(seconds=1):
            raise ValueError("this would call the tool without pause. Write 1s or more, such as 5m")
        return every

    def describe(self) -> LookedUp:
        found = expressions.check_template(self.args, _VARIABLES, "args")
        found.append(conditions.parse(self.pick, ("result", *_VARIABLES)))
        named = {name for expression in found for name in expression.variables}
        definition = json.dumps([self.tool, self.args, self.pick], sort_keys=True)
        return LookedUp(
            version=hashlib.sha256(definition.encode()).hexdigest()[:16],
            tool=self.tool,
            arguments=tuple(sorted({name for expression in found for name in expression.arguments})),
            variables=tuple(sorted(named - {"args", "result"})),
        )

    def members_in(self, result: Any, variables: Mapping[str, Any]) -> tuple[str, ...]:
        """The people in a tool's answer. Raises ConditionError.

        Only user ids and emails count, so that no answer can admit `anyone` or another group.
        """
        picked = expressions.value_of(self.pick, {**variables, "result": result})
        items = picked if isinstance(picked, list) else [picked]
        texts = [item.strip() for item in items if isinstance(item, str)]
        members = {text.lower() if is_email(text) else text for text in texts if is_email(text) or is_user_id(text)}
        if items and not members:
            raise ConditionError("it gives neither Slack user ids nor emails")
        if len(members) > MOST_MEMBERS:
            raise ConditionError(f"it gives more than {MOST_MEMBERS} people")
        return tuple(sorted(members))


def _check_arguments_are_named(found: list[Condition]) -> None:
    """Answers are shared, and grants are scoped, by the arguments that a look-up names."""
    if any(expression.reads_all_arguments for expression in found):
        raise ValueError("a look-up cannot read `args` as a whole. Name each argument, as in args.service")
