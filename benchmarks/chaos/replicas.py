"""The `sayso serve` processes, and the load balancer in front of them."""

import math
import signal
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

from tests.support.processes import ServerProcess

COUNT = 3
_SECONDS_TO_NOTICE = 1
"""For so long, requests still go to a replica that is dead or frozen."""


class Replicas:
    def __init__(self, environment, logs):
        self._environment, self._logs = environment, logs
        self._processes, self._urls, self._down_since, self._killed = {}, {}, {}, set()
        self.thawed_at = -math.inf
        """Infinite while a replica is frozen."""
        self.problems = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name, process in self._processes.items():
            if "Traceback" in process.output:
                self.problems.append(f"{name} logged a traceback")
            with (self._logs / f"{name}.log").open("w") as log, redirect_stdout(log), suppress(AssertionError):
                process.__exit__()

    def start(self, count):
        names = [f"replica{len(self._processes) + n + 1}" for n in range(count)]
        for name in names:
            environment = self._environment | {"REPLICA": name}
            self._processes[name] = ServerProcess(
                "serve", "--port", 0, cwd=Path(__file__).parent / "shop", env=environment
            )
        for name in names:
            self._urls = self._urls | {name: self._processes[name].events_url}

    def stop(self):
        """Lets running tools finish, so that the ledger is final."""
        for name, process in self._processes.items():
            if name not in self._killed and (code := process.terminate()):
                self.problems.append(f"{name} exited with {code}")

    def pick(self, dice, count):
        """The addresses of different replicas."""
        noticed = time.monotonic() - _SECONDS_TO_NOTICE
        up = [url for name, url in self._urls.items() if self._down_since.get(name, math.inf) > noticed]
        return dice.sample(up, min(count, len(up)))

    def kill(self, name):
        self._killed.add(name)
        self._down_since[name] = time.monotonic()
        self._processes[name].kill()

    def freeze(self, name):
        self.thawed_at, self._down_since[name] = math.inf, time.monotonic()
        self._processes[name].send(signal.SIGSTOP)

    def thaw(self, name):
        self._processes[name].send(signal.SIGCONT)
        self.thawed_at = time.monotonic()
        del self._down_since[name]
