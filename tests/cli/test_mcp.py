"""`sayso mcp`, against the SDK's own OAuth server."""

import logging
import os
import re
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from alembic.command import upgrade
from cryptography.fernet import Fernet
from mcp.client.oauth import AuthorizationRequiredError
from mcp.shared.auth import OAuthClientInformationFull
from sqlalchemy import NullPool, create_engine, inspect, select

from bot import Context
from bot.config import load
from bot.testing import Call, ScriptedModel
from bot.tools import OutcomeUnknown
from bot.tools.definition import NotStarted
from bot.tools.mcp.failures import classify
from bot.tools.mcp.server import running
from bot.tools.mcp.settings import Settings
from bot.tools.mcp.sign_ins import SignIns
from storage import schema
from storage.db.database import Database
from tests.support import postgres
from tests.support.mcp import PatientSandbox
from tests.support.processes import ROOT

KEY, NEW_KEY = Fernet.generate_key().decode(), Fernet.generate_key().decode()
HINT = "run `sayso mcp login tracker`"
RECIPE = re.search(
    r"(?ms)^## Signing in\n.*?^```yaml\n(.*?)^```.*?^```console\n(.*?)^```",
    (ROOT / "docs/reference/mcp.md").read_text(),
)
REST = "model: {name: example, base_url: 'http://127.0.0.1:0/v1'}\nagents: {support: {}}\ndefault_approvers: [UBEN]\n"


def configure(url):
    (path := Path("sayso.yml")).write_text(REST + RECIPE[1].replace("https://mcp.example.com/mcp", url))
    return path


@pytest.fixture
def login(cli, tracker, monkeypatch):
    """Runs `sayso mcp login tracker`, with a person who opens the link here, or elsewhere and pastes where it ends."""
    configure(tracker.url)
    os.environ["SAYSO_SECRET_KEY"] = KEY

    def run(*options, paste=False, typed=b""):
        def browse(link):
            ended = httpx2.get(link).headers["location"]
            if paste:
                read, write = os.pipe()
                monkeypatch.setattr(sys, "stdin", stack.enter_context(os.fdopen(read)))
                os.write(write, f"{link}\n\n {ended}\n".encode())
                os.close(write)
            else:
                assert httpx2.get(ended.replace("state=", "state=other")).status_code == 400
                assert "close this tab" in httpx2.get(ended).text

        monkeypatch.setattr("bot.cli.mcp.open_in_browser", browse)
        with ExitStack() as stack:
            return cli("mcp", "login", "tracker", *options, typed=typed)

    return run


@contextmanager
def replica(url="sqlite:///sayso.db", keys=(KEY,)):
    """The tracker as one more process would have it."""
    [server] = load(Path("sayso.yml")).servers
    with closing(Database(url)) as database, running([server], SignIns(database, keys)):
        server.tried.wait()
        yield server


def close_issue(server, number):
    return server.tools[0].run({"number": number}, Context())


def stored(url, table):
    with closing(Database(url)) as database, database.transaction() as tx:
        return tx.execute(select(table)).all()


def test_a_server_is_signed_in_to_called_and_called_again_after_its_token_expired(
    cli, login, tracker, database_url, monkeypatch, caplog
):
    def script(task, results):
        return f"Got: {results[0]}" if results else Call("tracker_close_issue", number=int(task))

    def approve(number, meanwhile=lambda: None):
        slack.command(f"/agent {number}")
        card = slack.wait_for(str(number), button="Approve")
        meanwhile()
        slack.click(card, "Approve", user="UBEN")
        return slack.wait_for("Got: ", thread=card).text

    caplog.set_level(logging.CRITICAL, "mcp.server")  # The tracker runs in this process, and logs its own errors.
    caplog.set_level(logging.INFO)
    monkeypatch.setattr("bot.tools.mcp.server._FIRST_PAUSE", 600)  # Only the login can end this pause in time.
    monkeypatch.setattr("bot.tools.mcp.server._LONGEST_PAUSE", 600)
    monkeypatch.setattr("bot.tools.mcp.server._LOOK_FOR_LOGIN_SECONDS", 0.02)
    monkeypatch.setattr("bot.cli.doctor.checks._models", lambda _: [])
    shown = RECIPE[2].splitlines()
    checked = cli("check", DATABASE_URL=database_url)
    assert (checked.code, shown[1] in checked.err) == (1, True)
    assert HINT in cli("doctor").out

    config = load(Path("sayso.yml"))
    [server] = config.servers
    with PatientSandbox(config, model=ScriptedModel(script), database=database_url) as slack:
        slack.wait_until(lambda: HINT in caplog.text)
        said = login().out.splitlines()
        assert [line for line in said if "://" not in line] == [line for line in shown[3:] if "://" not in line]
        slack.wait_until(lambda: server.tools)
        assert "closed 101" in approve(101)
        assert "closed 102" in approve(102, meanwhile=tracker.expire)
        assert tracker.refreshes == 1
        assert "may not do that" in approve(-103)
        assert "You are •••••• (secret)" in approve(999)
        assert "tracker_close_issue" in cli("check").out

        assert re.search("Not run: .*sayso mcp login tracker", approve(104, meanwhile=tracker.revoke_all))
        seen = [message.text for message in slack.messages()]
    assert tracker.closed == [101, 102]
    audit = str(stored(database_url, schema.audit))
    assert ("mcp.signed_in" in audit, "unknown" in audit) == (True, False)
    everything = str([seen, audit, caplog.text, said, stored(database_url, schema.sign_ins)])
    assert [token for token in tracker.issued if token in everything] == []


