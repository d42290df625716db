from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from storage.db import precedence
from storage.db.precedence import SEATS, Precedence, stepping_aside


@pytest.fixture
def endless(monkeypatch):
    """No wait runs out by itself."""
    monkeypatch.setattr(precedence, "GIVE_WAY_SECONDS", 600)
    monkeypatch.setattr(precedence, "SEAT_SECONDS", 600)


def as_a_job(database):
    database.keep_to("jobs")
    database.ping()


def take_every_seat(order, stack):
    stack.enter_context(order.listening())
    for _ in range(SEATS):
        stack.enter_context(order.seat())


@pytest.mark.both_databases
def test_a_job_waits_for_a_listener_but_nobody_else_does(database, endless):
    with ThreadPoolExecutor(2) as pool:
        with database.precedence.listening():
            job = pool.submit(as_a_job, database)
            pool.submit(database.ping).result(30)
            database.ping()
            assert not wait([job], 0.05).done
        job.result(30)


def test_jobs_go_ahead_while_a_listener_waits_for_something_else(database, endless):
    with ThreadPoolExecutor(1) as pool:
        with database.precedence.listening():
            with stepping_aside():
                pool.submit(as_a_job, database).result(30)
            later = pool.submit(as_a_job, database)
            assert not wait([later], 0.05).done
        later.result(30)


def test_a_listener_that_hangs_does_not_stop_jobs(database):
    with ThreadPoolExecutor(1) as pool, database.precedence.listening():
        assert wait([pool.submit(as_a_job, database)], 30).done


def test_a_listeners_transaction_waits_for_a_seat_but_nobody_elses_does(database, endless):
    def listen():
        with database.precedence.listening():
            database.ping()

    with ThreadPoolExecutor(2) as pool:
        with ExitStack() as seats:
            take_every_seat(database.precedence, seats)
            listener = pool.submit(listen)
            pool.submit(database.ping).result(30)
            assert not wait([listener], 0.05).done
        listener.result(30)


def test_a_listener_whose_time_is_up_goes_ahead_without_a_seat_and_frees_none(endless, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(precedence, "time", clock)
    order = Precedence()
    with ExitStack() as seats:
        take_every_seat(order, seats)
        clock.monotonic = lambda: precedence.SEAT_SECONDS
        with order.seat():
            pass
        assert not order._seats.acquire(blocking=False)
