"""The server's jobs that advance runs, and what happens when one keeps failing."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, Literal

from bot.agent import ending
from bot.agent.call import run_call
from bot.agent.preview import preview_call
from bot.agent.shares import Shares
from bot.agent.toolsets import dismiss
from bot.agent.turn import take_turn
from bot.approvals.deadlines import check_deadline
from bot.approvals.lookup_job import look_up
from bot.approvals.paging import page
from bot.approvals.review import review_open_cards
from bot.runs.engine import Engine
from storage.db.transaction import Job
from storage.errors import Unavailable
from storage.jobs import Handler
from storage.tables import runs

_SharedJob = Callable[[Engine, str, Shares], datetime | None]


def shares_of(concurrency: int) -> dict[str, Shares]:
    """The slots of each kind of job that waits for a model or a tool."""
    return {kind: Shares(concurrency) for kind in ("turn", "call", "preview")} | {"dismiss": Shares(8)}


def handlers(engine: Engine, shares: dict[str, Shares]) -> dict[str, Handler]:
    """The handler for each kind of job. Each has its own threads, so slow models hold up nothing else."""

    def with_shares(kind: str, job: _SharedJob, **options: Any) -> Handler:
        return Handler(partial(_run_and_release, engine, kind, job, shares[kind]), shares[kind].slots, **options)

    give_up_call = partial(_give_up, engine, "call")
    return {
        "turn": with_shares("turn", take_turn, give_up=partial(_give_up, engine, "run"), finish_on_stop=False),
        # In a burst, what people have approved starts before their cards are redrawn, which Slack rations anyway.
        "call": with_shares("call", run_call, give_up=give_up_call, is_urgent=True),
        "preview": with_shares("preview", preview_call, give_up=give_up_call),
        # An outside agent runs its own tool, so its call never waits for a slot behind those that Sayso runs.
        "verdict": Handler(partial(run_call, engine), 4, give_up_call, is_urgent=True),
        "dismiss": with_shares("dismiss", dismiss),
        "review": Handler(partial(review_open_cards, engine), 1, finish_on_stop=False),
        "lookup": Handler(partial(look_up, engine), 8, finish_on_stop=False),
        "page": Handler(partial(page, engine), 4),
        "deadline": Handler(partial(check_deadline, engine), 2, partial(_give_up, engine, "request")),
    }


def _run_and_release(engine: Engine, kind: str, job: _SharedJob, shares: Shares, key: str) -> datetime | None:
    """Run a job, and then wake those that were waiting for its share."""
    try:
        return job(engine, key, shares)
    finally:
        if woken := shares.release(key):
            with suppress(Unavailable), engine.database.transaction() as tx:  # They also come back by themselves.
                for use in woken:
                    tx.enqueue(Job(kind, use.key, use.workspace))


def _give_up(engine: Engine, what: Literal["run", "call", "request"], key: str, cause: str) -> None:
    """End the run of a job that has failed too often."""
    with engine.database.transaction() as tx:
        run = runs.lock(tx, key) if what == "run" else runs.lock_by(tx, what, key)
        if run and run.live:
            error = f"Sayso kept failing with {cause} and gave up. The server's log has the details, under {key}."
            ending.fail(tx, run, error)
