"""The server's jobs that advance runs, and what happens when one keeps failing."""

from functools import partial
from typing import Literal

from bot.agent import ending
from bot.agent.call import run_call
from bot.agent.toolsets import dismiss
from bot.agent.turn import take_turn
from bot.approvals.deadlines import check_deadline
from bot.approvals.review import review_open_cards
from bot.runs.engine import Engine
from storage.jobs import Handler
from storage.tables import runs


def handlers(engine: Engine, concurrency: int) -> dict[str, Handler]:
    """The handler for each kind of job. Each has its own threads, so slow models hold up nothing else."""
    return {
        "turn": Handler(
            partial(take_turn, engine), concurrency, partial(_give_up, engine, "run"), finish_on_stop=False
        ),
        "call": Handler(partial(run_call, engine), concurrency, partial(_give_up, engine, "call")),
        "dismiss": Handler(partial(dismiss, engine), 8),
        "review": Handler(partial(review_open_cards, engine), 1, finish_on_stop=False),
        "deadline": Handler(partial(check_deadline, engine), 2, partial(_give_up, engine, "request")),
    }


def _give_up(engine: Engine, what: Literal["run", "call", "request"], key: str, cause: str) -> None:
    with engine.database.transaction() as tx:
        run = runs.lock(tx, key) if what == "run" else runs.lock_by(tx, what, key)
        if run and run.live:
            error = f"Sayso kept failing with {cause} and gave up. The server's log has the details, under {key}."
            ending.fail(tx, run, error)
