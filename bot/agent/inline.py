"""The server's own turns and calls, driven by the caller instead of by jobs. `Runtime` and `sayso run` use this."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from bot.agent import ending, toolsets
from bot.agent.call import run_call
from bot.agent.steps import Then
from bot.agent.toolsets import dismiss
from bot.agent.turn import AskModel, ask_model, claim_turn, take_turn
from bot.approvals.deadlines import check_deadline
from bot.approvals.settle import CODE, Refusal, Reply, settle
from bot.contract import Answer, Request
from bot.errors import AnswerError, SaysoError
from bot.limits import spell_size
from bot.runs.engine import Engine
from bot.runs.files import attach
from bot.runs.start import create_run
from bot.tools import File
from storage.db.transaction import Tx
from storage.tables import calls, requests, runs
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

_PATIENCE_SECONDS = 30
_MOST_THREADS = 64
_REFUSALS: dict[Refusal | None, str] = {
    "settled": "it is already settled",
    "changed": "its arguments have changed since it was opened",
    "still_running": "the first attempt is still running, so answer again once it has ended",
}


@dataclass(frozen=True)
class Question:
    """An open Request, and the call that waits for it."""

    row: RequestRow
    call: CallRow

    @property
    def request(self) -> Request:
        """The Request as the program sees it. Sayso's own Requests name the call in `data`."""
        row = self.row
        preview = {"preview": self.call.preview.text} if self.call.preview else {}
        if self.call.preview and self.call.preview.before:
            preview["preview_before"] = self.call.preview.before
        about = {} if row.origin == "tool" else {"tool": self.call.tool, "args": self.call.shown, **preview}
        about |= {"why": self.call.reason} if self.call.reason and row.origin == "gate" else {}
        about |= {"path": self.call.path} if self.call.path else {}
        data = {"data": {**row.body.get("data", {}), **about}} if about else {}
        return Request.model_validate({**row.body, **data, "id": row.host_id, "expiresAt": row.expires_at})


class _Step(Protocol):
    def __call__(self, *, then: Then | None = None) -> object: ...


@dataclass(frozen=True)
class Outlook:
    """What a run needs at one moment."""

    run: RunRow
    due: list[_Step]
    """The steps that a server would have jobs for."""
    waiting: list[Question]
    overdue: list[Question]


def start(engine: Engine, agent_name: str, task: str) -> str:
    """Store a new run, and return its id."""
    with engine.database.transaction() as tx:
        return _start(tx, engine, agent_name, task)


@contextmanager
def starting(
    engine: Engine, agent_name: str, task: str, files: Sequence[File] = ()
) -> Iterator[tuple[str, Callable[[], Outlook | None] | None]]:
    """As `start`, with the first turn claimed in the same commit. Take that turn inside the block."""
    with engine.database.attempt() as attempt:
        with engine.database.transaction() as tx:
            run_id = _start(tx, engine, agent_name, task)
            for file in files:
                _attach(tx, engine, run_id, file)
            step = claim_turn(tx, engine, run_id, attempt) if toolsets.all_listed(engine) else None
        yield run_id, partial(_ask_model, engine, step) if isinstance(step, AskModel) else None


def _attach(tx: Tx, engine: Engine, run_id: str, file: File) -> None:
    if not isinstance(file, File):
        raise SaysoError('Each of `files` must be a bot.File, such as File("rows.csv", path.read_bytes()).')
    if len(file.data) > (most := engine.limits.file_bytes):
        raise SaysoError(f"{file.name!r} has {len(file.data):,} bytes, and the limit is {spell_size(most)}.")
    attach(tx, runs.get(tx, run_id), file.name, file.data)


def _start(tx: Tx, engine: Engine, agent_name: str, task: str) -> str:
    agent = engine.agent(agent_name)
    if agent is None:
        known = ", ".join(agent.name for agent in engine.agents)
        raise SaysoError(f"There is no agent named {agent_name!r}. The agents are: {known}.")
    if not isinstance(task, str) or not task.strip():
        raise SaysoError("The task is empty. Say what the agent should do.")
    return create_run(tx, engine, agent, task).id


def drive(
    engine: Engine, run_id: str, ask: Callable[[Question], Answer] | None, outlook: Outlook | None = None
) -> tuple[RunRow, list[Question]]:
    """Do all that is due, until the run ends, parks, or is being worked on by another caller.

    `outlook` is what the caller's last transaction saw, if it looked.
    """
    while True:
        if outlook is None:
            with engine.database.transaction() as tx:
                outlook = _look(tx, engine, run_id)
        if len(outlook.due) == 1:
            outlook = _take(engine, run_id, outlook.due[0])
        elif outlook.due:
            with ThreadPoolExecutor(_MOST_THREADS, "sayso-call") as pool:
                list(pool.map(lambda step: step(), outlook.due))
            outlook = None
        elif outlook.overdue:
            check_deadline(engine, outlook.overdue[0].row.key)
            outlook = None
        elif outlook.waiting and ask:
            given, asked = ask(outlook.waiting[0]), outlook.waiting[0].row.host_id
            if isinstance(given, Answer) and given.id != asked:
                raise AnswerError(f"Request {asked!r} got an Answer for {given.id!r}. Run {run_id} is still pending.")
            outlook = answer(engine, run_id, given)
        else:
            return outlook.run, outlook.waiting


