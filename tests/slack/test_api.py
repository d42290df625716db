import ssl
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bot.sandbox.workspace import Workspace
from bot.slack.api import SlackApi, SlackError
from bot.text.urls import is_loopback
from storage.db.database import utc_now


class SaysOk(BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200)
        self.send_header("Content-Length", "12")
        self.end_headers()
        self.wfile.write(b'{"ok": true}')


@contextmanager
def self_signed_server(pem):
    """Serves on loopback, and gives its port. Its key and certificate are written to `pem`."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    day = timedelta(days=1)
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, utc_now() - day, utc_now() + day)
    unsigned = unsigned.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    certificate = unsigned.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    pem.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with HTTPServer(("127.0.0.1", 0), SaysOk) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.mark.parametrize("scheme", ["https", "HTTPS"])
def test_the_certificate_is_verified_however_the_address_is_spelt(scheme, tmp_path, monkeypatch):
    with self_signed_server(tmp_path / "server.pem") as port:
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
