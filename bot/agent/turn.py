"""The job "turn": ask the model, then put each call it makes to the rules."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from bot.agent import ending, history, subagents, toolsets
from bot.approvals import gate
from bot.approvals.open import ask_approval
from bot.limits import call_excess
from bot.models.conversation import ModelError, ModelReply, ToolCall, ToolSpec, Turn
from bot.rules.requirement import Requirement
from bot.runs import progress
from bot.runs.engine import LOOK_AGAIN, Engine
from bot.telemetry.metrics import CALLS, TOKENS
from bot.tools import BadArguments
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.log import log
from storage.tables import calls, outbox, runs, transcripts
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import InterimReply
from storage.tables.runs import RunRow
from storage.tables.transcripts import Message


@dataclass(frozen=True)
class _Claim:
    run: RunRow
    top: RunRow
    """The same run, unless it is a sub-agent."""
    setup: dict[str, Any]
    turns: list[Turn]
    seq: int
    """Where the reply goes in the run's own transcript."""
    calls: list[CallRow]
    """Those of the top run and all its sub-agents."""


def take_turn(engine: Engine, run_id: str) -> datetime | None:
    if not toolsets.before_turn(engine, run_id):
        return engine.database.clock() + LOOK_AGAIN
    with engine.database.attempt() as attempt:
        with engine.database.transaction() as tx:
            turn = claim_turn(tx, engine, run_id, attempt)
        return turn()


def claim_turn(tx: Tx, engine: Engine, run_id: str, attempt: str) -> Callable[[], datetime | None]:
    """Returns the rest of the turn, to be called after the commit."""
    return partial(_carry_out, engine, _claim(tx, engine, run_id, attempt))


def _carry_out(engine: Engine, claim: _Claim | datetime | None) -> datetime | None:
    if not isinstance(claim, _Claim):
        return claim
    reply = _ask(engine, claim)
    # Validation runs the user's code, so it happens before the transaction.
    planned = [_plan(engine, claim, *each) for each in enumerate(reply.calls)] if isinstance(reply, ModelReply) else []
    engine.retry_transaction(lambda tx: _record(tx, engine, claim, reply, planned))
    return None


def _claim(tx: Tx, engine: Engine, run_id: str, attempt: str) -> _Claim | datetime | None:
    top = runs.lock(tx, run_id)
    if top is None or top.owner != engine.owner:
        return None
    run = top if top.id == run_id else runs.get(tx, run_id)
    if run.state not in ("queued", "running"):
        return None
    if run.state == "running" and tx.is_running(run.worker):
        return tx.now + LOOK_AGAIN
    earlier = calls.of_run(tx, top.id) if top.turns else []
    own = [call for call in earlier if call.made_by == run.id]
    if any(call.state != "done" for call in (own if run.top else earlier)):
        progress.advance(tx, top)
        return None
    if not run.epoch and (agent := engine.agent(run.agent)) and agent.mcp.servers:
        # The run may have been started before its servers had listed their tools.
        run = runs.update(tx, run, setup=transcripts.save_setup(tx, run.workspace, engine.setup(agent)))
    setup = transcripts.setup_of(tx, run)
    if run.turns >= setup["max_turns"]:
        _end(tx, top, run, limit="max_turns")
    elif any(
        budget and each.input_tokens + each.output_tokens >= budget
        for each, budget in _limits(tx, top, run, setup, "token_budget")
    ):
        _end(tx, top, run, limit="token_budget")
    elif (before := history.before(tx, run, setup["model"])) is None:
        return tx.now + LOOK_AGAIN
    else:
        messages = transcripts.messages_of(tx, run.id) if run.epoch else []
        for text in run.pending_messages or ():
            messages.append(Message(len(messages), "user", text))
            transcripts.append(tx, run, messages[-1])
        run = runs.move(tx, run, "running", epoch=run.epoch + 1, worker=attempt, pending_messages=None)
        return _Claim(run, top, setup, [*before, *history.turns(run, messages, own)], len(messages), earlier)
    return None


def _limits(tx: Tx, top: RunRow, run: RunRow, setup: dict[str, Any], name: str) -> list[tuple[RunRow, int | None]]:
    """A sub-agent's usage counts against its own limit, and against the top run's."""
    return [(run, setup[name]), *([(top, transcripts.setup_of(tx, top)[name])] if run.top else [])]


def _ask(engine: Engine, claim: _Claim) -> ModelReply | ModelError:
    setup = claim.setup
    model = engine.model(claim.run, setup["model"])
    try:
        reply = model.complete(setup["prompt"], claim.turns, [ToolSpec(**spec) for spec in setup["tools"]])
    except ModelError as error:
        log.warning("model.failed", run=claim.run.id, cause=str(error))
        return error
    TOKENS.labels(claim.run.agent, "input").inc(reply.input_tokens)
    TOKENS.labels(claim.run.agent, "output").inc(reply.output_tokens)
    return reply


