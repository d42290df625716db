"""What the model is sent: the run's own transcript, after those of the runs that it follows up on."""

from itertools import groupby
from typing import Any

from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, Turn, UserTurn
from storage.db.transaction import Tx
from storage.tables import calls, runs, transcripts
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow
from storage.tables.transcripts import Message


def turns(run: RunRow, messages: list[Message], its_calls: list[CallRow]) -> list[Turn]:
    """One run's transcript, with each turn's results after it."""
    results = {
        seq: tuple(CallResult(call.model_id, call.output or "", call.outcome != "succeeded") for call in group)
        for seq, group in groupby(its_calls, lambda call: call.message)
    }
    found: list[Turn] = [UserTurn(run.task)]
    for seq, role, body in messages:
        found.append(UserTurn(body) if role == "user" else AssistantTurn(body))
        if seq in results:
            found.append(ResultsTurn(results[seq]))
    return found


def before(tx: Tx, run: RunRow, model: dict[str, Any]) -> list[Turn] | None:
    """The turns of the runs that this one follows up on.

    None while one of their tools is still finishing, since a result is never sent and then replaced.
    """
    found: list[Turn] = []
    while run.previous:
        run = runs.get(tx, run.previous)
        every_call = calls.of_run(tx, run.id)
        if any(call.state != "done" for call in every_call):
            return None
        its_calls = [call for call in every_call if call.made_by == run.id]
        messages = transcripts.messages_of(tx, run.id)
        same_model = transcripts.setup_of(tx, run).model == model
        told = turns(run, messages, its_calls) if same_model else [_retold(run, messages, its_calls)]
        found = [*told, *map(UserTurn, run.pending_messages or ()), *found]
    return found


def secrets(tx: Tx, run: RunRow) -> list[str]:
    """The secret arguments of the whole conversation so far. The model wrote them, so it may well repeat one."""
    chain = [runs.get(tx, run.top) if run.top else run]
    while previous := chain[-1].previous:
        chain.append(runs.get(tx, previous))
    return [secret for each in chain for call in calls.of_run(tx, each.id) for secret in call.secrets]


def _retold(run: RunRow, messages: list[Message], its_calls: list[CallRow]) -> UserTurn:
    """Retell a run as plain text. Another model's turns are in its format, and may be signed for it alone."""
    asked = [run.task, *(body for _, role, body in messages if role == "user")]
    lines = [
        "Earlier in this conversation, with another model:",
        *(f"The user wrote: {text}" for text in asked),
        *(f"The tool {call.tool} was called with {call.shown}, and gave: {call.output}" for call in its_calls),
        f"The reply was: {run.text}" if run.text else f"That run ended as {run.state}, without a reply.",
    ]
    return UserTurn("\n".join(lines))
