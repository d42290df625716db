"""What the model is sent: the run's own transcript, after those of the runs that it follows up on."""

from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any
from zoneinfo import ZoneInfo

from bot.models import Model
from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, Turn, UserTurn
from bot.rules.people import is_service
from storage.db.transaction import Tx
from storage.records import Setup
from storage.tables import calls, runs, transcripts
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow
from storage.tables.transcripts import Message


@dataclass(frozen=True)
class Earlier:
    """The runs that a run follows up on."""

    exchanges: list[list[Turn]]
    """The turns of each, oldest first."""
    left_out: int
    """How many of the oldest have been found not to fit the model's window."""

    def followed_by(self, own: list[Turn]) -> list[Turn]:
        """The conversation to send."""
        first, *rest = [turn for exchange in [*self.exchanges[self.left_out :], own] for turn in exchange]
        if self.left_out and isinstance(first, UserTurn):
            gap = "The oldest messages of this conversation are left out, since it grew too long."
            first = replace(first, context=f"{first.context} {gap}".lstrip())
        return [first, *rest]


def turns(run: RunRow, setup: Setup, messages: list[Message], its_calls: list[CallRow]) -> list[Turn]:
    """One run's transcript, with each turn's results after it."""
    results = {
        seq: tuple(CallResult(call.model_id, call.output or "", call.outcome != "succeeded") for call in group)
        for seq, group in groupby(its_calls, lambda call: call.message)
    }
    found: list[Turn] = [opening_turn(run, setup)]
    for seq, role, body, _ in messages:
        found.append(UserTurn(body) if role == "user" else AssistantTurn(body))
        if seq in results:
            found.append(ResultsTurn(results[seq]))
    return found


def opening_turn(run: RunRow, setup: Setup) -> UserTurn:
    """A run's task, as its model gets it."""
    return UserTurn(_task_with_thread(run), _context(run, setup))


def _task_with_thread(run: RunRow) -> str:
    quoted = run.earlier_thread and run.earlier_thread.quoted
    task = run.task_for_model or run.task
    return f"{task}\n\n{quoted}" if quoted else task


def _context(run: RunRow, setup: Setup) -> str:
    """When a run was asked for, and by whom. It is drawn from stored facts alone, so it never changes."""
    if setup.timezone is None:
        return ""
    asked = run.created_at.astimezone(ZoneInfo(setup.timezone))
    source = "the program" if is_service(run.requester) else "the Slack user"
    who = f" It comes from {source} {run.requester}." if run.requester else ""
    return f"The date of this request is {asked:%A, %Y-%m-%d}, in the time zone {setup.timezone} ({asked:%z}).{who}"


def said_in_passing(model: Model, own: list[Turn]) -> str:
    """What the model said in those turns of a run that it meant to go on from, such as beside a call."""
    passing = [
        turn
        for turn, following in pairwise([*own, None])
        if isinstance(turn, AssistantTurn) and not isinstance(following, UserTurn)
    ]
    return "\n\n".join(filter(None, map(model.text_of, passing)))


def before(tx: Tx, run: RunRow, model: dict[str, Any]) -> Earlier | None:
    """The turns of the runs that this one follows up on.

    None while one of their tools or files is still on its way, since a result is never sent and then replaced.
    """
    exchanges: list[list[Turn]] = []
    left_out = 0
    while run.previous:
        run = runs.get(tx, run.previous)
        every_call = calls.of_run(tx, run.id)
        if run.attachments or any(call.state != "done" for call in every_call):
            return None
        its_calls = [call for call in every_call if call.made_by == run.id]
        messages = transcripts.messages_of(tx, run.id)
        setup = transcripts.setup_of(tx, run)
        same_model = setup.model == model
        told = turns(run, setup, messages, its_calls) if same_model else [_retold(run, setup, messages, its_calls)]
        exchanges.insert(0, [*told, *map(UserTurn, run.pending_messages or ())])
        left_out = max(left_out, setup.left_out)
    return Earlier(exchanges, left_out)


def secrets(tx: Tx, run: RunRow) -> list[str]:
    """The secret arguments of the whole conversation so far. The model wrote them, so it may well repeat one."""
    return secrets_of(calls_so_far(tx, run))


def secrets_of(made: list[CallRow]) -> list[str]:
    return [secret for call in made for secret in call.secrets]


def calls_so_far(tx: Tx, run: RunRow) -> list[CallRow]:
    """The calls of the whole conversation so far."""
    return [call for each in _so_far(tx, run) for call in calls.of_run(tx, each.id)]


def thread_messages_read(tx: Tx, run: RunRow) -> int:
    """How many messages of its Slack thread the whole conversation has been given as quoted material."""
    return sum(each.earlier_thread.messages for each in _so_far(tx, run) if each.earlier_thread)


def _so_far(tx: Tx, run: RunRow) -> list[RunRow]:
    """The top run, and those that it follows up on."""
    chain = [runs.get(tx, run.top) if run.top else run]
    while previous := chain[-1].previous:
        chain.append(runs.get(tx, previous))
    return chain


def _retold(run: RunRow, setup: Setup, messages: list[Message], its_calls: list[CallRow]) -> UserTurn:
    """Retell a run as plain text. Another model's turns are in its format, and may be signed for it alone."""
    asked = [_task_with_thread(run), *(message.body for message in messages if message.role == "user")]
    lines = [
        "Earlier in this conversation, with another model:",
        *(f"The user wrote: {text}" for text in asked),
        *(f"The tool {call.tool} was called with {call.shown}, and gave: {call.output}" for call in its_calls),
        f"The reply was: {run.text}" if run.text else f"That run ended as {run.state}, without a reply.",
    ]
    return UserTurn("\n".join(lines), _context(run, setup))
