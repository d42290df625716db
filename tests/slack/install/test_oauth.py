import html
import logging
import os
import re
import threading
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
from cryptography.fernet import Fernet

from bot import tool
from bot.config import Environment, load
from bot.errors import SaysoError
from bot.slack.manifest import SCOPES
from bot.web.server import Server
from storage.audit.read import read_events
from storage.tables import outbox, runs
from tests.support.emulate import emulator
from tests.support.oauth import card_for, errors_of, shop_config, stored, taking_installs
from tests.support.processes import PATIENCE
from tests.support.sayso import closed, config, told

OAUTH = {"SLACK_CLIENT_ID": "1.2", "SLACK_CLIENT_SECRET": "hush-hush", "SLACK_SIGNING_SECRET": "signing"}


@pytest.fixture
def slack(refund, database_url):
    with taking_installs(refund, database_url) as slack:
        yield slack


@pytest.fixture
def browser():
    with httpx.Client(trust_env=False, verify=False) as browser:
        yield browser


def read(server, query):
    with server.database.transaction(write=False) as tx:
        return query(tx)


def states(slack):
    return {run.task: run.state for run in read(slack._sayso, lambda tx: runs.newest(tx, 10, None))}


@pytest.mark.both_databases
def test_two_workspaces_run_side_by_side_and_neither_sees_or_answers_the_other(slack, ledger, caplog):
    caplog.set_level(logging.INFO, "sayso")
    other = slack.sibling("TOTHER")  # Its people have the same ids, so only the workspace tells them apart.
    assert "not installed" in slack.command("/agent refund").text
    assert "installed in Sandbox TSANDBOX" in slack.install().text
    assert other.install(user="UCHO", grid=True, rotating=True).status == 200
    slack.wait_for("Sayso is installed", channel="UDEE")
    other.wait_for("Sayso is installed", channel="UCHO")
    ours, theirs = card_for(slack, "apples"), card_for(other, "pears")

    other.click(ours, "Approve", user="UBEN")
    told(other, "UBEN", "no record")
    other.click(slack.wait_for(button="Cancel"), "Cancel", user="UANA")
    told(other, "UANA", "no record")
    status = other.command("/agent status").text
    assert "pears" in status and "apples" not in status
    other.open_home("UBEN")
    assert other.wait_until(lambda: other.home("UBEN")).buttons.count("Approve") == 1
    assert (states(slack), ledger) == ({"apples": "pending", "pears": "pending"}, [])

    assert slack.install().status == 200  # again, with a card open
    slack.click(ours, "Approve", user="UBEN")
    other.click(theirs, "Decline", user="UBEN")
    slack.wait_for("Result: refunded 20")
    other.wait_for("Result: declined")
    assert ledger == [20]
    assert not any("pears" in message.text for message in slack.messages())
    assert not any("apples" in message.text for message in other.messages())
    assert (len(errors_of(slack, "auth.test")), len(errors_of(other, "auth.test"))) == (2, 1)  # one for each install
    kept = repr(
        [stored(slack._sayso.database), read(slack._sayso, lambda tx: list(read_events(tx, "TOTHER"))), caplog.text]
    )
    assert "workspace.installed" in kept
    assert [token for token in slack._api.oauth.issued if token in kept] == []


def test_a_refused_install_gets_a_clear_page_and_its_tokens_are_revoked(slack):
    stranger = slack.sibling("TSTRANGER")
    page = stranger.install(rotating=True)
    assert page.status == 403 and "add TSTRANGER to slack.workspaces" in page.text
    page = slack.install(org_wide=True)
    assert page.status == 403 and "choose one workspace" in page.text
    assert stored(slack._sayso.database) == {}
    assert errors_of(stranger, "auth.revoke") + errors_of(slack, "auth.revoke") == [None] * 4
    assert slack._api.installations == {}
    assert "not installed" in stranger.command("/agent refund").text


