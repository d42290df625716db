"""Learning where a browser ended after a sign-in: it comes to a loopback port, or the person pastes its address."""

import os
import queue
import re
import sys
import threading
from contextlib import suppress
from typing import Self

import typer
from fastapi import FastAPI, Request
from fastapi.responses import PlainTextResponse

from bot.web.listening import Listener


class Redirect:
    """Listens at `origin` inside a `with` block."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._state: str | None = None
        self._addresses: queue.Queue[str] = queue.Queue()
        app = FastAPI(openapi_url=None)
        app.add_api_route("/{issuer}/callback", self._on_visit)
        self._listener = Listener(app)

    def __enter__(self) -> Self:
        self.origin = self._listener.start("127.0.0.1", self._port)
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.stop()

    def expect(self, link: str) -> None:
        """From now on, take the answer to this link, and no other."""
        self._state = _state_in(link)

    def wait(self, seconds: float) -> str | None:
        """The address, or None if it did not come in time."""
        threading.Thread(target=self._read_pasted, name="sayso-paste", daemon=True).start()
        with suppress(queue.Empty):
            return self._addresses.get(timeout=seconds)
        return None

    def _take(self, address: str) -> bool:
        is_the_answer = self._state is not None and _state_in(address) == self._state
        is_the_link_itself = "code_challenge=" in address
        if is_the_answer and not is_the_link_itself:
            self._addresses.put(address)
            return True
        return False

    def _on_visit(self, request: Request) -> PlainTextResponse:
        if self._take(str(request.url)):
            return PlainTextResponse("You can close this tab. The terminal says whether Sayso is signed in.")
        return PlainTextResponse("This is not the sign-in that Sayso is waiting for. Open its latest link.", 400)

    def _read_pasted(self) -> None:
        # Unbuffered, since Python cannot exit while a thread is waiting in sys.stdin.
        with suppress(OSError, ValueError), open(os.dup(sys.stdin.fileno()), "rb", buffering=0) as lines:
            for line in lines:
                address = line.decode(errors="replace").strip().strip("'\"")
                if self._take(address):
                    return
                if address:
                    typer.echo("That is not where this sign-in ended. Paste the browser's whole address.", err=True)


def _state_in(address: str) -> str | None:
    found = re.search(r"[?&]state=([\w-]+)", address)
    return found[1] if found else None