def _take(engine: Engine, run_id: str, step: _Step) -> Outlook | None:
    """Take a step, and return what is left to do. None if that takes a fresh look.

    The transaction that stores the step's outcome also looks at the run and, if its next turn is due, claims that.
    """
    found: Outlook | AskModel | None = None

    def look_ahead(tx: Tx) -> None:
        nonlocal found
        run = _lock(tx, run_id)
        if run.worker == attempt:
            return  # Our own claim, from a commit that only seemed to fail.
        if run.state == "queued" and not toolsets.any_remote(engine):
            claim = claim_turn(tx, engine, run_id, attempt)
            found = claim if isinstance(claim, AskModel) else None
        else:
            found = _look(tx, engine, run_id)

    with engine.database.attempt() as attempt:
        step(then=look_ahead)
        return _ask_model(engine, found) if isinstance(found, AskModel) else found


def _ask_model(engine: Engine, claim: AskModel) -> Outlook | None:
    """Take a top run's claimed turn, and return what is left to do. None if that takes a fresh look."""
    seen: list[Outlook] = []
    ask_model(engine, claim, then=lambda tx: seen.append(_look(tx, engine, claim.turn.run.id)))
    return seen[-1] if seen else None


def _look(tx: Tx, engine: Engine, run_id: str) -> Outlook:
    run = _lock(tx, run_id)  # Or another caller could change the calls between these reads.
    unfinished = [] if run.state == "done" else calls.unfinished(tx, run.id)
    due_calls = [call for call in unfinished if _is_due(tx, call)]
    children = runs.live_children(tx, run) if any(call.child for call in unfinished) else []

    due: list[_Step] = [partial(run_call, engine, call.id) for call in due_calls]
    due += [partial(take_turn, engine, each.id) for each in [run, *children] if _needs_turn(tx, each, unfinished)]
    if toolsets.any_remote(engine):
        ended = (call for call in calls.of_run(tx, run.id) if call.state == "done")
        due += [partial(_dismiss, engine, call.id) for call in ended if call.resume_state]

    some_call_may_wait = len(due_calls) < len(unfinished)
    open_rows = requests.still_open(tx, run.id) if some_call_may_wait else []
    by_id = {call.id: call for call in unfinished}
    waiting = [Question(row, by_id[row.call_id]) for row in open_rows]
    return Outlook(run, due, waiting, [each for each in waiting if each.row.expires_at <= tx.now])


def _dismiss(engine: Engine, call_id: str, then: Then | None = None) -> None:
    """`dismiss` as a step. It has no outcome to store."""
    dismiss(engine, call_id)


def answer(engine: Engine, run_id: str, given: Answer) -> Outlook:
    """Settle one of a run's Requests, and return what the run needs next."""
    if not isinstance(given, Answer):
        raise TypeError(f"Expected an Answer, not {type(given).__name__}. Run {run_id} is unchanged.")
    refusal, outlook = _settle(engine, run_id, given)
    if refusal == "still_running":
        # The first attempt timed out and lives on in a thread. A second must not start beside it.
        _await_attempts(engine, run_id)
        refusal, outlook = _settle(engine, run_id, given)
    if refusal not in (None, "late"):
        raise AnswerError(f"Request {given.id!r} of run {run_id} cannot take this Answer: {_REFUSALS[refusal]}.")
    return outlook


def retry(engine: Engine, run_id: str) -> None:
    with engine.database.transaction() as tx:
        if (run := _lock(tx, run_id)).can_retry:
            ending.retry(tx, run, CODE)


def cancel(engine: Engine, run_id: str) -> None:
    with engine.database.transaction() as tx:
        if (run := _lock(tx, run_id)).live:
            ending.cancel(tx, run, CODE)


def _is_due(tx: Tx, call: CallRow) -> bool:
    return call.state in ("ready", "executing") and not tx.is_running(call.worker)


def _needs_turn(tx: Tx, run: RunRow, unfinished: list[CallRow]) -> bool:
    idle = not any(call.made_by == run.id for call in unfinished)
    return run.state == "queued" or (run.state == "running" and idle and not tx.is_running(run.worker))


def _settle(engine: Engine, run_id: str, given: Answer) -> tuple[Refusal | None, Outlook]:
    with engine.database.transaction() as tx:
        run = _lock(tx, run_id)
        rows = requests.of_run(tx, run.id)
        row = next((row for row in rows if row.host_id == given.id), None)
        if row is None:
            ids = ", ".join(repr(row.host_id) for row in rows if row.state == "open") or "none"
            raise AnswerError(f"Run {run_id} has no Request {given.id!r}. Its open Requests are: {ids}.")
        return settle(tx, engine, run, row, Reply(given)), _look(tx, engine, run_id)


def _await_attempts(engine: Engine, run_id: str) -> None:
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up:
        with engine.database.transaction(write=False) as tx:
            if not any(tx.is_running(call.worker) for call in calls.unfinished(tx, run_id) if call.state == "waiting"):
                return
        time.sleep(0.02)


def _lock(tx: Tx, run_id: str) -> RunRow:
    run = runs.lock(tx, run_id) if isinstance(run_id, str) else None
    if run is None:
        raise SaysoError(f"There is no run {run_id!r} in this database. Pass `run.id`, and the same `database`.")
    if run.owner != "library":
        raise AnswerError(f"Run {run_id} belongs to the Slack app. Answer it on its card.")
    return run
