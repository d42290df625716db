"""Sayso beside its peers: start a run, park it at a gated tool, approve it, run the tool, end the run."""

import json
import os
import select
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from operator import truediv
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from benchmarks.speed.figures import POSTGRES, SQLITE, Row, percentile_ms, stored_bytes
from benchmarks.speed.http_model import http_model
from tests.support.processes import PATIENCE, ROOT

PEERS_PYTHON = Path(__file__).parent / ".venv/bin/python"


class _Contender(NamedTuple):
    name: str
    module: str
    database: str = SQLITE
    over_http: bool = False

    @property
    def label(self):
        return f"{self.name}, {self.database}{', model over HTTP' if self.over_http else ''}"


_SAYSO, _LANGGRAPH = _Contender("Sayso", "with_sayso"), _Contender("LangGraph", "with_langgraph")
_PEERS = [
    _LANGGRAPH,
    _Contender("Pydantic AI", "with_pydantic_ai"),
    _Contender("OpenAI Agents SDK", "with_openai_agents"),
]
_ON_POSTGRES = _SAYSO._replace(database=POSTGRES), _LANGGRAPH._replace(database=POSTGRES)
_OVER_HTTP = _SAYSO._replace(over_http=True), _Contender("Plain LangGraph", "with_plain_langgraph", over_http=True)
_CONTENDERS = [_SAYSO, *_PEERS, *_OVER_HTTP, *_ON_POSTGRES]
# Nothing else is inherited, so that no key or tracing setting of the developer's applies.
_ENVIRONMENT = {"PATH": os.defpath, "LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}


def measure(setting):
    sizes, rounds = _race(setting)
    rates = {contender: [result["rate"] for result in results] for contender, results in rounds.items()}

    def lead(ours, theirs):
        """Round by round, since the machine's speed drifts."""
        return median(map(truediv, rates[ours], rates[theirs]))

    def against(measure, ours, theirs, target):
        ratio = lead(ours, theirs)
        return Row(measure, f"{ratio:.2f} times {theirs.name}", f"{target} times", ratio >= target)

    rows = []
    for contender, each in rates.items():
        waits = [wait for result in rounds[contender] for wait in result["waits"]]
        figure = (
            f"{median(each):.0f} a second ({min(each):.0f} to {max(each):.0f}); "
            f"approval to tool {percentile_ms(waits, 50):.1f} ms; {sizes[contender]:,.0f} bytes parked"
        )
        rows.append(Row(f"Cycle: {contender.label}", figure))
    fastest = min(_PEERS, key=lambda peer: lead(_SAYSO, peer))
    size = sizes[_SAYSO] / sizes[_LANGGRAPH]
    return [
        *rows,
        against("Cycles a second on SQLite, model over HTTP", *_OVER_HTTP, target=1.4),
        against("Cycles a second on SQLite, against the fastest peer", _SAYSO, fastest, target=1.6),
        against("Cycles a second on PostgreSQL", *_ON_POSTGRES, target=0.9),
        Row("Bytes for a parked run on SQLite", f"{size:.2f} of LangGraph's", "at most half", size <= 0.5),
    ]


def _race(setting):
    """For each contender, the bytes that a parked run takes, and the results of its rounds."""
    parked, dice = setting.size(300, small=20), Random(1)
    asks, sizes, rounds = {}, {}, {contender: [] for contender in _CONTENDERS}
    with ExitStack() as stack:
        model_url = stack.enter_context(http_model())
        for contender in _CONTENDERS:
            url = stack.enter_context(setting.database(contender.database))
            ask = asks[contender] = stack.enter_context(_process(contender, url, model_url))
            ask("park", 5)
            before = stored_bytes(url)
            ask("park", parked)
            sizes[contender] = (stored_bytes(url) - before) / parked
            ask("cycle", 0.2)
        for _ in range(setting.size(30, small=2)):
            for contender in dice.sample(_CONTENDERS, len(_CONTENDERS)):
                rounds[contender].append(asks[contender]("cycle", 0.2))
    return sizes, rounds


@contextmanager
def _process(contender, url, model_url):
    """A process of its own, which is idle except while it is asked."""

    def ask(*order):
        print(json.dumps(order), file=process.stdin, flush=True)
        line = select.select([process.stdout], [], [], PATIENCE)[0] and process.stdout.readline()
        assert line, f"{contender.label} did not answer"
        return json.loads(line)

    python = sys.executable if contender.module == _SAYSO.module else PEERS_PYTHON
    urls = [url, model_url] if contender.over_http else [url]
    command = [python, "-m", "benchmarks.speed.contenders", contender.module, *urls]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=_ENVIRONMENT, **pipes) as process:
        try:
            yield ask
        finally:
            process.kill()
