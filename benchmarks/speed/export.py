"""How long `sayso audit` takes to export a long log as CSV, against verifying it."""

import os
import subprocess
import sys
import time
from contextlib import closing

from benchmarks.speed.figures import SQLITE, Row
from benchmarks.speed.replay import write_log
from storage.audit.read import last_seq
from storage.db.database import Database


def measure(setting):
    with setting.database(SQLITE) as url:
        write_log(url, setting.size(22_000, small=1000))
        with closing(Database(url)) as database:
            events = last_seq(database, "T1")
        verifying = _seconds(setting, url, "verify")
        exporting = _seconds(setting, url, "export", "--format", "csv")
    figure = f"{exporting:.1f} s, which is {exporting / verifying:.1f} times as long as verifying them"
    return [Row(f"Exporting {events:,} audit events as CSV", figure)]


def _seconds(setting, url, *arguments):
    command, environment = [sys.executable, "-m", "bot", "audit", *arguments], os.environ | {"DATABASE_URL": url}
    started = time.monotonic()
    subprocess.run(command, cwd=setting.folder(), env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started
