"""The one event loop that async tools share, so that a client or pool made in one call still works in the next."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

_starting = threading.Lock()


def wait(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the shared loop, and block until it ends."""
    with _starting:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=_serve, args=[loop], name="sayso-async-tools", daemon=True).start()
    return loop


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    # One tool's sys.exit() or loop.stop() must not leave all the others waiting for ever.
    while True:
        with suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


if hasattr(os, "register_at_fork"):
    # A forked child inherits the loop but not its thread, and would wait on it for ever.
    os.register_at_fork(after_in_child=_loop.cache_clear)
