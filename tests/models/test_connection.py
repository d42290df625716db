"""Connections over TLS that stay open, as a provider's do."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import httpx
import pytest

from bot.models import waiting
from bot.models.connection import Connections
from tests.support.tls import self_signed_server


class Provider:
    """Answers with the port that a request came from. One that says "hold" is kept waiting until `release`."""

    def __init__(self):
        self.holding, self.release = threading.Semaphore(0), threading.Event()
        self.connections, self.url = Connections(), None

    def post(self, content=b"", seconds=30):
        return self.connections.post(self.url, {}, content, httpx.Timeout(seconds, connect=30)).content

    def post_while(self, is_wanted):
        with waiting.only_while(is_wanted):
            return self.post(b"hold")


@pytest.fixture
def provider(tmp_path, monkeypatch):
    provider = Provider()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            if self.rfile.read(int(self.headers["content-length"])) == b"hold":
                provider.holding.release()
                provider.release.wait()
            port = str(self.client_address[1])
            with suppress(OSError):  # A client that was held may have hung up.
                self.wfile.write(f"HTTP/1.1 200 OK\r\ncontent-length: {len(port)}\r\n\r\n{port}".encode())

    monkeypatch.setattr(waiting, "CHECK_SECONDS", 0.01)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))
    with self_signed_server(Handler, tmp_path / "server.pem") as port:
        provider.url = f"https://127.0.0.1:{port}/"
        yield provider
        provider.release.set()


def test_a_connection_is_used_again(provider):
    assert provider.post() == provider.post()


def test_a_silent_request_on_a_used_connection_is_broken_off_and_the_next_gets_a_new_one(provider):
    first = provider.post()
    with ThreadPoolExecutor() as pool:
        request = pool.submit(provider.post_while, lambda: not provider.holding.acquire(blocking=False))
        assert isinstance(request.exception(timeout=20), waiting.Abandoned)
    assert provider.post() != first


def test_breaking_off_one_request_leaves_another_alone(provider):
    with ThreadPoolExecutor() as pool:
        wanted = pool.submit(provider.post, b"hold")
        assert provider.holding.acquire(timeout=20)
        with pytest.raises(waiting.Abandoned):
            provider.post_while(lambda: not provider.holding.acquire(blocking=False))
        provider.release.set()
        assert wanted.result(timeout=20).isdigit()


def test_a_check_that_outlasts_its_request_does_not_break_off_the_next(provider):
    checks, next_has_begun = [], threading.Event()

    def says_no_too_late():
        checks.append(threading.current_thread())
        provider.release.set()
        return not next_has_begun.wait(20)

    first = provider.post_while(says_no_too_late)
    next_has_begun.set()
    checks[0].join()
    assert provider.post() == first


def test_a_check_that_fails_ends_the_request_with_its_error(provider):
    with pytest.raises(ZeroDivisionError):
        provider.post_while(lambda: 1 / 0)