@pytest.mark.both_databases
def test_replicas_refresh_once_and_a_lost_sign_in_is_never_unknown(cli, login, tracker, database_url, monkeypatch):
    os.environ["DATABASE_URL"] = database_url
    pasted = login(paste=True)
    assert (pasted.code, pasted.err.count("Paste the browser's whole address")) == (0, 1)
    with replica(database_url) as one, replica(database_url) as two, ThreadPoolExecutor(6) as pool:
        tracker.expire()
        list(pool.map(close_issue, [one, two] * 3, range(6)))
        assert (sorted(tracker.closed), tracker.refreshes) == ([0, 1, 2, 3, 4, 5], 1)

        with monkeypatch.context() as later:  # It expires by Sayso's own clock.
            later.setattr("mcp.client.oauth._models.time", SimpleNamespace(time=lambda: time.time() + 3590))
            close_issue(one, 6)
        assert tracker.refreshes == 2

        tracker.revoke_all()
        for server in (one, two):
            with pytest.raises(NotStarted, match=f"needs a new sign-in.*{HINT}"):
                close_issue(server, 7)
        login()
        assert close_issue(two, 8).output == "closed 8"
        assert "removed, and revoked" in cli("mcp", "logout", "tracker").out
        with pytest.raises(NotStarted, match=f"needs a sign-in.*{HINT}"):
            close_issue(two, 9)
    assert (tracker.closed[6:], tracker.refresh, stored(database_url, schema.sign_ins)) == ([6, 8], {}, [])


def test_a_call_that_was_taken_stays_unknown_whatever_its_token_did(login, tracker, monkeypatch):
    kinds = [classify(AuthorizationRequiredError(), status, Settings(name="a")).kind for status in (None, 401, 200)]
    assert kinds == ["not sent", "refused", "unknown"]

    send = httpx2.AsyncHTTPTransport.handle_async_request

    async def lose_the_reply(self, request):
        response = await send(self, request)
        if b"tools/call" in request.content and response.status_code == 200:
            await response.aread()
            raise httpx2.ReadError("reset")
        return response

    login()
    with replica() as server:
        tracker.expire()
        monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", lose_the_reply)
        with pytest.raises(OutcomeUnknown):
            close_issue(server, 1)
    assert tracker.closed == [1]


def test_a_token_stays_with_its_url_and_survives_a_new_key_and_a_copy(
    cli, login, tracker, postgres_server, postgres_template
):
    login()
    tracker.requests.clear()
    configure(f"{tracker.url}?tenant=other")
    assert HINT in cli("check").err
    assert {token for _, token in tracker.requests} == {None}

    configure(tracker.url)
    assert "no key in SAYSO_SECRET_KEY opens" in cli("check", SAYSO_SECRET_KEY=NEW_KEY).err
    del os.environ["SAYSO_SECRET_KEY"]
    slack = PatientSandbox("sayso.yml", model=ScriptedModel([]), database="sqlite:///sayso.db")
    slack._key = f"{NEW_KEY},{KEY}"
    with slack:
        slack.wait_until(lambda: slack._config.servers[0].tools)
    with postgres.new_database(postgres_server, postgres_template) as url:
        assert cli("db", "copy", url).code == 0
        assert cli("check", DATABASE_URL=url, SAYSO_SECRET_KEY=NEW_KEY).code == 0
        os.environ["SAYSO_SECRET_KEY"] = KEY  # The new key is lost.
        assert (login().code, cli("check").code) == (0, 0)
        configure(f"{tracker.url}?tenant=other")
        assert "and revoked" in cli("mcp", "logout", "tracker").out
        assert "not signed in" in cli("mcp", "logout", "tracker").err


