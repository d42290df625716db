"""The job "turn": ask the model, and store its reply with the calls that it makes."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bot.agent import ending, history, replicas, subagents, toolsets
from bot.agent.plan import Plan, TurnInProgress, plan_calls, refuse_calls, store_calls
from bot.agent.shares import WAIT_FOR_SHARE, Shares, Use
from bot.agent.steps import LOOK_AGAIN, NotNow
from bot.models.conversation import ModelError, ModelReply, ToolSpec, Turn
from bot.runs import progress
from bot.runs.engine import Engine
from bot.telemetry.metrics import TOKENS
from storage.db.transaction import Tx
from storage.log import log
from storage.records import Setup
from storage.tables import calls, outbox, runs, transcripts
from storage.tables.outbox_bodies import InterimReply
from storage.tables.runs import RunRow
from storage.tables.transcripts import Message

_LIMIT_BY_ENDING = {"truncated": "max_tokens", "refused": "content_filter"}


@dataclass(frozen=True)
class AskModel:
    """The turn is claimed, and this attempt must take it."""

    turn: TurnInProgress
    history: list[Turn]


def take_turn(engine: Engine, run_id: str, shares: Shares | None = None) -> datetime | None:
    """Take a run's next turn, if one is due. Returns when to come back, if at all."""
    if not toolsets.wait_until_listed(engine, run_id):
        return engine.database.clock() + LOOK_AGAIN
    with engine.database.attempt() as attempt:
        with engine.database.transaction() as tx:
            step = claim_turn(tx, engine, run_id, attempt, shares)
        if isinstance(step, NotNow):
            return step.come_back
        ask_model(engine, step)
        return None


def claim_turn(tx: Tx, engine: Engine, run_id: str, attempt: str, shares: Shares | None = None) -> AskModel | NotNow:
    """Lock the run, and mark it as waiting for its model. A run that has reached a limit ends here instead."""
    top = runs.lock(tx, run_id)
    if top is None or top.owner != engine.owner:
        return NotNow()
    run = top if top.id == run_id else runs.get(tx, run_id)
    if run.state not in ("queued", "running"):
        return NotNow()
    if run.state == "running" and tx.is_running(run.worker):
        return NotNow(come_back=tx.now + LOOK_AGAIN)

    earlier_calls = calls.of_run(tx, top.id) if top.turns else []
    own_calls = [call for call in earlier_calls if call.made_by == run.id]
    awaited = own_calls if run.top else earlier_calls
    if any(call.state != "done" for call in awaited):
        progress.advance(tx, top)
        return NotNow()

    setup = transcripts.setup_of(tx, run)
    if left := replicas.leave_if_lacking(tx, engine, run.agent, setup.tool_names):
        return left
    if shares and not shares.take(Use(run.id, run.workspace, top.id)):
        return NotNow(come_back=tx.now + WAIT_FOR_SHARE)

    is_first_turn = run.epoch == 0
    agent = engine.agent(run.agent)
    if is_first_turn and agent and agent.has_remote_tools:
        # The run may have been started before those tools were listed.
        run = runs.update(tx, run, setup=transcripts.save_setup(tx, run.workspace, engine.setup(agent).stored()))
        setup = transcripts.setup_of(tx, run)
    if limit := _limit_reached(tx, top, run, setup):
        _end(tx, top, run, limit=limit)
        return NotNow()
    earlier_runs = history.before(tx, run, setup.model)
    if earlier_runs is None:
        return NotNow(come_back=tx.now + LOOK_AGAIN)

    messages = [] if is_first_turn else transcripts.messages_of(tx, run.id)
    for text in run.pending_messages or ():
        messages.append(Message(len(messages), "user", text))
        transcripts.append(tx, run, messages[-1])
    run = runs.move(tx, run, "running", epoch=run.epoch + 1, worker=attempt, pending_messages=None)
    turn = TurnInProgress(run, top, setup, len(messages), earlier_calls)
    return AskModel(turn, [*earlier_runs, *history.turns(run, messages, own_calls)])


def ask_model(engine: Engine, step: AskModel) -> None:
    """Take a claimed turn, after the claim is committed."""
    turn, setup = step.turn, step.turn.setup
    model = engine.model(turn.run, setup.model)
    try:
        reply = model.complete(setup.prompt, step.history, [ToolSpec(**spec) for spec in setup.tools])
    except ModelError as error:
        cause = str(error)
        log.warning("model.failed", run=turn.run.id, cause=cause)
        engine.retry_transaction(lambda tx: _record_failure(tx, engine, turn, cause))
        return
    TOKENS.labels(turn.run.agent, "input").inc(reply.input_tokens)
    TOKENS.labels(turn.run.agent, "output").inc(reply.output_tokens)
    plans = plan_calls(engine, turn, reply)
    engine.retry_transaction(lambda tx: _record_reply(tx, engine, turn, reply, plans))


