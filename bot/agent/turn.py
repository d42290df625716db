"""The job "turn": ask the model, and store its reply with the calls that it makes."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from bot.agent import ending, history, replicas, subagents, toolsets
from bot.agent.plan import Plan, TurnInProgress, plan_calls, refuse_calls, store_calls
from bot.agent.shares import WAIT_FOR_SHARE, Shares, Use
from bot.agent.steps import LOOK_AGAIN, NotNow, Then, store_outcome
from bot.models import Model
from bot.models.conversation import ModelError, ModelReply, TooLong, ToolSpec, Turn, UserTurn
from bot.models.outgoing import how_many_to_leave_out
from bot.models.waiting import Abandoned, only_while
from bot.runs import progress
from bot.runs.engine import Engine
from bot.runs.timeline import ModelCall
from bot.telemetry.metrics import TOKENS
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.log import log
from storage.records import Setup, Usage
from storage.tables import calls, outbox, runs, transcripts
from storage.tables.outbox_bodies import InterimReply, ThreadNote
from storage.tables.runs import RunRow
from storage.tables.transcripts import Message

_LIMIT_BY_ENDING = {"truncated": "max_tokens", "refused": "content_filter"}
_OUTGROWN = "This thread has grown too long for the model, so from here on it does not see the oldest messages."


@dataclass(frozen=True)
class AskModel:
    """The turn is claimed, and this attempt must take it."""

    turn: TurnInProgress
    earlier: history.Earlier
    own: list[Turn]
    """The run's transcript so far."""


@dataclass(frozen=True)
class Answered:
    """The model has taken its turn."""

    reply: ModelReply
    usage: Usage
    left_out: int
    """How many of the conversation's oldest runs it was not sent."""
    said_before: str
    """What it has said in passing, earlier in this run."""


def take_turn(engine: Engine, run_id: str, shares: Shares | None = None, then: Then | None = None) -> datetime | None:
    """Take a run's next turn, if one is due. Returns when to come back, if at all."""
    if not toolsets.wait_until_listed(engine, run_id):
        return engine.database.clock() + LOOK_AGAIN
    with engine.database.attempt() as attempt:
        with engine.database.transaction() as tx:
            step = claim_turn(tx, engine, run_id, attempt, shares)
        if isinstance(step, NotNow):
            return step.come_back
        ask_model(engine, step, then)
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
    if run.attachments:
        return NotNow()  # The job that fetches them asks for this turn again.

    if run.earlier_thread and run.earlier_thread.is_awaited:
        return NotNow()  # The job that reads it asks for this turn again.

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
    messages = [] if is_first_turn else transcripts.messages_of(tx, run.id)
    if limit := _limit_reached(tx, top, run, setup):
        own = [*history.turns(run, setup, messages, own_calls), *map(UserTurn, run.pending_messages or ())]
        _end(tx, top, run, limit=limit, said_before=history.said_in_passing(engine.model(run, setup.model), own))
        return NotNow()
    earlier = history.before(tx, run, setup.model)
    if earlier is None:
        return NotNow(come_back=tx.now + LOOK_AGAIN)

    for text in run.pending_messages or ():
        messages.append(Message(len(messages), "user", text))
        transcripts.append(tx, run, messages[-1])
    run = runs.move(tx, run, "running", epoch=run.epoch + 1, worker=attempt, pending_messages=None)
    turn = TurnInProgress(run, top, setup, len(messages), earlier_calls)
    earlier = replace(earlier, left_out=max(earlier.left_out, setup.left_out))
    return AskModel(turn, earlier, history.turns(run, setup, messages, own_calls))


def ask_model(engine: Engine, step: AskModel, then: Then | None = None) -> None:
    """Take a claimed turn, after the claim is committed."""
    turn, setup = step.turn, step.turn.setup
    model = engine.model(turn.run, setup.model)
    started_at = engine.database.clock().isoformat()
    try:
        with only_while(partial(_is_still_wanted, engine, turn)):
            reply, left_out = _complete_within_window(model, step)
    except Abandoned:
        return
    except ModelError as error:
        cause = str(error)
        log.warning("model.failed", run=turn.run.id, cause=cause)
        failed = Usage(started_at, engine.database.clock().isoformat(), "failed")
        engine.retry_transaction(lambda tx: _record_failure(tx, turn, cause, failed))
        return
    usage = Usage(
        started_at, engine.database.clock().isoformat(), reply.ending, reply.input_tokens, reply.output_tokens
    )
    TOKENS.labels(turn.run.agent, "input").inc(reply.input_tokens)
    TOKENS.labels(turn.run.agent, "output").inc(reply.output_tokens)
    plans = plan_calls(engine, turn, reply)
    answered = Answered(reply, usage, left_out, history.said_in_passing(model, step.own))
    store_outcome(engine, lambda tx: _record_reply(tx, engine, step, answered, plans), then)


