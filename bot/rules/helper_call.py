"""A helper call as the config has it: `{tool, args}`. `bot/runs/helper_call.py` makes one."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, SerializationInfo, field_serializer, field_validator

from bot.rules.cel import conditions, expressions
from bot.tools import Tool

FOR_STORAGE = {"for": "storage"}
"""The context in which a helper call is serialised without its `args`."""


class HelperCall(BaseModel):
    """A use of any of the config's tools, without the model. Each key that holds one has its own subclass."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    variables: ClassVar[tuple[str, ...]] = conditions.VARIABLES
    """What the expressions in `args` may name."""
    runs_before_approval: ClassVar[bool] = True

    tool: Annotated[str, Field(min_length=1)]
    args: dict[str, JsonValue] = {}
    """They may hold a `${VARIABLE}`'s value, so they are never stored."""
    safe: bool = False
    """The operator's word that, with these arguments, a tool that is not read-only changes nothing."""

    @field_validator("args")
    @classmethod
    def _can_be_read(cls, args: dict[str, JsonValue]) -> dict[str, JsonValue]:
        expressions.check_template(args, cls.variables, "args")
        return args

    @field_serializer("args")
    def _unless_it_is_stored(self, args: dict[str, JsonValue], info: SerializationInfo) -> dict[str, JsonValue]:
        return {} if info.context == FOR_STORAGE else args

    @property
    def arguments_read(self) -> list[str]:
        """The gated call's arguments that its expressions name."""
        found = expressions.check_template(self.args, self.variables, "args")
        return list(dict.fromkeys(name for expression in found for name in expression.arguments))

    def why_unsafe(self, tool: Tool) -> str | None:
        """Why it may not use this tool, if that is so."""
        if tool.read_only or self.safe or not self.runs_before_approval:
            return None
        return (
            f"{tool.name} is not read-only, and would run before anyone has approved. "
            "Mark it read-only, or add `safe: true` if with these arguments it changes nothing"
        )

    def arguments_for(self, tool: Tool, variables: Mapping[str, Any], offered: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `offered` that the tool takes, overlaid by `args`. Raises ConditionError."""
        listed, takes_any = tool.parameters.get("properties", {}), tool.parameters.get("additionalProperties")
        taken = {name: value for name, value in offered.items() if name in listed or takes_any}
        return {**taken, **expressions.fill(self.args, variables, "args")}