def _lock_if_still_ours(tx: Tx, turn: TurnInProgress) -> tuple[RunRow, RunRow] | None:
    """The top run and the turn's own, as they are now.

    None if the turn was cancelled, taken over, or stored already by a commit that only seemed to fail.
    """
    top = runs.lock(tx, turn.run.id)
    assert top is not None
    run = runs.get(tx, turn.run.id) if turn.run.top else top
    if (run.state, run.epoch, run.turns) != ("running", turn.run.epoch, turn.run.turns):
        return None
    return top, run


def _record_failure(tx: Tx, engine: Engine, turn: TurnInProgress, cause: str) -> None:
    if (locked := _lock_if_still_ours(tx, turn)) is None:
        return
    top, run = locked
    if run.top:
        subagents.end(tx, top, runs.move(tx, run, "error", error=cause))
    else:
        ending.fail(tx, run, cause)


def _record_reply(tx: Tx, engine: Engine, turn: TurnInProgress, reply: ModelReply, plans: list[Plan]) -> None:
    if (locked := _lock_if_still_ours(tx, turn)) is None:
        return
    top, run = locked
    transcripts.append(tx, run, Message(turn.seq, "assistant", reply.raw))
    run = _charge(tx, run, reply, worker=None, turns=run.turns + 1)
    top = _charge(tx, top, reply) if run.top else run

    if plans and _too_many_calls(tx, top, run, turn.setup, len(plans)):
        refuse_calls(tx, top, plans, "Not run: the run reached max_tool_calls.")
        _end(tx, top, run, limit="max_tool_calls", text=reply.text)
    elif plans:
        store_calls(tx, engine, top, plans)
    elif reply.ending == "paused":
        progress.advance(tx, top)
    elif reply.ending == "complete" and run.pending_messages:
        # The model has not read the requester's last words yet, so this is not the end.
        if reply.text.strip():
            outbox.show(tx, run, "said", body=InterimReply(reply.text))
        progress.advance(tx, top)
    else:
        _end(tx, top, run, limit=_LIMIT_BY_ENDING.get(reply.ending), text=reply.text)


def _charge(tx: Tx, run: RunRow, reply: ModelReply, **changes: Any) -> RunRow:
    """Add a reply's tokens to a run's."""
    input_tokens, output_tokens = run.input_tokens + reply.input_tokens, run.output_tokens + reply.output_tokens
    return runs.update(tx, run, input_tokens=input_tokens, output_tokens=output_tokens, **changes)


def _counted_against(tx: Tx, top: RunRow, run: RunRow, setup: Setup) -> list[tuple[RunRow, Setup]]:
    """The runs whose limits a turn must keep: its own and, for a sub-agent, the top run."""
    return [(run, setup), (top, transcripts.setup_of(tx, top))] if run.top else [(run, setup)]


def _limit_reached(tx: Tx, top: RunRow, run: RunRow, setup: Setup) -> str | None:
    """The name of the limit that forbids another turn."""
    if run.turns >= setup.max_turns:
        return "max_turns"
    for each, its_setup in _counted_against(tx, top, run, setup):
        if its_setup.token_budget and each.input_tokens + each.output_tokens >= its_setup.token_budget:
            return "token_budget"
    return None


def _too_many_calls(tx: Tx, top: RunRow, run: RunRow, setup: Setup, more: int) -> bool:
    for each, its_setup in _counted_against(tx, top, run, setup):
        if its_setup.max_tool_calls:
            # Counted afresh, since other sub-agents may have made calls while this one's model was answering.
            made = sum(each.id in (call.run_id, call.made_by) for call in calls.of_run(tx, top.id))
            if made + more > its_setup.max_tool_calls:
                return True
    return False


def _end(tx: Tx, top: RunRow, run: RunRow, *, limit: str | None, text: str = "") -> None:
    run = runs.move(tx, run, "incomplete" if limit else "done", limit_reached=limit, text=text)
    if run.top:
        subagents.end(tx, top, run)
    else:
        outbox.show(tx, run, "result")
        progress.record_tally(tx, run)
