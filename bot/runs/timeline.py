"""The steps of a run, as its rows record them: calls to the model, tools, and waits for people.

Rows of release 0.1.0 have no times for the first two, so a step's `started_at` may be None.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from storage.db.transaction import Tx
from storage.records import Attempt, Usage
from storage.tables import calls, requests, runs, transcripts
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class ModelCall:
    run: RunRow
    """The top run, or a sub-agent's."""
    model: dict[str, str]
    usage: Usage | None
    is_under_way: bool = False

    @property
    def started_at(self) -> datetime | None:
        return _time(self.usage.started_at) if self.usage else None

    @property
    def ended_at(self) -> datetime | None:
        return _time(self.usage.ended_at) if self.usage else None


@dataclass(frozen=True)
class ToolUse:
    """One attempt at a call's tool, or else a call that has none: a refusal, a verdict or a sub-agent's task."""

    call: CallRow
    attempt: Attempt | None = None

    @property
    def started_at(self) -> datetime | None:
        if self.attempt:
            return _time(self.attempt.started_at)
        return self.call.created_at if self.call.child else self.call.ended_at

    @property
    def ended_at(self) -> datetime | None:
        return _time(self.attempt.ended_at) if self.attempt else self.call.ended_at

    @property
    def outcome(self) -> str | None:
        """None until it has ended."""
        return self.attempt.outcome if self.attempt else self.call.outcome


@dataclass(frozen=True)
class Wait:
    """The time for which a Request was open."""

    call: CallRow
    request: RequestRow

    @property
    def started_at(self) -> datetime:
        return self.request.created_at

    @property
    def ended_at(self) -> datetime | None:
        return self.request.decided_at

    @property
    def outcome(self) -> str:
        if self.request.edited:
            return "edited"
        return "replaced" if self.request.replaced else self.request.state


Step = ModelCall | ToolUse | Wait


def steps_of(tx: Tx, top: RunRow) -> list[Step]:
    """The steps of a run and its sub-agents, by when they started. One without a time keeps its place."""
    made, asked = calls.of_run(tx, top.id), requests.of_run(tx, top.id)
    latest, timed = top.created_at, []
    for step in _steps_of_agent(tx, top, made, asked):
        latest = max(latest, step.started_at or latest)
        timed.append((step.started_at or latest, step))
    return [step for _, step in sorted(timed, key=lambda pair: pair[0])]


def _steps_of_agent(tx: Tx, run: RunRow, made: list[CallRow], asked: list[RequestRow]) -> Iterator[Step]:
    own = [call for call in made if call.made_by == run.id]
    if not run.has_model:
        for call in own:
            yield from _steps_of_call(tx, call, made, asked)
        return
    model = transcripts.setup_of(tx, run).model
    for message in transcripts.messages_with_usage(tx, run.id):
        if message.role == "assistant":
            yield ModelCall(run, model, message.usage)
        for call in own:
            if call.message == message.seq:
                yield from _steps_of_call(tx, call, made, asked)
    for usage in run.failed_turns or ():
        yield ModelCall(run, model, usage)
    if run.state == "running" and run.worker:
        yield ModelCall(run, model, None, is_under_way=True)


def _steps_of_call(tx: Tx, call: CallRow, made: list[CallRow], asked: list[RequestRow]) -> Iterator[Step]:
    yield from (Wait(call, request) for request in asked if request.call_id == call.id)
    if call.attempts:
        yield from (ToolUse(call, attempt) for attempt in call.attempts)
    elif call.child or call.state != "waiting":
        yield ToolUse(call)
    if call.child:
        yield from _steps_of_agent(tx, runs.get(tx, call.child), made, asked)


def _time(stored: str | None) -> datetime | None:
    return datetime.fromisoformat(stored) if stored else None
