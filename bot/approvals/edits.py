"""An approver's edit of a call's arguments: whether it is allowed, and what the new arguments need."""

from dataclasses import dataclass, replace
from typing import Any

from bot.approvals.today import ruling
from bot.errors import SaysoError
from bot.rules import voting
from bot.rules.arguments import read_arguments
from bot.rules.people import Person
from bot.rules.requirement import Requirement
from bot.runs.engine import Engine
from bot.runs.files import files_at_hand
from storage.tables import calls, files
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class Edit:
    """New arguments, validated. It is not a vote."""

    person: Person
    args: dict[str, Any]
    masked: dict[str, Any] | None
    requirement: Requirement


class Denied(SaysoError):
    """A rule refuses the edited values. `shown` has them as people may see them."""

    def __init__(self, requirement: Requirement, shown: dict[str, Any]) -> None:
        why = (
            f"could not be evaluated for these values: {requirement.fault}"
            if requirement.fault
            else "does not allow these values"
        )
        super().__init__(f"Rule {requirement.rule_id or requirement.rule} {why}. {requirement.message or ''}".strip())
        self.shown = shown


def fields(requirement: Requirement, call: CallRow) -> list[str]:
    """The arguments that may be edited. A file may not, nor one that is shown masked: the box would have to hold it."""
    args = call.args or {}
    shown_whole = [name for name in requirement.editable if name in args and call.shown[name] == args[name]]
    return [name for name in shown_whole if not any(files.named_in(args[name]))]


def propose(engine: Engine, run: RunRow, call: CallRow, person: Person, typed: dict[str, Any], only: list[str]) -> Edit:
    """Check new values, or raise a SaysoError for the editor. It runs the user's code, so use no transaction."""
    tool = engine.tool(run, call)
    if tool is None:
        raise SaysoError(f"The tool {call.tool} is no longer available.")
    fixed = {name: value for name, value in (call.args or {}).items() if name not in only}
    changed = {name: value for name, value in typed.items() if name in only}
    with files_at_hand(engine, run):
        arguments = read_arguments(engine.policy, tool, fixed | changed)
    if calls.digest(call.tool, arguments.values) == call.digest:
        raise SaysoError("Nothing has changed. Change a value, or close this.")
    with engine.database.transaction(write=False) as tx:  # Its share is reserved later, when its job decides it.
        for_new_values = ruling(tx, engine, run, replace(call, args=arguments.values), tool).requirement
    masked = engine.policy.masked(tool.name, arguments)
    if for_new_values.action == "deny":
        raise Denied(for_new_values, masked or arguments.values)
    return Edit(person, arguments.values, masked, _requirement_after_edit(engine, run, call, for_new_values))


def _requirement_after_edit(engine: Engine, run: RunRow, call: CallRow, for_new_values: Requirement) -> Requirement:
    """The call's own rule, and also that of its new values if it asks for more. An `allow` changes nothing.

    No grant is made from edited arguments, or spent on them. Raises SaysoError if nobody could approve them.
    """
    further = for_new_values.without_grants()
    original = Requirement.of(call).without_grants()
    original = original.but(also=(), contested=False, spent=further.spent, warning=further.warning)
    in_the_same_words = further.but(rule=original.rule, rule_id=original.rule_id, message=original.message)
    if further.action != "ask" or in_the_same_words == original:
        return original
    if not voting.can_be_met(further, run, engine.policy.groups):
        raise SaysoError(further.why_nobody)
    return Requirement.joined([original, *further.parts])
