"""Downloads, from servers of the test's own."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from bot.slack.download import NotDownloaded, download, is_slacks


@contextmanager
def serving(replies):
    """Gives the address, and the token that came with each request."""
    tokens = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            tokens.append(self.headers["Authorization"])
            status, headers, body = replies[self.path]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", tokens
        server.shutdown()


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://files.slack.com/files-pri/T1-F1/a.csv", True),
        ("https://slack.com/a", True),
        ("https://proxy.example:8443/files/a", True),
        ("https://proxy.example/files/a", False),
        ("http://files.slack.com/a", False),
        ("https://files.slack.com:8443/a", False),
        ("https://files.slack.com.example/a", False),
        ("https://notslack.com/a", False),
        ("https://files.slack.com@other.example/a", False),
    ],
)
def test_only_slacks_hosts_and_the_apis_own_count(address, expected):
    assert is_slacks(httpx.URL(address), httpx.URL("https://proxy.example:8443/api/")) is expected


def test_a_download_stays_on_slacks_host_and_must_be_the_file():
    with serving({}) as (other, sent_elsewhere):
        replies = {
            "/file": (200, {}, b"12345"),
            "/moved": (302, {"Location": "/file"}, b""),
            "/away": (302, {"Location": f"{other}/file"}, b""),
            "/loop": (302, {"Location": "/loop"}, b""),
            "/page": (200, {"Content-Type": "text/html"}, b"<html"),
            "/busy": (503, {}, b""),
            "/gone": (404, {}, b""),
        }
        with serving(replies) as (slack, tokens), httpx.Client(base_url=f"{slack}/api/", trust_env=False) as http:
            assert download(http, "xoxb-1", f"{slack}/moved", 5, "text/csv") == b"12345"
            assert download(http, "xoxb-1", f"{slack}/page", 5, "text/html") == b"<html"
            assert tokens == ["Bearer xoxb-1"] * 3
            for address, size, why, try_again in [
                (f"{other}/file", 5, "not one of Slack's own", False),
                (f"{slack}/away", 5, "not one of Slack's own", False),
                (f"{slack}/loop", 5, "too often", False),
                (f"{slack}/page", 5, "a web page", False),
                (f"{slack}/file", 4, "the 4 bytes", True),
                (f"{slack}/file", 6, "the 6 bytes", True),
                (f"{slack}/busy", 5, "HTTP 503", True),
                (f"{slack}/gone", 5, "HTTP 404", False),
            ]:
                with pytest.raises(NotDownloaded, match=why) as caught:
                    download(http, "xoxb-1", address, size, "text/csv")
                assert caught.value.try_again is try_again
    assert sent_elsewhere == []
