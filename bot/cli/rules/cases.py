"""Reading the file of `sayso rules test`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from bot.cli.dates import period
from bot.cli.rules.supposed import BadSupposition, SupposedCall, suppose
from bot.config.definition import ConfigError
from bot.config.document import Document, Place
from bot.config.reading.parser import parse
from bot.config.reading.variables import read_variables
from bot.config.rules_only import RulesConfig
from bot.config.validation import report_errors
from bot.errors import SaysoError
from bot.rules.people import Names, listed
from bot.text.durations import parse_duration

_EXAMPLE = "Write a list of cases, such as `- {tool: refund, args: {amount: 20}, expect: {action: allow}}`."


def _in_lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


class Expectation(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    action: Annotated[Literal["allow", "ask", "deny"], BeforeValidator(_in_lower_case)]
    rule: str | None = None
    """An id, a number, or `none`."""
    approvers: Names | None = None
    quorum: Annotated[int, Field(ge=1)] | None = None


class _WrittenCase(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str | None = None
    tool: str
    args: dict[str, Any] = {}
    requester: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    agent: str | None = None
    channel: str = ""
    at: str | None = None
    expect: Expectation


@dataclass(frozen=True)
class RuleCase:
    line: int
    name: str | None
    call: SupposedCall
    expect: Expectation
    has_time: bool
    """False if no case up to this one says when it is, so that it depends on the clock."""


def read_cases(file: Path, config: RulesConfig, directory: Path) -> list[RuleCase]:
    """Raises ConfigError, with every mistake and its line. `directory` has the `.env`."""
    document = parse(file, read_variables(directory), is_data=_is_argument, if_absent=_EXAMPLE)
    root, written = _validate(document)
    cases: list[RuleCase] = []
    at, has_time = datetime.now(UTC), False
    budgets_at = None
    for index, each in enumerate(written):
        place = (*root, index)
        try:
            at, has_time = _time(each.at, at), has_time or _is_fixed(each.at)
            call = suppose(
                config, each.tool, each.args, agent=each.agent, requester=each.requester, channel=each.channel, at=at
            )
        except BadSupposition as error:
            document.report((*place, error.key), " ".join(str(error).split("\n")))
            continue
        if config.policy.accounts_for(call.facts):
            if budgets_at and at < budgets_at:
                problem = f"An earlier case used a budget at {budgets_at:%Y-%m-%d %H:%M %Z}, which is later than this."
                document.report((*place, "at"), f"{problem} Put them in order of time, and give the first an `at`.")
            budgets_at = at
        if each.expect.action != "ask" and (each.expect.approvers or each.expect.quorum):
            problem = f"Nobody approves under `action: {each.expect.action}`. Remove `approvers` and `quorum`."
            document.report((*place, "expect"), problem)
        cases.append(RuleCase(document.lines[place], each.name, call, each.expect, has_time))
    if document.problems:
        raise ConfigError(*document.problems)
    return cases


def _validate(document: Document) -> tuple[Place, list[_WrittenCase]]:
    """The cases, and the place of their list: the whole file, or its one key `cases`."""
    root: Place = ("cases",) if isinstance(document.data, dict) and list(document.data) == ["cases"] else ()
    data = document.data["cases"] if root else document.data
    if not (isinstance(data, list) and data):
        document.report(root, f"This holds no cases. {_EXAMPLE}")
        raise ConfigError(*document.problems)
    try:
        written = TypeAdapter(list[_WrittenCase]).validate_python(data)
    except ValidationError as error:
        report_errors(document, error, _keys, under=root)
    if document.problems:
        raise ConfigError(*document.problems)
    return root, written


def _keys(place: Place) -> list[str]:
    return list((Expectation if place[-1:] == ("expect",) else _WrittenCase).model_fields)


def _is_argument(place: Place) -> bool:
    within_case = place[2:] if place[:1] == ("cases",) else place[1:]
    return within_case[:1] == ("args",) and len(within_case) > 1


def _is_fixed(written: str | None) -> bool:
    return written is not None and not written.startswith("+")


def _time(written: str | None, previous: datetime) -> datetime:
    """A case's time: the one before it, unless it gives a time or a step such as +25h."""
    if written is None:
        return previous
    try:
        at = period(written, datetime.now(UTC))[0] if _is_fixed(written) else previous + parse_duration(written[1:])
    except (SaysoError, ValueError, OverflowError):
        at = None
    if at is None or not 1970 <= at.year < 9000:
        fix = "Write it like 2030-01-31T14:00+01:00, or +25h for so long after the case before."
        raise BadSupposition("at", f"{written!r} is not a time. {fix}")
    return at
