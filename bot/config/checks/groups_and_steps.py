"""Checking looked-up groups, and the calls of escalation steps, against the tools."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import ValidationError

from bot.config.checks import schemas
from bot.config.checks.helper_calls import helper_problems
from bot.config.checks.known_tools import KnownTools
from bot.config.document import Document, Place
from bot.rules.escalation import PagingStep, people_of, steps_of
from bot.rules.lookups import LookedUp, Lookup
from bot.rules.rules import Rule
from bot.tools import Tool


def check_lookups(document: Document, known: KnownTools) -> dict[str, LookedUp]:
    """Report each look-up that does not fit its tool. Returns those that could be read, by `@name`."""
    found = {}
    for place, written in document.find("groups", "*"):
        try:
            lookup = Lookup.model_validate(written)
        except ValidationError:
            continue  # It is a list of people, or it has been reported.
        found[f"@{place[-1]}"] = lookup.describe()
        for inner, problem in helper_problems(lookup, known):
            document.report((*place, *inner), problem)
    return found


def lookup_problems(
    rule: Rule, covered: Sequence[Tool], lookups: Mapping[str, LookedUp]
) -> Iterator[tuple[Place, str]]:
    """Give each group of a rule that reads an argument which its tools lack. `covered` has those, if all are known."""
    named = {
        "approvers": rule.approvers or (),
        "all_of": [name for names in rule.all_of or () for name in names],
        "escalate": people_of(*steps_of(rule.escalate)),
    }
    for key, names in named.items():
        for name in (name for name in names if name in lookups):
            for argument in lookups[name].arguments:
                if schemas.is_unknown_argument(argument, covered):
                    yield (key,), f"{name!r} is looked up by an argument: {schemas.not_an_argument(argument, covered)}"


def paging_problems(rule: Rule, covered: Sequence[Tool], known: KnownTools) -> Iterator[tuple[Place, str]]:
    """Give each mistake in a step's `call`, with its place inside the rule."""
    for index, step in enumerate(steps_of(rule.escalate)):
        if not isinstance(step, PagingStep):
            continue
        at: Place = ("escalate", index, "call") if isinstance(rule.escalate, tuple) else ("escalate", "call")
        for place, problem in helper_problems(step.call, known):
            yield (*at, *place), problem
        for name in step.call.arguments_read:
            if schemas.is_unknown_argument(name, covered):
                yield (*at, "args"), schemas.not_an_argument(name, covered)
