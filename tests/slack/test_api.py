from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler

import pytest

from bot.sandbox.workspace import Workspace
from bot.slack.api import SlackApi, SlackError
from bot.text.urls import is_loopback
from storage.db.database import utc_now
from tests.support.tls import self_signed_server


class SaysOk(BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200)
        self.send_header("Content-Length", "12")
        self.end_headers()
        self.wfile.write(b'{"ok": true}')


@pytest.mark.parametrize("scheme", ["https", "HTTPS"])
def test_the_certificate_is_verified_however_the_address_is_spelt(scheme, tmp_path, monkeypatch):
    with self_signed_server(SaysOk, tmp_path / "server.pem") as port:
        url = f"{scheme}://127.0.0.1:{port}/api/"
        with closing(SlackApi(url, lambda _: "", utc_now)) as api, pytest.raises(SlackError, match="ConnectError"):
            api.call("", "auth.test")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))
        with closing(SlackApi(url, lambda _: "", utc_now)) as api:
            assert api.call("", "auth.test") == {"ok": True}


def test_loopback_is_known_in_every_spelling():
    here = ["LOCALHOST.", "127.0.0.2", "127.1", "0x7f000001", "[::1]", "[::ffff:127.0.0.1]"]
    elsewhere = ["127.0.0.1.example.com", "localhost.example.com", "localhost@example.com", "[::ffff:192.0.2.1]"]
    assert [host for host in here + elsewhere if is_loopback(f"HTTP://{host}/")] == here


def test_a_rate_limit_lasts_as_long_as_slack_said_though_the_clock_steps_back():
    wall, seconds = datetime(2030, 1, 1, tzinfo=UTC), 0
    with Workspace() as slack:
        token = slack.environment()["SLACK_BOT_TOKEN"]
        with closing(SlackApi(slack.api_url, lambda _: token, lambda: wall, lambda: seconds)) as api:
            slack.fail("auth.test", retry_after=30)
            with pytest.raises(SlackError):
                api.call("", "auth.test")
            wall, seconds = wall - timedelta(hours=1), 20
            with pytest.raises(SlackError) as limited:
                api.call("", "auth.test")
            assert limited.value.until == wall + timedelta(seconds=10)
            seconds = 30
            assert api.call("", "auth.test")["ok"]
