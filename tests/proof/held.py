"""A job that is stopped half-way, in a model or a tool, and later goes on or dies."""

import threading
from concurrent.futures import Future
from queue import SimpleQueue


class _Death(KeyboardInterrupt):
    """The one kind of exception that Sayso lets through without writing anything."""


class Held:
    """Its thread only keeps the job's stack: it and the test never run at the same time."""

    def __init__(self, replica, taken, point):
        self.replica, self.taken, self.point = replica, taken, point
        self.label, self.taken_for_dead, self.in_queue = None, False, True
        self._orders, self._still, self._result = SimpleQueue(), threading.Semaphore(0), Future()
        replica.at = self._at
        threading.Thread(target=self._run, daemon=True).start()
        self._still.acquire()
        self.since = len(replica.outside.ledger)

    @property
    def over(self):
        """True at once for a job that never came to the point."""
        return self._result.done()

    def go_on(self, error=None):
        """Returns when the job is next due."""
        if not self.over:
            self._orders.put(error)
            self._still.acquire()
        return self._result.result()

    def die(self):
        self.go_on(_Death())

    def _at(self, point, label=None):
        if point == self.point:
            self.label = label
            self._still.release()
            if error := self._orders.get():
                raise error

    def _run(self):
        try:
            self._result.set_result(self.replica.perform(self.taken))
        except _Death:
            self._result.set_result(None)
        except BaseException as error:
            self._result.set_exception(error)
        self._still.release()
