import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from storage.db.line import Line


def admitted(monkeypatch, arrivals):
    """The order in which one place is given to those who came at a time, with a head start."""
    line, order = Line(0), []

    def wait(name, head_start):
        assert line.enter(timeout=30, head_start=head_start)
        order.append(name)
        line.leave()

    with ThreadPoolExecutor(len(arrivals)) as pool:
        for waiting, (name, (second, head_start)) in enumerate(arrivals.items(), 1):
            monkeypatch.setattr("storage.db.line.time", SimpleNamespace(monotonic=lambda second=second: second))
            pool.submit(wait, name, head_start)
            while len(line._waiting) < waiting:
                time.sleep(0.001)
        line.leave()
    return order


def test_those_without_a_head_start_go_in_as_they_came(monkeypatch):
    assert admitted(monkeypatch, {"a": (0, 0), "b": (0, 0), "c": (1, 0)}) == ["a", "b", "c"]


def test_a_head_start_overtakes_only_those_who_came_within_it(monkeypatch):
    arrivals = {"old": (0, 0), "recent": (3, 0), "urgent": (6, 5)}
    assert admitted(monkeypatch, arrivals) == ["old", "urgent", "recent"]


def test_one_who_gave_up_waiting_takes_no_room():
    line = Line(2)
    assert [line.enter(timeout=0) for _ in range(3)] == [True, True, False]
    line.leave()
    assert [line.enter(timeout=0) for _ in range(2)] == [True, False]
