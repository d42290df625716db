"""The library's own driving of a run: one transaction stores a step's outcome and finds the next step."""

from contextlib import contextmanager
from itertools import count

import pytest

from bot.testing import Call
from storage.errors import Unavailable
from tests.support.loop import ASK_REFUND, answer


def watch_transactions(runtime, monkeypatch, around):
    """Have each of the runtime's transactions pass through `around`, with its number from 1."""
    backend, numbers = runtime._engine.database.backend, count(1)
    begin = backend.begin

    @contextmanager
    def watched(*, write):
        with around(next(numbers), begin(write=write)) as connection:
            yield connection

    monkeypatch.setattr(backend, "begin", watched)
    monkeypatch.setattr("storage.db.database._RETRY_SECONDS", 0)
    return numbers


def test_a_run_with_one_approval_takes_six_transactions(bench, monkeypatch):
    runtime = bench.open(Call("refund", order="A"), rules=ASK_REFUND)
    numbers = watch_transactions(runtime, monkeypatch, lambda _, transaction: transaction)
    assert answer(runtime, runtime.run("support", "go")).text == "refunded A"
    assert next(numbers) - 1 == 6


@pytest.mark.parametrize("went_through", [True, False])
@pytest.mark.parametrize("failing", [2, 4, 5, 6], ids=["first reply", "start of the tool", "result", "last reply"])
def test_a_commit_that_seems_to_fail_repeats_nothing_and_stops_nothing(bench, monkeypatch, failing, went_through):
    @contextmanager
    def fail_once(number, transaction):
        with transaction as connection:
            yield connection
            if number == failing and not went_through:
                raise Unavailable("The commit was lost.")
        if number == failing:
            raise Unavailable("The reply to the commit was lost.")

    runtime = bench.open(Call("refund", order="A"), rules=ASK_REFUND)
    watch_transactions(runtime, monkeypatch, fail_once)
    run = answer(runtime, runtime.run("support", "go"))
    assert (run.status, run.text, bench.ledger) == ("done", "refunded A", [("A", 5)])
    assert [event["event"] for event in bench.events()].count("run.running") == 3
