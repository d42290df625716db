"""Real `sayso serve` processes behind the sandbox's signed HTTP, with one gated tool that notes when it starts."""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

from benchmarks.speed import sender
from bot.testing import Call
from tests.support.processes import PATIENCE, Deployment, ServerProcess

APPROVER = "UBEN"
# Many, as in a real workspace, so that no limit on one person's runs is met.
_PEOPLE = [f"UASKER{n}" for n in range(200)]
_CHANNELS = [f"CSHOP{n}" for n in range(20)]
_ORDER = re.compile(r"order\d+")

_CONFIG = f"""
model: {{name: test-model, base_url: "${{MODEL_URL}}", api_key: "${{MODEL_KEY}}"}}
tools: {{python: [ledger_tools.py]}}
agents:
  support: {{prompt: You are a support agent.}}
limits: {{runs_per_person: 1000000}}
default_approvers: [{APPROVER}]
rules: [{{agent: pipeline, tool: deploy, action: allow}}]
"""
_TOOLS = '''
import time
from pathlib import Path
from bot import tool

@tool
def refund(order: str) -> str:
    """Refund an order."""
    started = time.monotonic()  # On Linux, one clock for all processes.
    with Path(__file__).with_name("ledger").open("a") as ledger:
        ledger.write(f"{order} {started}\\n")
    return "Refunded."
'''


@contextmanager
def open_shop(setting, kind):
    with setting.database(kind) as url, Shop(setting.folder(), url) as shop:
        for person in _PEOPLE:
            shop.slack.add_user(person)
        for channel in _CHANNELS:
            shop.slack.add_channel(channel)
        yield shop


def until(what, predicate, pause=0.01):
    deadline = time.monotonic() + PATIENCE
    while not (value := predicate()):
        assert time.monotonic() < deadline, f"Waited {PATIENCE} s for {what}"
        time.sleep(pause)
    return value


class Shop(Deployment):
    def __init__(self, folder, url):
        super().__init__(folder, url, self._reply, config=_CONFIG, tools=_TOOLS)
        self.url, self.model_seconds = url, 0
        self.thinking = set()
        """The tasks that the model is working on."""
        self.model_may_answer = threading.Event()
        self.model_may_answer.set()
        self._numbers = count()

    def spawn(self):
        """From a cold interpreter. The tests fork a preloaded one, which would flatter start-up and memory."""
        server = ServerProcess("serve", "--port", 0, cwd=self.folder, env=self.environment)
        self.servers.append(self._stack.enter_context(server))
        return server

    def _reply(self, task, results):
        self.thinking.add(task)
        self.model_may_answer.wait(PATIENCE)
        time.sleep(self.model_seconds)
        self.thinking.discard(task)
        return Call("refund", order=_ORDER.search(task)[0]) if "refund" in task and not results else "Finished."

    def ask(self, verb, runs):
        """Start runs. With "refund" they call the tool; with anything else they end after one model call."""

        def send(n):
            person, channel = _PEOPLE[n % len(_PEOPLE)], _CHANNELS[n % len(_CHANNELS)]
            ack = self.slack.command(f"/agent {verb} order{n}", user=person, channel=channel)
            assert ack.ok and not ack.text, ack

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(send, [next(self._numbers) for _ in range(runs)]))

    def park(self, runs):
        """Their cards."""

        def cards():
            return [message for message in self.slack.messages() if "Approve" in message.buttons]

        self.ask("refund", runs)
        until("the cards", lambda: len(cards()) == runs, pause=0.1)
        self.wait_until_idle()
        return cards()

    @property
    def port(self):
        return int(self.servers[-1].url.rpartition(":")[2])

    def approval(self, card):
        """A signed click on it, not yet sent."""
        return sender.capture(lambda url: self.slack.click(card, "Approve", user=APPROVER, via=url))

    def finished(self):
        return sum("Finished." in message.text for message in self.slack.messages())

    def time_serve(self):
        """Seconds from starting the process until it listens."""
        started = time.monotonic()
        self.start()
        return time.monotonic() - started

    def time_click(self, card):
        """Seconds from the click to the tool's first line. It returns once the run has ended."""
        ran, finished, port, request = len(self.ledger), self.finished(), self.port, self.approval(card)
        clicked = time.monotonic()
        assert sender.send(port, request)
        until("the run to end", lambda: self.finished() > finished)
        [(order, started)] = map(str.split, self.ledger[ran:])
        assert order == _ORDER.search(card.text)[0]
        time.sleep(0.02)  # For the last redrawing of its thread.
        return float(started) - clicked
