import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from queue import SimpleQueue

import pytest

from storage.db.database import Database
from storage.db.heartbeat import GONE_SECONDS
from storage.db.line import Line
from storage.db.postgres import CONNECTIONS
from storage.db.transaction import Job
from storage.errors import Unavailable
from storage.jobs import MOST_FAILURES, Handler, perform
from storage.jobs.workers import Workers
from tests.support import postgres

pytestmark = pytest.mark.both_databases


def enqueue(database, *keys, kind="turn", **delay):
    with database.transaction() as tx:
        for key in keys:
            tx.enqueue(Job(kind, key, "T1"), tx.now + timedelta(**delay))


def take(database, running=(), room=10):
    return database.queue.take({"turn": room}, running)


def finish(database, taken, due=None, failures=0):
    with database.transaction() as tx:
        database.queue.finish(tx, taken, due, failures)


def keys(taken):
    return sorted(each.job.key for each in taken)


@contextmanager
def working(database, **handlers):
    workers = Workers(database, handlers)
    workers.start()
    try:
        yield workers
    finally:
        workers.stop(0)


def test_a_job_waits_until_it_is_due(database, clock):
    enqueue(database, "a", hours=1)
    clock.advance(minutes=59)
    assert take(database) == []
    clock.advance(minutes=2)
    assert keys(take(database)) == ["a"]


def test_a_job_for_later_does_not_hold_up_one_for_now_with_the_same_key(database):
    enqueue(database, "a", hours=1)
    enqueue(database, "a")
    assert keys(take(database)) == ["a"]


def test_wake_ups_merge_and_one_that_comes_while_the_job_runs_is_kept(database):
    for _ in range(3):
        enqueue(database, "a")
    (first,) = take(database)
    enqueue(database, "a")
    assert take(database, [first]) == []
    finish(database, first)
    (second,) = take(database)
    finish(database, second)
    assert take(database) == []


def test_a_dropped_job_leaves_the_queue_unless_it_is_asked_for_again(database):
    enqueue(database, "a", "b", "c")
    with database.transaction() as tx:
        tx.enqueue(Job("turn", "d", "T1"))
        for key in "abd":
            tx.drop(Job("turn", key, "T1"))
        tx.enqueue(Job("turn", "b", "T1"))
    assert keys(take(database)) == ["b", "c"]


def test_a_job_that_is_dropped_while_it_runs_and_then_asked_for_again_runs_again(database):
    enqueue(database, "a")
    (first,) = take(database)
    with database.transaction() as tx:
        tx.drop(first.job)
    enqueue(database, "a")
    finish(database, first)
    assert keys(take(database)) == ["a"]


def test_no_more_jobs_are_taken_than_there_is_room_for(database):
    enqueue(database, "a", "b", "c")
    assert take(database, room=0) == []
    two = take(database, room=2)
    assert len(two) == 2
    assert keys(two + take(database, two)) == ["a", "b", "c"]


def test_a_postponed_job_comes_back_with_its_failures(database, clock):
    enqueue(database, "a")
    finish(database, take(database)[0], clock.now + timedelta(minutes=1), 3)
    assert take(database) == []
    clock.advance(minutes=2)
    assert [taken.failures for taken in take(database)] == [3]


def test_lag_is_the_wait_of_the_oldest_job_that_could_start(database, clock):
    def lag(running):
        with database.transaction(write=False) as tx:
            return database.queue.lag(tx, "turn", running) // timedelta(minutes=1)

    enqueue(database, "a")
    clock.advance(minutes=5)
    assert lag([]) == 5
    assert lag(take(database)) == 0


def test_a_failing_job_backs_off_and_is_then_given_up(clock):
    given_up, waits, failures = [], [], 0
    handler = Handler(lambda key: 1 / 0, 1, lambda *why: given_up.append(why))
    for _ in range(MOST_FAILURES):
        due, failures = perform(handler, Job("turn", "a", "T1"), failures, clock)
        waits.append(due and (due - clock.now).seconds)
    assert (waits, given_up) == ([1, 2, 4, 8, None], [("a", "ZeroDivisionError")])


def test_an_outage_is_never_held_against_a_job(clock):
    def run(key):
        raise Unavailable("down")

    handler = Handler(run, 1, lambda *_: pytest.fail("given up"))
    due, failures = perform(handler, Job("turn", "a", "T1"), MOST_FAILURES - 1, clock)
    assert (due > clock.now, failures) == (True, MOST_FAILURES - 1)