def _complete_within_window(model: Model, step: AskModel) -> tuple[ModelReply, int]:
    """The model's reply, and how many of the oldest runs had to be left out to get one."""
    setup, earlier = step.turn.setup, step.earlier
    tools = [ToolSpec(**spec) for spec in setup.tools]
    while True:
        try:
            return model.complete(setup.prompt, earlier.followed_by(step.own), tools), earlier.left_out
        except TooLong:
            more = how_many_to_leave_out(earlier.exchanges[earlier.left_out :], step.own)
            if not more:
                raise
            earlier = replace(earlier, left_out=earlier.left_out + more)


def _is_still_wanted(engine: Engine, turn: TurnInProgress) -> bool:
    """Whether the run still waits for this turn. The row is asked, since any replica may have cancelled it."""
    try:
        with engine.database.transaction(write=False) as tx:
            return _awaits(runs.get(tx, turn.run.id), turn)
    except Unavailable:
        return True


def _awaits(run: RunRow, turn: TurnInProgress) -> bool:
    return (run.state, run.epoch, run.turns) == ("running", turn.run.epoch, turn.run.turns)


def _lock_if_still_ours(tx: Tx, turn: TurnInProgress) -> tuple[RunRow, RunRow] | None:
    """The top run and the turn's own, as they are now.

    None if the turn was cancelled, taken over, or stored already by a commit that only seemed to fail.
    """
    top = runs.lock(tx, turn.run.id)
    assert top is not None
    run = runs.get(tx, turn.run.id) if turn.run.top else top
    return (top, run) if _awaits(run, turn) else None


def _record_failure(tx: Tx, turn: TurnInProgress, cause: str, usage: Usage) -> None:
    if (locked := _lock_if_still_ours(tx, turn)) is None:
        return
    top, run = locked
    tx.finished.append(ModelCall(run, turn.setup.model, usage))
    failed_turns = [*(run.failed_turns or ()), usage]
    if run.top:
        subagents.end(tx, top, runs.move(tx, run, "error", error=cause, failed_turns=failed_turns))
    else:
        ending.fail(tx, run, cause, failed_turns=failed_turns)


def _record_reply(tx: Tx, engine: Engine, step: AskModel, answered: Answered, plans: list[Plan]) -> None:
    turn, reply, said_before = step.turn, answered.reply, answered.said_before
    if (locked := _lock_if_still_ours(tx, turn)) is None:
        return
    top, run = locked
    transcripts.append(tx, run, Message(turn.seq, "assistant", reply.raw, answered.usage))
    tx.finished.append(ModelCall(run, turn.setup.model, answered.usage))
    if answered.left_out > step.earlier.left_out:
        shortened = replace(turn.setup, left_out=answered.left_out)
        run = runs.update(tx, run, setup=transcripts.save_setup(tx, run.workspace, shortened.stored()))
        if not step.earlier.left_out:
            outbox.show(tx, run, "note", body=ThreadNote(_OUTGROWN))
    run = _charge(tx, run, reply, worker=None, turns=run.turns + 1)
    top = _charge(tx, top, reply) if run.top else run

    if plans and _too_many_calls(tx, top, run, turn.setup, len(plans)):
        refuse_calls(tx, top, plans, "Not run: the run reached max_tool_calls.")
        _end(tx, top, run, limit="max_tool_calls", text=reply.text, said_before=said_before)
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
        _end(tx, top, run, limit=_LIMIT_BY_ENDING.get(reply.ending), text=reply.text, said_before=said_before)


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


def _end(tx: Tx, top: RunRow, run: RunRow, *, limit: str | None, text: str = "", said_before: str) -> None:
    """End a run. What the model said in passing is posted with its last reply, or stands in for an empty one."""
    if said_before and not text.strip():
        text, said_before = said_before, ""
    run = runs.move(tx, run, "incomplete" if limit else "done", limit_reached=limit, text=text)
    if run.top:
        subagents.end(tx, top, run)
    else:
        outbox.show(tx, run, "result", body=InterimReply(said_before) if said_before else None)
        progress.record_tally(tx, run)
