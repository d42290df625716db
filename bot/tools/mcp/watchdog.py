"""Run as a script: starts a stdio server, and ends its process group once Sayso is gone, even after a SIGKILL.

The first argument lists the variables to pass on, since Python adds some of its own. The rest are the command.
"""

import os
import select
import signal
import subprocess
import sys
import threading
import time

_GRACE_SECONDS = 2


def _end_group() -> None:
    if os.getpgrp() == os.getpid():  # The SDK gives each server a group of its own.
        os.killpg(os.getpid(), signal.SIGKILL)


def _watch(server: "subprocess.Popen[bytes]") -> None:
    """Wait until Sayso's end of standard input closes, then end the server: politely first."""
    hang_up = select.poll()
    hang_up.register(0, select.POLLHUP)  # It reads nothing: standard input is the server's.
    hang_up.poll()
    time.sleep(_GRACE_SECONDS)
    server.terminate()
    time.sleep(_GRACE_SECONDS)
    _end_group()


def _main(names: str, *command: str) -> None:
    try:
        server = subprocess.Popen(command, env={name: os.environ[name] for name in names.split("=") if name})
    except OSError as error:
        sys.exit(f"Cannot run {command[0]!r}: {error.strerror}")
    os.close(1)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The server gets the group's signal, and has time to act on it.
    threading.Thread(target=_watch, args=[server], daemon=True).start()
    server.wait()
    _end_group()


if __name__ == "__main__":
    _main(*sys.argv[1:])
