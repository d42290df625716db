"""How long the command takes to answer, the gate to start its command, and the server to listen."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.speed.figures import SQLITE, Row
from benchmarks.speed.shop import open_shop
from bot.sandbox.people import TEAM
from storage.db.database import Database
from storage.tables import keys
from tests.support.processes import PATIENCE


def measure(setting):
    times = setting.size(3, small=1)
    _time_help()  # Python compiles the modules once.
    helps, serves = median(_time_help() for _ in range(3 * times)), median(_time_serve(setting) for _ in range(times))
    gates = median(_time_gates(setting, 3 * times))
    return [
        Row("`sayso --help`", f"{helps:.2f} s", "under 0.3 s", helps < 0.3),
        Row("`sayso gate` to its command, when a rule allows it", f"{gates:.2f} s", "under 0.5 s", gates < 0.5),
        Row("`sayso serve` to ready, on a new SQLite database", f"{serves:.2f} s", "under 2 s", serves < 2),
    ]


def _time_help():
    return _time_command("--help")


def _time_gates(setting, times):
    with open_shop(setting, SQLITE) as shop:
        with closing(Database(shop.url)) as database, database.transaction() as tx:
            key = keys.create(tx, TEAM, "pipeline", "service:pipeline", "CSUPPORT", "operator")
        env = os.environ | {"SAYSO_URL": shop.start().url, "SAYSO_KEY": key}
        _, *warm = (_time_command("gate", "deploy", "--", "true", env=env) for _ in range(times + 1))
        return warm


def _time_command(*args, env=None):
    started = time.monotonic()
    command = [Path(sys.executable).with_name("sayso"), *args]
    subprocess.run(command, env=env, check=True, capture_output=True, timeout=PATIENCE)
    return time.monotonic() - started


def _time_serve(setting):
    with open_shop(setting, SQLITE) as shop:
        return shop.time_serve()
