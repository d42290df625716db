"""Importing the MCP SDK, which takes most of a second and so is left until something needs it."""

import asyncio
import threading
from importlib import import_module

_ONE_AT_A_TIME = threading.Lock()
"""The SDK's packages import each other, so of two threads that begin at different ones, one would fail."""


async def import_with_sdk(module: str) -> None:
    """Import a module that uses the SDK, in a thread, so that the event loop goes on meanwhile."""

    def load() -> None:
        with _ONE_AT_A_TIME:
            import_module(module)

    await asyncio.to_thread(load)
