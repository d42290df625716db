"""The job "turn": ask the model, then put each call it makes to the rules."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from bot.agent import ending, history, progress
from bot.agent.engine import LOOK_AGAIN, Engine
from bot.approvals import gate
from bot.approvals.asking import ask_approval
from bot.approvals.terms import Terms
from bot.metrics import CALLS, TOKENS
from bot.models.conversation import ModelError, Reply, ToolCall, ToolSpec, Turn
from bot.tools import BadArguments
from storage import calls, outbox, runs, transcripts
from storage.calls import CallRow
from storage.log import log
from storage.rows import new_key
from storage.runs import RunRow
from storage.transaction import Tx
from storage.transcripts import Message


@dataclass(frozen=True)
class _Claim:
    run: RunRow
    setup: dict[str, Any]
    turns: list[Turn]
    seq: int
    """Where the reply goes in the run's own transcript."""
    calls: list[CallRow]


def take_turn(engine: Engine, run_id: str) -> datetime | None:
    with engine.database.attempt() as attempt:
        with engine.database.transaction() as tx:
            claim = _claim(tx, engine, run_id, attempt)
        if not isinstance(claim, _Claim):
            return claim
        reply = _ask(engine, claim)
        # Validation runs the user's code, so it happens before the transaction.
        planned = [_plan(engine, claim, *each) for each in enumerate(reply.calls)] if isinstance(reply, Reply) else []
        engine.insist(lambda tx: _record(tx, engine, claim, reply, planned))
        return None


def _claim(tx: Tx, engine: Engine, run_id: str, attempt: str) -> _Claim | datetime | None:
    run = runs.lock(tx, run_id)
    if run is None or run.owner != engine.owner or run.state not in ("queued", "running"):
        return None
    if run.state == "running" and tx.is_running(run.worker):
        return tx.now + LOOK_AGAIN
    earlier = calls.of_run(tx, run.id) if run.turns else []
    if any(call.state != "done" for call in earlier):
        progress.advance(tx, run)
        return None
    setup = transcripts.setup_of(tx, run)
    if run.turns >= setup["max_turns"]:
        _end(tx, run, limit="max_turns")
    elif setup["token_budget"] and run.input_tokens + run.output_tokens >= setup["token_budget"]:
        _end(tx, run, limit="token_budget")
    elif (before := history.before(tx, run, setup["model"])) is None:
        return tx.now + LOOK_AGAIN
    else:
        messages = transcripts.messages_of(tx, run.id) if run.epoch else []
        for text in run.held or ():
            messages.append(Message(len(messages), "user", text))
            transcripts.append(tx, run, messages[-1])
        run = runs.move(tx, run, "running", epoch=run.epoch + 1, worker=attempt, held=None)
        return _Claim(run, setup, [*before, *history.turns(run, messages, earlier)], len(messages), earlier)
    return None


def _ask(engine: Engine, claim: _Claim) -> Reply | ModelError:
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
    run = claim.run
    call = CallRow(
        id=new_key(),
        workspace=run.workspace,
        run_id=run.id,
        message=claim.seq,
        position=position,
        model_id=wanted.id,
        tool=wanted.name,
        state="ready",
        approvers=[],
    )
    offered = [spec["name"] for spec in claim.setup["tools"] if engine.tool(run, spec["name"])]
    tool = engine.tool(run, wanted.name)
    if tool is None or wanted.name not in offered:
        return _refused(call, f"Unknown tool {wanted.name!r}. The tools are: {', '.join(offered) or 'none'}.")
    if wanted.problem:
        return _refused(call, wanted.problem)
    try:
        arguments = tool.read(wanted.arguments, engine.policy.secret(tool.name))
    except BadArguments as error:
        return _refused(call, str(error))
    call = replace(call, args=arguments.values, masked=engine.policy.masked(tool.name, arguments))

    terms = engine.terms(run, tool, arguments.values)
    twins = [
        each for each in claim.calls if call.digest in (each.digest, *(edit["digest"] for edit in each.edits or ()))
    ]
    if terms.action != "deny" and any(twin.outcome == "unknown" for twin in twins):
        terms = terms.but(action="ask", grant=None, warning="The same call may already have run.")
    call = replace(call, terms=terms.stored())
    if first := next((twin for twin in twins if twin.declined), None):
        return _refused(call, f"{first.output}\nThat was this same call, so nobody was asked again.")
    # Spending a grant and making a preview belong to the call's own job, which then opens the card if need be.
    at_once = terms.action == "ask" and not (terms.grant or tool.has_preview)
    return replace(call, state="waiting" if at_once else "ready")


def _refused(call: CallRow, why: str) -> CallRow:
    return replace(call, state="done", outcome="refused", output=why)


def _record(tx: Tx, engine: Engine, claim: _Claim, reply: Reply | ModelError, planned: list[CallRow]) -> None:
    run = runs.lock(tx, claim.run.id)
    if run is None or (run.state, run.epoch, run.turns) != ("running", claim.run.epoch, claim.run.turns):
        return None  # Cancelled, taken over, or stored by a commit that only seemed to fail.
    if isinstance(reply, ModelError):
        return ending.fail(tx, engine.policy, run, str(reply))

    transcripts.append(tx, run, Message(claim.seq, "assistant", reply.raw))
    run = runs.update(
        tx,
        run,
        worker=None,
        turns=run.turns + 1,
        input_tokens=run.input_tokens + reply.input_tokens,
        output_tokens=run.output_tokens + reply.output_tokens,
    )
    if not planned and reply.ending == "complete" and run.held:
        # The model has not read the requester's last words yet, so this is not the end.
        if reply.text.strip():
            outbox.show(tx, run, "said", body=reply.text)
    elif not planned and reply.ending != "paused":
        limit = {"truncated": "max_tokens", "refused": "content_filter"}.get(reply.ending)
        return _end(tx, run, limit=limit, text=reply.text)

    most = claim.setup["max_tool_calls"]
    if most and len(claim.calls) + len(planned) > most:
        for call in planned:
            calls.add(tx, _refused(call, "Not run: the run reached max_tool_calls."))
        return _end(tx, run, limit="max_tool_calls", text=reply.text)

    for call in planned:
        tool = engine.tool(run, call.tool)
        if tool and call.state != "done" and (why := gate.refusal(tx, run, tool, Terms.model_validate(call.terms))):
            call = _refused(call, why)
        calls.add(tx, call)
        if call.state == "ready":
            runs.schedule(tx, run, "call", call.id)
        elif call.state == "waiting":
            ask_approval(tx, engine.policy, run, call)
        else:
            tx.after_commit.append(CALLS.labels(call.outcome).inc)
    progress.advance(tx, run)
    return None


def _end(tx: Tx, run: RunRow, *, limit: str | None, text: str = "") -> None:
    runs.move(tx, run, "incomplete" if limit else "done", limit_reached=limit, text=text)
    outbox.show(tx, run, "result")
    outbox.redraw(tx, run, "status")
