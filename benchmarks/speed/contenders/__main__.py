"""One contender. Each line in is ["park", runs] or ["cycle", seconds], and gets one line back."""

import json
import sys
import time
from importlib import import_module

from benchmarks.speed.contenders import RESULT, executions


def main(module, *urls):
    park, approve = import_module(f"benchmarks.speed.contenders.{module}").build(*urls)
    for line in sys.stdin:
        order, amount = json.loads(line)
        reply = cycle(park, approve, amount) if order == "cycle" else len([park() for _ in range(amount)])
        assert not executions, "the tool ran without approval"
        print(json.dumps(reply), flush=True)


def cycle(park, approve, seconds):
    waits, started = [], time.monotonic()
    while time.monotonic() - started < seconds:
        parked = park()
        assert not executions, "the tool ran before its approval"
        approved = time.monotonic()
        text = approve(parked)
        assert len(executions) == 1, f"the tool ran {len(executions)} times"
        assert RESULT in text, f"the model did not get the tool's result: {text!r}"
        waits.append(executions.pop() - approved)
    return {"rate": len(waits) / (time.monotonic() - started), "waits": waits}


if __name__ == "__main__":
    main(*sys.argv[1:])