def test_busy_jobs_of_one_kind_hold_up_no_other_kind(database):
    release, seen = threading.Event(), SimpleQueue()
    slow = Handler(lambda key: (seen.put(key), release.wait(10), None)[-1], 2)
    with working(database, turn=slow, call=Handler(seen.put, 1)):
        enqueue(database, "a", "b", "c")
        started = {seen.get(timeout=10), seen.get(timeout=10)}
        enqueue(database, "quick", kind="call")
        assert seen.get(timeout=10) == "quick"
        release.set()
        assert started | {seen.get(timeout=10)} == {"a", "b", "c"}


def test_a_listener_gets_a_connection_however_many_jobs_want_one(database):
    """Each job stays in its transaction until it is let go. On SQLite, the rest wait apart from the listener."""
    jobs = 2 * CONNECTIONS
    all_started, inside, may_leave = threading.Barrier(jobs + 1), SimpleQueue(), threading.Semaphore(0)

    def job(key):
        all_started.wait(30)
        with database.transaction(write=False):
            inside.put(key)
            may_leave.acquire(timeout=30)

    enqueue(database, *map(str, range(jobs)))
    with working(database, turn=Handler(job, jobs)), ThreadPoolExecutor(1) as listener:
        all_started.wait(30)
        for _ in range(database.backend.connections_for_jobs):
            inside.get(timeout=30)
        try:
            assert not database._shares["jobs"].enter(timeout=0)
            if database.backend.connections_for_jobs > 1:
                listener.submit(database.ping).result(30)
            assert inside.empty()
        finally:
            may_leave.release(jobs)
        for _ in range(jobs - database.backend.connections_for_jobs):
            inside.get(timeout=30)


def test_an_urgent_job_gets_a_connection_before_one_that_has_waited_longer(database, monkeypatch):
    monkeypatch.setattr("storage.db.database._HEAD_START_SECONDS", 3600)
    line = database._shares["jobs"] = Line(0)
    order = SimpleQueue()

    def job(key):
        with database.transaction(write=False):
            order.put(key)

    with working(database, deliver=Handler(job, 1), call=Handler(job, 1, is_urgent=True)):
        for waiting, kind in enumerate(["deliver", "call"], 1):
            enqueue(database, kind, kind=kind)
            while len(line._waiting) < waiting:
                time.sleep(0.001)
        line.leave()
        assert [order.get(timeout=30), order.get(timeout=30)] == ["call", "deliver"]


@pytest.mark.parametrize("finish_on_stop", [True, False])
def test_stopping_says_whether_a_job_that_should_finish_was_cut_short(database, finish_on_stop):
    started, release = threading.Event(), threading.Event()
    handler = Handler(lambda key: (started.set(), release.wait(10), None)[-1], 1, finish_on_stop=finish_on_stop)
    with working(database, turn=handler) as workers:
        enqueue(database, "a")
        assert started.wait(10)
        assert workers.stop(0) is not finish_on_stop
        release.set()
        assert workers.stop(10)


@pytest.fixture
def replicas(postgres_server, postgres_template, monkeypatch):
    monkeypatch.setattr("storage.jobs.procrastinate._SWEEP_SECONDS", 0)
    # A young cluster holds nothing against anyone, and this one may be only a second old.
    uptime = "SELECT greatest(0, %s + 0.1 - extract(epoch FROM now() - pg_postmaster_start_time()))"
    postgres.execute(postgres_server, f"SELECT pg_sleep(({uptime}))", [GONE_SECONDS])
    with (
        postgres.new_database(postgres_server, postgres_template) as url,
        closing(Database(url)) as one,
        closing(Database(url)) as two,
    ):
        yield url, one, two


def test_a_job_is_taken_over_when_its_replicas_heart_stops_and_not_before(replicas):
    url, one, two = replicas
    enqueue(one, "a")
    (held,) = take(one)
    two.clock_moved(timedelta(minutes=10))
    assert take(two) == []

    one.backend._heartbeat.stop()
    age = "UPDATE procrastinate_workers SET last_heartbeat = now() - make_interval(secs => %s) WHERE id = %s"
    postgres.execute(url, age, [GONE_SECONDS + 1, one.worker()])
    (stolen,) = take(two)

    finish(one, held)  # It was only frozen, and must not release the job that the other now holds.
    enqueue(one, "a")
    assert take(two, [stolen]) == []


def test_a_job_whose_fetch_was_committed_unbeknown_to_its_worker_is_fetched_again(replicas):
    _, one, _ = replicas
    enqueue(one, "a")
    assert keys(take(one)) == keys(take(one, running=[])) == ["a"]


def test_a_job_enqueued_on_one_replica_wakes_another(replicas, monkeypatch):
    _, one, two = replicas
    monkeypatch.setattr("storage.jobs.workers.POLL_SECONDS", 3600)
    seen = SimpleQueue()
    with working(two, turn=Handler(seen.put, 1)):
        for key in "abc":
            enqueue(one, key)
            assert seen.get(timeout=10) == key