def test_state_works_once_for_ten_minutes_and_only_in_the_browser_that_began(slack, browser):
    def consent(**form):
        at_slack = browser.get(slack.install_url).headers["location"]
        return browser.post(at_slack, data=form or {"team": "TSANDBOX", "user": "UDEE"}).headers["location"]

    late = consent()
    slack.advance(timedelta(minutes=10))
    assert "expired" in browser.get(late).text
    assert "was cancelled" in browser.get(consent(cancel="1")).text
    page = browser.get(consent(cancel="1").replace("access_denied", "<script>{0}")).text
    assert "&lt;script&gt;{0}" in page and "<script>" not in page

    back = consent()
    for cookie in ("", "sayso_install=another"):
        assert "another browser" in browser.get(back, headers={"Cookie": cookie}).text
    assert browser.get(back.partition("?")[0] + "?state=%C3%A9%00&code=x").status_code == 400
    assert errors_of(slack, "oauth.v2.access") == []
    assert [browser.get(back).status_code for _ in range(2)] == [200, 400]
    assert errors_of(slack, "oauth.v2.access") == [None]

    cookie = browser.get(slack.install_url, headers={"Host": "sayso.example.com"}).headers["set-cookie"]
    assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    for scheme in ("HTTPS", "https, http"):  # A proxy on this machine that does not pass the host on.
        assert "Secure" in browser.get(slack.install_url, headers={"X-Forwarded-Proto": scheme}).headers["set-cookie"]
    slack.fail("oauth.v2.access", error="bad_client_secret")
    assert "check SLACK_CLIENT_SECRET" in slack.install().text


@pytest.mark.both_databases
def test_uninstalling_ends_one_workspaces_runs_and_late_events_spare_a_new_install(slack, ledger):
    other = slack.sibling("TOTHER")
    slack.install(), other.install()
    card_for(other, "pears")
    other.wait_until(lambda: not read(slack._sayso, outbox.count_unsent))
    for task, events in [("apples", ["app_uninstalled"]), ("plums", ["tokens_revoked", "app_uninstalled"] * 2)]:
        card = card_for(slack, task)
        assert slack.send_event({"type": "tokens_revoked", "tokens": {"oauth": ["UDEE"]}}).ok
        assert states(slack)[task] == "pending"
        assert all(ack.ok for ack in slack.uninstall(events))
        assert list(stored(slack._sayso.database)) == ["TOTHER"]
        assert (states(slack)[task], states(slack)["pears"]) == ("cancelled", "pending")
        slack.wait_until(lambda: not read(slack._sayso, outbox.count_unsent))
        assert not slack.click(card, "Approve", user="UBEN").ok
        slack.install()
        closed(slack, card, "Cancelled")
        closed(slack, next(each for each in slack.messages() if each.ts == card.thread_ts), "Cancelled")

    card = card_for(slack, "figs")
    slack.fail("auth.test")
    assert slack.send_event({"type": "app_uninstalled"}).status == 503  # Slack sends it again
    assert slack.send_event({"type": "app_uninstalled"}).ok
    assert slack.send_event({"type": "tokens_revoked", "tokens": {"bot": ["UBOT"]}}).ok
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20")
    assert ledger == [20]


def test_an_uninstall_long_after_the_install_is_believed_and_a_late_result_is_dropped(database_url):
    started, finish = threading.Event(), threading.Event()

    @tool(read_only=True)
    def refund(amount: int) -> str:
        """Take long."""
        started.set()
        return str(finish.wait(30))

    with taking_installs(refund, database_url, transport="socket") as slack:
        slack.advance(-timedelta(hours=1))
        slack.install()
        slack.command("/agent apples")
        assert started.wait(10)
        assert slack.send_event({"type": "app_uninstalled"}).ok  # while the token still works
        finish.set()
        slack.restart()
        slack.wait_until(lambda: not read(slack._sayso, outbox.count_unsent))
        assert (stored(slack._sayso.database), states(slack)) == ({}, {"apples": "cancelled"})


def test_with_a_single_token_there_are_no_installs_but_an_uninstall_still_cancels(shop, browser):
    slack = shop()
    assert "takes no installs" in browser.get(slack.install_url).text
    card_for(slack, "apples")
    slack.uninstall()
    assert states(slack) == {"apples": "cancelled"}


@pytest.fixture
def unhurried(monkeypatch):
    """Lift the limits in real seconds that a command or an event must meet. Name it before `slack`."""
    monkeypatch.setattr("bot.sandbox.transports.ACK_DEADLINE", PATIENCE)
    monkeypatch.setattr("bot.slack.directory.LISTENER_SECONDS", PATIENCE)
    monkeypatch.setattr("bot.web.server._PATIENCE_SECONDS", PATIENCE)


def test_a_workspace_taken_off_the_list_is_not_served_until_it_is_put_back(unhurried, slack, refund):
    slack.install()
    card = card_for(slack, "apples")
    slack.restart(shop_config(refund, ("TOTHER",)))
    assert "not installed" in slack.command("/agent pears").text
    assert slack.click(card, "Approve", user="UBEN").status == 403
    assert states(slack) == {"apples": "cancelled"}
    slack.restart(shop_config(refund, ("any",)))
    card_for(slack, "plums")
    slack.restart(shop_config(refund, ("TOTHER",)))
    assert [ack.status for ack in slack.uninstall()] == [200, 200]
    assert stored(slack._sayso.database) == {}


