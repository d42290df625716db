"""How long the command takes to answer, and the server to listen."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.speed.figures import SQLITE, Row
from benchmarks.speed.shop import open_shop
from tests.support.processes import PATIENCE


def measure(setting):
    times = setting.size(3, small=1)
    _time_help()  # Python compiles the modules once.
    helps, serves = median(_time_help() for _ in range(3 * times)), median(_time_serve(setting) for _ in range(times))
    return [
        Row("`sayso --help`", f"{helps:.2f} s", "under 0.3 s", helps < 0.3),
        Row("`sayso serve` to ready, on a new SQLite database", f"{serves:.2f} s", "under 2 s", serves < 2),
    ]


def _time_help():
    started = time.monotonic()
    command = [Path(sys.executable).with_name("sayso"), "--help"]
    subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE)
    return time.monotonic() - started


def _time_serve(setting):
    with open_shop(setting, SQLITE) as shop:
        return shop.time_serve()
