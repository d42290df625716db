"""The `sayso serve` processes, and the load balancer in front of them."""

import math
import shutil
import signal
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

from tests.support.processes import ServerProcess

COUNT = 3
_SECONDS_TO_NOTICE = 1
"""For so long, requests still go to a replica that is dead or frozen."""
_SHOP = Path(__file__).parent / "shop"
_BAN = """  - {tool: pay, when: "args.account.startsWith('banned')", action: deny}\n"""


class Replicas:
    def __init__(self, environment, logs):
        self._environment, self._logs = environment, logs
        self._shop = shutil.copytree(_SHOP, logs / "shop")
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
            self._processes[name] = ServerProcess("serve", "--port", 0, cwd=self._shop, env=environment)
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

    @property
    def living(self):
        return [name for name in self._processes if name not in self._killed]

    def reload(self, name, patience, *, strict):
        """Returns once the replica has logged that it holds the policy."""
        lax, process = (_SHOP / "sayso.yml").read_text(), self._processes[name]
        (self._shop / "sayso.yml").write_text(lax.replace("rules:\n", f"rules:\n{_BAN}") if strict else lax)
        before = process.output.count("policy.reloaded")
        process.send(signal.SIGHUP)
        if not patience.until(lambda: process.output.count("policy.reloaded") > before):
            self.problems.append(f"{name} did not reload")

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