def _plan(engine: Engine, claim: _Claim, position: int, wanted: ToolCall) -> CallRow:
    """The call as it will be stored: ready, waiting for approval, or already answered with an error."""
    run = claim.top
    call = CallRow(
        id=new_key(),
        workspace=run.workspace,
        run_id=run.id,
        made_by=claim.run.id,
        path=claim.run.path,
        message=claim.seq,
        position=position,
        model_id=wanted.id,
        tool=wanted.name,
        state="ready",
        approvers=[],
    )
    fixed, tool = [spec["name"] for spec in claim.setup["tools"]], engine.tool(run, call)
    if tool is None or wanted.name not in fixed:
        offered = [name for name in fixed if engine.tool(run, replace(call, tool=name))]
        return _refused(call, f"Unknown tool {wanted.name!r}. The tools are: {', '.join(offered) or 'none'}.")
    if problem := wanted.problem or call_excess(engine.limits, position, wanted.arguments):
        return _refused(call, problem)
    try:
        arguments = tool.read(wanted.arguments, engine.policy.secret(tool.name))
    except BadArguments as error:
        return _refused(call, str(error))
    call = replace(call, args=arguments.values, masked=engine.policy.masked(tool.name, arguments))

    requirement = engine.requirement_for(run, call, tool, arguments.values)
    twins = [
        each for each in claim.calls if call.digest in (each.digest, *(edit["digest"] for edit in each.edits or ()))
    ]
    if requirement.action != "deny" and any(twin.outcome == "unknown" for twin in twins):
        requirement = requirement.but(action="ask", grant=None, warning="The same call may already have run.")
    call = replace(call, terms=requirement.stored())
    if first := next((twin for twin in twins if twin.declined), None):
        return _refused(call, f"{first.output}\nThat was this same call, so nobody was asked again.")
    # Spending a grant and making a preview belong to the call's own job, which then opens the card if need be.
    at_once = requirement.action == "ask" and not (requirement.grant or tool.has_preview)
    return replace(call, state="waiting" if at_once else "ready")


def _refused(call: CallRow, why: str) -> CallRow:
    return replace(call, state="done", outcome="refused", output=why)


def _record(tx: Tx, engine: Engine, claim: _Claim, reply: ModelReply | ModelError, planned: list[CallRow]) -> None:
    top = runs.lock(tx, claim.run.id)
    assert top is not None
    run = runs.get(tx, claim.run.id) if claim.run.top else top
    if (run.state, run.epoch, run.turns) != ("running", claim.run.epoch, claim.run.turns):
        return None  # Cancelled, taken over, or stored by a commit that only seemed to fail.
    if isinstance(reply, ModelError) and run.top:
        return subagents.end(tx, top, runs.move(tx, run, "error", error=str(reply)))
    if isinstance(reply, ModelError):
        return ending.fail(tx, engine.policy, run, str(reply))

    transcripts.append(tx, run, Message(claim.seq, "assistant", reply.raw))
    run = _charge(tx, run, reply, worker=None, turns=run.turns + 1)
    top = _charge(tx, top, reply) if run.top else run
    if not planned and reply.ending == "complete" and run.pending_messages:
        # The model has not read the requester's last words yet, so this is not the end.
        if reply.text.strip():
            outbox.show(tx, run, "said", body=InterimReply(reply.text))
    elif not planned and reply.ending != "paused":
        limit = {"truncated": "max_tokens", "refused": "content_filter"}.get(reply.ending)
        return _end(tx, top, run, limit=limit, text=reply.text)

    if planned and _too_many_calls(tx, top, run, claim.setup, len(planned)):
        for call in planned:
            calls.add(tx, _refused(call, "Not run: the run reached max_tool_calls."), top.requester)
        return _end(tx, top, run, limit="max_tool_calls", text=reply.text)

    for call in planned:
        tool = engine.tool(top, call)
        if tool and call.state != "done" and (why := gate.refusal(tx, top, tool, Requirement.of(call))):
            call = _refused(call, why)
        calls.add(tx, call, top.requester)
        if call.state == "ready":
            runs.schedule(tx, top, "call", call.id)
        elif call.state == "waiting":
            ask_approval(tx, engine.policy, top, call)
        else:
            tx.after_commit.append(CALLS.labels(call.outcome).inc)
    progress.advance(tx, top)
    return None


def _charge(tx: Tx, run: RunRow, reply: ModelReply, **changes: Any) -> RunRow:
    used = {
        "input_tokens": run.input_tokens + reply.input_tokens,
        "output_tokens": run.output_tokens + reply.output_tokens,
    }
    return runs.update(tx, run, **used, **changes)


def _too_many_calls(tx: Tx, top: RunRow, run: RunRow, setup: dict[str, Any], more: int) -> bool:
    """Counted afresh, since other sub-agents may have made calls while this one's model was answering."""
    limits = [(each, most) for each, most in _limits(tx, top, run, setup, "max_tool_calls") if most]
    made = calls.of_run(tx, top.id) if limits else []
    return any(more + sum(each.id in (call.run_id, call.made_by) for call in made) > most for each, most in limits)


def _end(tx: Tx, top: RunRow, run: RunRow, *, limit: str | None, text: str = "") -> None:
    run = runs.move(tx, run, "incomplete" if limit else "done", limit_reached=limit, text=text)
    if run.top:
        subagents.end(tx, top, run)
    else:
        outbox.show(tx, run, "result")
        outbox.redraw(tx, run, "status")
