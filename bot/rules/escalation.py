"""The rule key `escalate`: steps that let more people answer, or that page somebody. Pure."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, model_validator

from bot.rules.helper_call import HelperCall
from bot.rules.people import Names
from bot.text.durations import Duration

MOST_STEPS = 10


class Escalation(BaseModel):
    """A step that lets more people answer."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    after: Duration
    to: Names


class PagingCall(HelperCall):
    """The `call` of a step. It is there to have an effect, so its tool need not be read-only."""

    runs_before_approval: ClassVar[bool] = False


class PagingStep(BaseModel):
    """A step that calls a tool."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    after: Duration
    call: PagingCall

    @model_validator(mode="before")
    @classmethod
    def _does_one_thing(cls, written: Any) -> Any:
        if isinstance(written, dict) and "to" in written:
            raise ValueError("a step has `to` or `call`, not both. Write two steps with the same `after`")
        return written


Step = Escalation | PagingStep


def _read_step(written: Any) -> Step:
    is_paging = isinstance(written, PagingStep) or (isinstance(written, dict) and "call" in written)
    return PagingStep.model_validate(written) if is_paging else Escalation.model_validate(written)


_STEPS: TypeAdapter[tuple[Step, ...]] = TypeAdapter(tuple[Annotated[Step, BeforeValidator(_read_step)], ...])


def _read_steps(written: Any) -> Step | tuple[Step, ...]:
    """Choose the form first, so that a mistake is reported once, and not for each form that it might have had."""
    if not isinstance(written, list | tuple):
        return _read_step(written)
    if not 1 <= len(written) <= MOST_STEPS:
        raise ValueError(f"it has {len(written)} steps. Write from 1 to {MOST_STEPS}, or remove it")
    return _STEPS.validate_python(written)


Escalate = Annotated[Step | tuple[Step, ...], BeforeValidator(_read_steps)]
"""One step, or a list. A single step stays single, since a grant's fingerprint follows what was written."""


def steps_of(escalate: Escalate | None) -> tuple[Step, ...]:
    if escalate is None:
        return ()
    return escalate if isinstance(escalate, tuple) else (escalate,)


def people_of(*steps: Step) -> tuple[str, ...]:
    """Every name that these steps add."""
    return tuple(dict.fromkeys(name for step in steps if isinstance(step, Escalation) for name in step.to))


def for_storage(escalate: Escalate | None) -> Escalate | None:
    """The steps without the `args` of their calls, which may hold a secret."""
    if isinstance(escalate, tuple):
        return tuple(map(_without_args, escalate))
    return escalate and _without_args(escalate)


def _without_args(step: Step) -> Step:
    return PagingStep(after=step.after, call=PagingCall(tool=step.call.tool)) if isinstance(step, PagingStep) else step
