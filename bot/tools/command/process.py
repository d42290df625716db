"""Running one process: in a group of its own, with its output capped as it is read, until its timeout."""

import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.tools.definition import NotStarted, OutcomeUnknown

MOST_OUTPUT_BYTES = 100_000
MOST_ERROR_BYTES = 20_000
_WATCHDOG = Path(__file__).with_name("watchdog.py")
_CHUNK = 65_536
_WHOLE_PIPE = 2**20
"""The most that a pipe can hold, so that one read after the exit gets all that is left."""
_LOOK_SECONDS = 0.02
_GRACE_SECONDS = 0.5
"""Between SIGTERM and SIGKILL. The loop gives a tool one second to stop."""


@dataclass
class Captured:
    """The start of what a process wrote to one stream."""

    most: int
    kept: bytearray = field(default_factory=bytearray, repr=False)
    size: int = 0

    def add(self, data: bytes) -> None:
        self.kept += data[: self.most - len(self.kept)]
        self.size += len(data)


@dataclass(frozen=True)
class Finished:
    status: int
    """Its exit status, or minus the signal that ended it."""
    stdout: Captured
    stderr: Captured


def run_process(
    program: str, words: Sequence[str], *, cwd: Path, env: Mapping[str, str], stdin: str, timeout: float | None
) -> Finished:
    """Run a program and wait for it. Raises NotStarted, or OutcomeUnknown once it has been ended at its timeout."""
    with ExitStack() as stack:
        try:
            watch = stack.enter_context(_watchdog())
            process = subprocess.Popen(
                [word.encode() for word in words],
                executable=program,
                cwd=cwd,
                env={name.encode(): value.encode(errors="surrogateescape") for name, value in env.items()},
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            # Not the whole error, whose file name may hold a variable's value.
            cause = getattr(error, "strerror", "a bad value")
            raise NotStarted(f"its program could not be started: {cause}.") from None
        with process:
            try:
                watch(process.pid)
                return _communicate(process, stdin.encode(), timeout)
            except BaseException:
                _end_group(process)
                raise


@contextmanager
def _watchdog() -> Iterator[Callable[[int], object]]:
    """Gives a function that takes a process group's id. That group is ended if Sayso dies inside the block."""
    command = [sys.executable, "-I", "-S", str(_WATCHDOG)]
    # A session of its own, so that it outlives a signal to Sayso's whole group.
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True) as watchdog:
        pipe = watchdog.stdin
        assert pipe
        try:
            yield lambda group: _write_some(pipe.fileno(), memoryview(b"%d" % group))
        finally:
            watchdog.kill()
            watchdog.wait()  # Before its input is closed, which would set it off.


def _communicate(process: "subprocess.Popen[bytes]", stdin: bytes, timeout: float | None) -> Finished:
    """Feed a process and read it until it exits.

    Its own `communicate` keeps all the output, and waits for the pipes to close. A service that the command has
    started may hold them open for good.
    """
    assert process.stdout and process.stderr
    stdout, stderr, unsent = Captured(MOST_OUTPUT_BYTES), Captured(MOST_ERROR_BYTES), memoryview(stdin)
    started = time.monotonic()
    with selectors.DefaultSelector() as pipes:
        pipes.register(process.stdout, selectors.EVENT_READ, stdout)
        pipes.register(process.stderr, selectors.EVENT_READ, stderr)
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
            pipes.register(process.stdin, selectors.EVENT_WRITE)
        while True:
            status = process.poll()
            if status is None and timeout is not None and time.monotonic() - started >= timeout:
                raise OutcomeUnknown(f"it had not finished after {timeout:g} s, and was ended")
            for pipe, _ in pipes.select(_LOOK_SECONDS if status is None else 0):
                if pipe.fileobj is process.stdin:
                    if not (unsent := _write_some(pipe.fd, unsent)):
                        pipes.unregister(process.stdin)
                        process.stdin.close()
                elif data := os.read(pipe.fd, _WHOLE_PIPE if status is not None else _CHUNK):
                    pipe.data.add(data)
                else:
                    pipes.unregister(pipe.fileobj)
            if status is not None:
                return Finished(status, stdout, stderr)


def _write_some(pipe: int, unsent: memoryview) -> memoryview:
    """Write what the pipe takes, and return the rest. Nothing is left for a process that has stopped reading."""
    try:
        return unsent[os.write(pipe, unsent[:_CHUNK]) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:
        return unsent[:0]


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    """End a process and those that it started, politely first."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
