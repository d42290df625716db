"""The calls in a model's reply: validating each, putting it to the rules, and storing it."""

from dataclasses import dataclass, replace
from typing import Any

from bot.agent import external, history
from bot.approvals import gate, today
from bot.approvals.decision import Ask, Case, NeedsPreview, Refuse, decide
from bot.approvals.open import about_the_tool, ask_approval
from bot.limits import call_excess
from bot.models.conversation import ModelReply, ToolCall
from bot.rules.arguments import read_arguments
from bot.runs import progress, reason
from bot.runs.engine import Engine
from bot.runs.files import files_at_hand
from bot.telemetry.metrics import CALLS
from bot.tools import BadArguments, Tool
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.records import Cause, Setup
from storage.tables import calls, runs
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class TurnInProgress:
    """A run whose model is being asked."""

    run: RunRow
    top: RunRow
    """The same run, unless it is a sub-agent."""
    setup: Setup
    seq: int
    """Where the reply goes in the run's own transcript."""
    earlier_calls: list[CallRow]
    """Those of the top run and all its sub-agents."""


@dataclass(frozen=True)
class Invalid:
    """A call that cannot run as the model wrote it."""

    call: CallRow
    why: str


@dataclass(frozen=True)
class Valid:
    call: CallRow
    tool: Tool
    may_have_run: bool = False
    """Whether an earlier call with the same tool and arguments has an unknown outcome."""
    declined_twin: CallRow | None = None
    """Such a call that a person has declined, earlier in the run."""
    warning: str = ""
    """For its card, if it gets one."""


Plan = Valid | Invalid


def plan_calls(engine: Engine, turn: TurnInProgress, reply: ModelReply) -> list[Plan]:
    """Validate a reply's calls. Validation is the user's code, so use no transaction."""
    with files_at_hand(engine, turn.top):
        return [_plan_call(engine, turn, position, wanted, reply.text) for position, wanted in enumerate(reply.calls)]


def _plan_call(engine: Engine, turn: TurnInProgress, position: int, wanted: ToolCall, text_beside: str) -> Plan:
    top = turn.top
    call = CallRow(
        id=new_key(),
        workspace=top.workspace,
        run_id=top.id,
        made_by=turn.run.id,
        path=turn.run.path,
        message=turn.seq,
        position=position,
        model_id=wanted.id,
        tool=wanted.name,
        state="ready",
        approvers=[],
        created_at=engine.database.clock(),
    )
    tool = engine.tool(top, call)
    if tool is None or wanted.name not in turn.setup.tool_names:
        offered = [name for name in turn.setup.tool_names if engine.tool(top, replace(call, tool=name))]
        return Invalid(call, f"Unknown tool {wanted.name!r}. The tools are: {', '.join(offered) or 'none'}.")
    if problem := wanted.problem or call_excess(engine.limits, position, wanted.arguments):
        return Invalid(call, problem)
    plan = read_call(engine, call, tool, wanted.arguments, text_beside)
    if isinstance(plan, Invalid):
        return plan
    twins = [earlier for earlier in turn.earlier_calls if _is_twin(earlier, plan.call)]
    return replace(
        plan,
        may_have_run=any(twin.outcome == "unknown" for twin in twins),
        declined_twin=next((twin for twin in twins if twin.declined), None),
    )


def read_call(engine: Engine, call: CallRow, tool: Tool, sent: dict[str, Any], text_beside: str = "") -> Plan:
    """Give a call its arguments, validated, and its reason."""
    given, why = reason.split(tool, sent)
    try:
        arguments = read_arguments(engine.policy, tool, given)
    except BadArguments as error:
        return Invalid(call, str(error))
    call = replace(call, args=arguments.values, masked=engine.policy.masked(tool.name, arguments))
    call = replace(call, reason=why.strip() or text_beside, **about_the_tool(tool, call))
    return Valid(call, tool)


def _is_twin(earlier: CallRow, call: CallRow) -> bool:
    """Whether an earlier call has this one's tool and arguments, or had them before an edit."""
    return call.digest in (earlier.digest, *(edit.digest for edit in earlier.edits or ()))


def store_calls(tx: Tx, engine: Engine, top: RunRow, plans: list[Plan]) -> None:
    """Decide and store a turn's calls. Each is refused, gets its card, or goes to its job. Then the run moves on."""
    for plan in _with_reasons_masked(tx, top, plans):
        if isinstance(plan, Invalid):
            _store_refused(tx, top, plan.call, "invalid", plan.why)
        else:
            _decide_and_store(tx, engine, top, plan)
    progress.advance(tx, top)


def _decide_and_store(tx: Tx, engine: Engine, top: RunRow, plan: Valid) -> None:
    ruled = today.ruling(tx, engine, top, plan.call, plan.tool)
    requirement = ruled.requirement
    if requirement.action != "deny" and plan.may_have_run:
        requirement = requirement.but(action="ask", grant=None).warned("The same call may already have run.")
    elif requirement.action == "ask" and plan.warning:
        requirement = requirement.warned(plan.warning)
    call = replace(plan.call, terms=requirement.stored(), policy=ruled.policy)
    case = Case(
        call=call,
        tool=plan.tool,
        stored=requirement,
        today=requirement,
        frozen_by=gate.frozen_by(tx, top, plan.tool),
        preview_call=today.preview_for(engine, top, call, plan.tool, requirement),
        declined_twin=plan.declined_twin,
    )
    decision = decide(case)
    if isinstance(decision, Refuse):
        _store_refused(tx, top, call, decision.cause, decision.why, read_only=plan.tool.read_only)
        gate.announce_denial(tx, top, call.tool, decision)
        return
    call = replace(call, **today.reserve(tx, call, ruled))
    if isinstance(decision, Ask) and not decision.requirement.grant:
        call = calls.add(tx, replace(call, state="waiting"), top, read_only=plan.tool.read_only)
        ask_approval(tx, engine.policy, external.show(tx, top), call, decision.requirement)
    else:  # Starting, making a preview and spending a grant belong to the call's own job.
        calls.add(tx, call, top, read_only=plan.tool.read_only)
        runs.schedule(tx, top, "preview" if isinstance(decision, NeedsPreview) else "call", call.id)


def refuse_calls(tx: Tx, top: RunRow, plans: list[Plan], why: str) -> None:
    """Store a turn's calls with this in place of each result."""
    for plan in _with_reasons_masked(tx, top, plans):
        _store_refused(tx, top, plan.call, "limit", why)


def _with_reasons_masked(tx: Tx, top: RunRow, plans: list[Plan]) -> list[Plan]:
    """The model knows every secret argument of its conversation, and may quote any of them in a reason."""
    secrets = [secret for plan in plans for secret in plan.call.secrets]
    if any(plan.call.reason for plan in plans):
        secrets += history.secrets(tx, top)
    masked = [replace(plan.call, reason=reason.for_people(plan.call.reason or "", secrets)) for plan in plans]
    return [replace(plan, call=call) for plan, call in zip(plans, masked, strict=True)]


def _store_refused(
    tx: Tx, top: RunRow, call: CallRow, cause: Cause, why: str, *, read_only: bool | None = None
) -> None:
    why_not = progress.why_not(call, cause, why)
    calls.add(tx, replace(call, state="done", outcome="refused", output=why, why_not=why_not), top, read_only=read_only)
    tx.after_commit.append(CALLS.labels("refused").inc)