@pytest.mark.parametrize(
    ("change", "workspaces", "advice"),
    [
        ({"SAYSO_SECRET_KEY": ""}, ("any",), "SAYSO_SECRET_KEY is not set.*openssl rand -base64 32"),
        ({"SAYSO_SECRET_KEY": f"{'A' * 43}=, hush-hush"}, ("any",), "Key 2 of SAYSO_SECRET_KEY.*openssl rand"),
        ({"SLACK_CLIENT_SECRET": ""}, ("any",), "SLACK_CLIENT_SECRET is not set"),
        ({"SLACK_BOT_TOKEN": "xoxb-1"}, ("any",), "one or the other"),
        ({}, (), "`slack.workspaces` is not set"),
    ],
)
def test_oauth_refuses_to_start_half_set_up(change, workspaces, advice, tmp_path):
    variables = OAUTH | {"SAYSO_SECRET_KEY": "A" * 43 + "=", "SLACK_API_URL": "http://127.0.0.1:0/api/"} | change
    with (
        pytest.raises(SaysoError, match=advice) as raised,
        Server(replace(config(), workspaces=workspaces), Environment.of(variables, tmp_path)),
    ):
        pass
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("[T1, T2]", ("T1", "T2")),
        ("'T1, T2'", ("T1", "T2")),
        ("Any", ("any",)),
        ("[]", "is empty"),
        ("[any, T1]", "stands alone"),
        ("'*'", "not a workspace's team id"),
        ("[E123]", "not a workspace's team id"),
    ],
)
def test_workspaces_are_team_ids_or_any_written_out(written, meant, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    file = tmp_path / "sayso.yml"
    file.write_text(
        f"slack: {{workspaces: {written}}}\nmodel: {{name: m}}\nagents: {{a: {{prompt: p}}}}\ndefault_approvers: U1"
    )
    if isinstance(meant, tuple):
        assert load(file).workspaces == meant
    else:
        with pytest.raises(SaysoError, match=f"sayso.yml:1: .*{meant}"):
            load(file)


def test_a_client_id_in_the_environment_does_not_start_bolts_own_oauth(slack, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "hush")
    monkeypatch.setattr("slack_bolt.app.app.OAuthSettings", lambda: pytest.fail("Bolt set up its own flow"))
    slack.restart()
    assert os.environ["SLACK_CLIENT_ID"] == "1.2"


def test_the_install_completes_against_an_independent_emulator(database_url, browser):
    public = "https://sayso.example.com"  # Never contacted: the test stands in for the proxy that would be there.
    app = {"client_id": "1.2", "client_secret": "hush-hush", "name": "Sayso", "scopes": list(SCOPES)}
    app["redirect_uris"] = [f"{public}/slack/oauth_redirect"]
    key = Fernet.generate_key()
    with emulator({"strict_scopes": True, "oauth_apps": [app]}) as url:
        variables = {"SLACK_API_URL": f"{url}/api", "DATABASE_URL": database_url, "SAYSO_SECRET_KEY": key.decode()}
        settings = replace(config(), workspaces=("T000000001",), public_url=public)
        with Server(settings, Environment.of(OAUTH | variables, Path.cwd())) as server:
            consent = browser.get(f"{server.url}/slack/install", follow_redirects=True).text
            form = {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', consent)}
            back = browser.post(f"{url}/oauth/v2/authorize/callback", data=form).headers["location"]
            assert back.startswith(public)
            assert "Sayso is installed in" in browser.get(back.replace(public, server.url)).text
            row = stored(server.database)["T000000001"]
            assert (row.installed_by, row.url) == (form["user_id"], "https://emulate.slack.com/")
            while read(server, outbox.count_unsent):
                time.sleep(0.01)

        def call(method, **args):
            headers = {"Authorization": f"Bearer {Fernet(key).decrypt(row.token).decode()}"}
            return browser.post(f"{url}/api/{method}", data=args, headers=headers).json()

        assert call("auth.test")["user_id"] == row.bot_user
        direct = call("chat.postMessage", channel=row.installed_by, text="Where is the DM?")["channel"]
        assert "Sayso is installed" in str(call("conversations.history", channel=direct)["messages"])