@pytest.mark.parametrize("tracker", [False], indirect=True)
def test_a_client_registered_by_hand_is_kept_for_refreshing(login, tracker, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setattr("bot.tools.mcp.login.REGISTERED_PORT", free.getsockname()[1])
    redirect = re.search(r"redirect URI (\S+) and run `sayso mcp login tracker --client-id ID`", login().err)[1]
    tracker.clients["ours"] = OAuthClientInformationFull(
        client_id="ours",
        client_secret="hush-hush",
        redirect_uris=[redirect],
        scope="issues",
        token_endpoint_auth_method="client_secret_basic",
    )
    options = ("--client-id", "ours", "--client-secret", "--scope", "issues")
    assert "invalid_client" in login(*options, typed=b"wrong\n").err
    assert login(*options, typed=b"hush-hush\n").code == 0
    with replica() as server:
        tracker.expire()
        assert (close_issue(server, 1).output, tracker.refreshes) == ("closed 1", 1)
    assert "hush-hush" not in str(stored("sqlite:///sayso.db", schema.sign_ins))


def test_each_mistake_names_its_fix(cli, login, tracker):
    tracker.consents = False
    assert "Access was declined" in login().err
    assert "Did you mean 'tracker'?" in cli("mcp", "login", "traker").err
    assert "--client-id" in login("--client-secret").err
    assert "outside ASCII" in login("--scope", "é").err
    assert "Choose another with --port" in login("--port", tracker.origin.rpartition(":")[2]).err
    for entry, fix in [
        ("command: never-started", "only a server with a url"),
        (f"url: '{tracker.url}', headers: {{authorization: Bearer x}}", "Remove that to sign in"),
        (f"url: '{tracker.origin}/a%5Cb'", "Check its url"),
    ]:
        Path("sayso.yml").write_text(f"{REST}tools: {{mcp: {{tracker: {{{entry}}}}}}}")
        assert fix in login().err
    configure(tracker.url)
    assert "openssl rand" in cli("mcp", "login", "tracker", SAYSO_SECRET_KEY="").err


def test_a_result_loses_a_configured_credential_and_keeps_other_variables(cli):
    os.environ.update(TRACKER_TOKEN="hush-hush-hush", PROJECT="checkout-prod")
    headers = '{Authorization: "Bearer ${TRACKER_TOKEN}", X-Project: "${PROJECT}"}'
    Path("sayso.yml").write_text(f"{REST}tools: {{mcp: {{t: {{url: 'http://127.0.0.1:1/mcp', headers: {headers}}}}}}}")
    [server] = load(Path("sayso.yml")).servers
    assert server.settings.without_credentials("hush-hush-hush on checkout-prod") == "•••••• (secret) on checkout-prod"


@pytest.mark.both_databases
def test_what_only_looks_neither_creates_nor_migrates_a_database(cli, tracker, database_url, request, monkeypatch):
    def look(*commands):
        before = tables()
        results = [cli(*command.split(), DATABASE_URL=url, SAYSO_SECRET_KEY=KEY) for command in commands]
        assert tables() == before
        return results

    def tables():
        with closing(engine.connect()) as connection:
            return sorted(inspect(connection).get_table_names())

    configure(tracker.url)
    monkeypatch.setattr("bot.cli.doctor.checks._models", lambda _: [])
    with ExitStack() as stack:
        url = "sqlite:///old.db"
        if database_url.startswith("postgres"):
            url = stack.enter_context(postgres.new_database(request.getfixturevalue("postgres_server")))
        engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
        check, doctor, audit = look("check", "doctor", "audit verify")
        assert HINT in check.err and "will make its tables" in doctor.out and "none of Sayso's tables" in audit.err

        with monkeypatch.context() as released:
            released.setattr("alembic.command.upgrade", lambda config, _, real=upgrade: real(config, "0001"))
            Database(url).close()
        check, doctor, *others = look("check", "doctor", "audit verify", "audit export", "rules report", "rules replay")
        assert HINT in check.err and "older release's tables" in doctor.out
        assert [each.err for each in others if each.code] == []
        with PatientSandbox("sayso.yml", model=ScriptedModel([])):
            assert "sign_ins" not in tables()
        assert cli("runs", "list", DATABASE_URL=url).code == 0
        assert "sign_ins" in tables()
