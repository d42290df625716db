"""Run as a script beside a command: ends the command's process group once Sayso is gone, even after a SIGKILL.

Sayso writes the group's id to its standard input, keeps that open, and kills this script when the command has ended.
It is not the command's parent, so the exit status is the command's own, and a service that it starts may live on.
"""

import os
import signal
import sys
import time

_GRACE_SECONDS = 0.5


def _main() -> None:
    if group := sys.stdin.read():  # It returns only when Sayso's end of the pipe closes.
        try:
            os.killpg(int(group), signal.SIGTERM)
            time.sleep(_GRACE_SECONDS)
            os.killpg(int(group), signal.SIGKILL)
        except (ProcessLookupError, PermissionError):
            return


if __name__ == "__main__":
    _main()
