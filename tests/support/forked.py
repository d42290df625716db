"""The `sayso` command in a fork of a process that has imported it already, which is most of the cost of a start.

The fork is a process like any other, with its own pid, signals and exit code. It has never opened a database.
"""

import multiprocessing
import os
import subprocess
import sys
import threading
from contextlib import suppress

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "pytest",  # Each fork imports the main module again.
        "bot.cli",
        "bot.web.server",
        "alembic.command",
        "sqlalchemy.dialects.postgresql",
        "sqlalchemy.dialects.sqlite",
        "storage.jobs.procrastinate",
        "storage.db.postgres",
    ]
)


class Fork:
    """As much of `subprocess.Popen` as a server needs."""

    def __init__(self, args, cwd, env, out, err):
        self._process = _CONTEXT.Process(target=_main, args=(args, cwd, env, out, err))
        self._process.start()

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)

    def wait(self, timeout):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("sayso", timeout)
        return self.poll()


def _main(args, cwd, env, out, err):
    from bot.cli import main

    def end_with_pytest():
        multiprocessing.parent_process().join()
        os._exit(70)

    for number, path in ((1, out), (2, err)):
        with open(path, "ab") as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["sayso", *args]
    threading.Thread(target=end_with_pytest, daemon=True).start()
    main()
