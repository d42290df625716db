"""`python -m benchmarks.speed`. A missed target is reported; only a benchmark that could not run is an error."""

import argparse
import io
import os
import platform
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.speed import (
    backlog,
    budget,
    clicks,
    conversation,
    cycle,
    drawing,
    export,
    files,
    gateway,
    growth,
    parked,
    replay,
    replicas,
    startup,
)
from benchmarks.speed.figures import Setting, table
from tests.support import postgres

SECTIONS = {
    "cycle": cycle.measure,
    "click": clicks.one_at_a_time,
    "load": clicks.under_load,
    "parked": parked.measure,
    "budget": budget.measure,
    "growth": growth.measure,
    "drawing": drawing.measure,
    "conversation": conversation.measure,
    "backlog": backlog.measure,
    "replay": replay.measure,
    "export": export.measure,
    "files": files.measure,
    "gateway": gateway.measure,
    "startup": startup.measure,
    "replicas": replicas.measure,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description="Sayso against its targets.")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; all unless given")
    parser.add_argument("--small", action="store_true", help="try the benchmark at sizes too small to judge by")
    options = parser.parse_args()
    sections = options.sections or list(SECTIONS)
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)!r}. Choose from {', '.join(SECTIONS)}")
    if sys.platform != "linux":
        parser.error("this needs Linux, since it reads memory and CPU time from /proc")
    if not postgres.binaries():
        parser.error("this needs PostgreSQL's initdb and postgres. On Debian or Ubuntu: sudo apt install postgresql")
    if "cycle" in sections and not cycle.PEERS_PYTHON.exists():
        parser.error("the peers are not installed. `make bench` installs them")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    rows, failed, started = [], [], time.monotonic()
    try:
        with postgres.Cluster(durable=True) as cluster, tempfile.TemporaryDirectory(prefix="sayso-bench-") as folder:
            machine = _machine(cluster)
            for name in sections:
                print(f"{time.monotonic() - started:3.0f} s  {name}", file=sys.stderr, flush=True)
                if measured := _attempt(SECTIONS[name], Setting(Path(folder), cluster.url, options.small)):
                    rows += measured
                else:
                    failed.append(name)
    except KeyboardInterrupt:
        parser.exit(130, "Stopped.\n")
    print(f"\n{table(rows)}\n\n{machine} It took {time.monotonic() - started:.0f} s.")
    if options.small:
        print("These sizes are too small to judge by.")
    if failed:
        sys.exit(f"Could not measure: {', '.join(failed)}. The cause is above.")


def _attempt(section, setting):
    """One broken section does not cost the others' figures."""
    with redirect_stdout(io.StringIO()) as logs:  # Each server prints its log as it ends.
        try:
            return section(setting)
        except Exception as error:
            print(logs.getvalue()[-3000:], file=sys.stderr)
            sys.excepthook(type(error), error, error.__traceback__)
            return None


def _machine(cluster):
    cpu = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    model = cpu[0].partition(":")[2].strip() if cpu else platform.machine()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    [(version,)] = postgres.execute(cluster.url, "SHOW server_version")
    with tempfile.TemporaryFile(buffering=0) as file:
        started = time.monotonic()
        for _ in range(50):
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
        sync = (time.monotonic() - started) / 50
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model}, {memory:.0f} GB, and a disk that syncs in "
        f"{sync * 1000:.2f} ms; load {os.getloadavg()[0]:.1f} at the start. Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}, PostgreSQL {version.split()[0]}."
    )


if __name__ == "__main__":
    main()
