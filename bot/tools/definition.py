"""What the loop knows of a tool, wherever the tool runs."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from bot.contract import Answer, ToolResult
from bot.errors import SaysoError
from bot.tools.outcomes import ErrorResult, NotCallable, Outage, Outcome, Output
from storage.records import CommandLine, Preview
from storage.redaction.secrets import scrub, texts


class BadArguments(SaysoError):
    """The call cannot run as written. The message tells the model how to fix it, and holds no secret."""


class OutcomeUnknown(SaysoError):
    """The tool started, and nobody knows whether it had its effect."""


class NotStarted(SaysoError):
    """The tool could not be reached, so it is known to have had no effect."""


class ArgumentsRejected(NotStarted):
    """The tool's server was reached, and would not take these arguments."""


class Suspension(ToolResult):
    """A pending result, with something that the tool needs back and that no card or model may see."""

    resume_state: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a tool may know of its call. Annotate a parameter with `Context` to get it."""

    answer: Answer | None = None
    """The Answer to the Request that this tool raised. None until it has asked."""
    run_id: str = ""
    requester: str | None = None
    """The Slack user id of whoever started the run. None in the library."""
    approvers: tuple[str, ...] = ()
    """The user ids of those who approved this call."""
    idempotency_key: str = ""
    """The same for every attempt at one call."""


@dataclass(frozen=True)
class Arguments:
    """A call's arguments after validation, as plain JSON."""

    values: dict[str, Any] = field(repr=False)
    """What the tool will get."""
    shown: dict[str, Any]
    """The same, with each secret masked."""


@dataclass(kw_only=True, eq=False)
class Tool(ABC):
    name: str
    description: str = ""
    parameters: dict[str, Any] = field(repr=False)
    """A JSON Schema."""
    read_only: bool = False
    idempotent: bool = False
    timeout: float | None = None
    """Seconds."""
    stops_itself: bool = False
    """Whether `run` ends at the timeout, by raising OutcomeUnknown. Otherwise the loop only stops waiting."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}", self.name):
            raise SaysoError(
                f"Models do not accept {self.name!r} as a tool's name. "
                "Use at most 64 ASCII letters, digits, _ and -, starting with a letter or _."
            )
        # read_only="false" is true to Python, and would let the tool run unasked.
        if not isinstance(self.read_only, bool) or not isinstance(self.idempotent, bool):
            raise SaysoError(f"Tool {self.name!r}: read_only and idempotent must be True or False.")
        if self.timeout is not None and not (type(self.timeout) in (int, float) and 0 < self.timeout < math.inf):
            raise SaysoError(f"Tool {self.name!r}: timeout must be a number of seconds above zero, such as 30.")

    @property
    def is_safe_to_repeat(self) -> bool:
        return self.read_only or self.idempotent

    @property
    def seconds_to_stop(self) -> float:
        """How long past its timeout it is waited for. One that stops itself needs a moment to clean up and say so."""
        return 1 if self.stops_itself else 0

    @property
    def fingerprint(self) -> str | None:
        """A hash of all in the config that decides what the tool does, credentials aside. None if only code does."""
        return None

    @property
    def has_preview(self) -> bool:
        return False

    def preview(self, values: dict[str, Any], ctx: Context | None = None) -> Preview | None:
        """What the call would do, for its card. It never raises."""
        return None

    def read(self, raw: dict[str, Any], secret: Collection[str], judged: Callable[[str], bool]) -> Arguments:
        """Validate arguments for the rules, with an error that does not quote those named in `secret`."""
        try:
            return self.validate_for_rules(raw, judged)
        except BadArguments as error:
            hidden = texts([raw.get(name) for name in secret] if isinstance(raw, dict) else [])
            raise BadArguments(scrub(str(error), hidden)) from None

    def left_to_server(self, values: dict[str, Any]) -> dict[str, Any] | None:
        """The defaults that its server would apply to these arguments, as they may be shown. None without any."""
        return None

    def command_line(self, shown: dict[str, Any]) -> CommandLine | None:
        """The process that it would start, given the arguments as they are shown. None if it starts none."""
        return None

    def validate_for_rules(self, raw: dict[str, Any], judged: Callable[[str], bool]) -> Arguments:
        """Validate arguments, and leave no default to a server where `judged` says that a rule reads it."""
        return self.validate(raw)

    @abstractmethod
    def validate(self, raw: dict[str, Any]) -> Arguments:
        """Read the model's arguments, or raise BadArguments. Validating the resulting `values` changes nothing."""

    @abstractmethod
    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        """Run the tool and wait for it. A failure is an error result; only OutcomeUnknown and NotStarted are raised."""

    def consult(self, values: dict[str, Any], ctx: Context) -> Outcome:
        """Run the tool for a helper call, which tells a result, an error result and an outage apart."""
        try:
            return self.outcome_of(self.run(values, ctx), values)
        except ArgumentsRejected as error:
            return ErrorResult(str(error))
        except (NotStarted, OutcomeUnknown) as error:
            return self.outage(error)

    def outcome_of(self, result: ToolResult, values: dict[str, Any]) -> Outcome:
        """Read a result for a helper call, in which nobody can answer a question."""
        if isinstance(result, Suspension):
            self.dismiss(values, result.resume_state, declined=False, may_call=False)
        if result.metadata.get("pending"):
            return NotCallable(f"{self.name} asked a question, which nobody can answer here.")
        return ErrorResult(result.output) if result.is_error else Output(result.output)

    def outage(self, error: SaysoError) -> Outage:
        """What a helper call makes of a tool that gave no answer."""
        why = f"{self.name} gave no answer: {str(error).rstrip('.')}."
        return Outage(why, try_again=not isinstance(error, OutcomeUnknown))

    def resume(self, values: dict[str, Any], ctx: Context, resume_state: dict[str, Any], *, afresh: bool) -> ToolResult:
        """Carry on after a Suspension was answered. With `afresh`, an attempt was lost since, and it may start over."""
        return self.run(values, ctx)

    def dismiss(self, values: dict[str, Any], resume_state: dict[str, Any], *, declined: bool, may_call: bool) -> None:
        """Give up a Suspension that will not be resumed. Without `may_call`, only let go of it, and start nothing."""
        return
