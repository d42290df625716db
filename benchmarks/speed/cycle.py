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

from benchmarks.speed.figures import POSTGRES, SQLITE, Row, percentile_ms, stored_bytes
from tests.support.processes import PATIENCE, ROOT

PEERS_PYTHON = Path(__file__).parent / ".venv/bin/python"
_OURS, _LANGGRAPH = f"Sayso, {SQLITE}", f"LangGraph, {SQLITE}"
_CONTENDERS = {
    _OURS: (sys.executable, "with_sayso", SQLITE),
    f"Sayso, {POSTGRES}": (sys.executable, "with_sayso", POSTGRES),
    _LANGGRAPH: (PEERS_PYTHON, "with_langgraph", SQLITE),
    f"LangGraph, {POSTGRES}": (PEERS_PYTHON, "with_langgraph", POSTGRES),
    f"Pydantic AI, {SQLITE}": (PEERS_PYTHON, "with_pydantic_ai", SQLITE),
    f"OpenAI Agents SDK, {SQLITE}": (PEERS_PYTHON, "with_openai_agents", SQLITE),
}
# Nothing else is inherited, so that no key or tracing setting of the developer's applies.
_ENVIRONMENT = {"PATH": os.defpath, "LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}


def measure(setting):
    parked, dice = setting.size(300, small=20), Random(1)
    asks, sizes, rounds = {}, {}, {name: [] for name in _CONTENDERS}
    with ExitStack() as stack:
        for name, (python, module, kind) in _CONTENDERS.items():
            url = stack.enter_context(setting.database(kind))
            ask = asks[name] = stack.enter_context(_contender(name, python, module, url))
            ask("park", 5)
            before = stored_bytes(url)
            ask("park", parked)
            sizes[name] = (stored_bytes(url) - before) / parked
            ask("cycle", 0.2)
        for _ in range(setting.size(30, small=2)):
            for name in dice.sample(list(asks), len(asks)):
                rounds[name].append(asks[name]("cycle", 0.2))

    rows, rates = [], {}
    for name, results in rounds.items():
        each = rates[name] = [result["rate"] for result in results]
        waits = [wait for result in results for wait in result["waits"]]
        figure = (
            f"{median(each):.0f} a second ({min(each):.0f} to {max(each):.0f}); "
            f"approval to tool {percentile_ms(waits, 50):.1f} ms; {sizes[name]:,.0f} bytes parked"
        )
        rows.append(Row(f"Cycle: {name}", figure))
    # Round by round, since the machine's speed drifts.
    leads = {name: median(map(truediv, rates[_OURS], rates[name])) for name in rates if not name.startswith("Sayso")}
    fastest = min(leads, key=leads.get)
    speed, size = leads[fastest], sizes[_OURS] / sizes[_LANGGRAPH]
    return [
        *rows,
        Row("Cycles a second on SQLite", f"{speed:.2f} times {fastest}", "1.5 times the fastest peer", speed >= 1.5),
        Row("Bytes for a parked run on SQLite", f"{size:.2f} of LangGraph's", "at most half", size <= 0.5),
    ]


@contextmanager
def _contender(name, python, module, url):
    """A process of its own, which is idle except while it is asked."""

    def ask(*order):
        print(json.dumps(order), file=process.stdin, flush=True)
        line = select.select([process.stdout], [], [], PATIENCE)[0] and process.stdout.readline()
        assert line, f"{name} did not answer"
        return json.loads(line)

    command = [python, "-m", "benchmarks.speed.contenders", module, url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=_ENVIRONMENT, **pipes) as process:
        try:
            yield ask
        finally:
            process.kill()
