"""The recipes of docs/guides/rule-recipes.md, as printed, permit and refuse what the page says."""

import json
import re
import threading
from contextlib import contextmanager
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from zoneinfo import ZoneInfo

import pytest

from bot.testing import Call, Sandbox, ScriptedModel

PAGE = Path(__file__).parents[1] / "docs/guides/rule-recipes.md"
AGENTS = "agents: {releases: {}, helper: {}}\ntools:\n  python: [recipe_tools.py]\n"
TOOLS = """
from bot import tool

@tool
def refund(order_id: str, amount: float):
    return f"refunded {amount:g}"

@tool
def deploy(environment: str, version: str, token: str):
    return f"deployed {version} with {token[::-1]}"

@tool
def restart_pod(namespace: str, pod: str):
    return f"restarted {pod}"

@tool
def roll_back(service: str, version: str):
    return f"{service} is at {version}"

@tool
def delete_pod(pod: str):
    return f"deleted {pod}"
"""


class Services(BaseHTTPRequestHandler):
    """PagerDuty's on-calls and Events API v2, and Datadog's service definitions."""

    def do_GET(self):
        address = urlsplit(self.path)
        query = parse_qs(address.query)
        if address.path == "/oncalls":
            self.on_calls(query)
        else:
            self.definition(address.path.removeprefix("/api/v2/services/definitions/"), query)

    def on_calls(self, query):
        if self.headers["Authorization"] != "Token token=secret-PAGERDUTY_TOKEN":
            return self.reply(401, {"error": {"message": "Unauthorized", "code": 2006}})
        user = {"id": "PT23IWX", "type": "user_reference", "summary": "Somebody"}
        if query.get("include[]") == ["users"]:
            user |= {"type": "user", "email": self.server.on_call}
        entries = [{"user": user, "schedule": {"id": "PX1234"}, "escalation_level": level} for level in (1, 2)]
        found = entries if query.get("schedule_ids[]") == ["PX1234"] else []
        return self.reply(200, {"oncalls": found, "limit": 25, "offset": 0, "more": False, "total": None})

    def definition(self, service, query):
        if [self.headers["DD-API-KEY"], self.headers["DD-APPLICATION-KEY"]] != [
            "secret-DD_API_KEY",
            "secret-DD_APP_KEY",
        ]:
            return self.reply(403, {"errors": ["Forbidden"]})
        if service != "checkout" or query != {"schema_version": ["v2.2"]}:
            return self.reply(404, {"errors": ["Not Found"]})
        contacts = [
            {"type": "slack", "contact": "https://example.slack.com/archives/C1"},
            {"type": "email", "name": "Ben", "contact": "ben@example.com"},
        ]
        schema = {"schema-version": "v2.2", "dd-service": service, "contacts": contacts}
        return self.reply(200, {"data": {"type": "service-definition", "attributes": {"schema": schema}}})

    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_valid = (
            (self.path, event["event_action"]) == ("/v2/enqueue", "trigger")
            and event["routing_key"] == "secret-PAGERDUTY_ROUTING_KEY"
            and event["payload"]["source"]
            and event["payload"]["severity"] in ("critical", "error", "warning", "info")
        )
        if not is_valid:
            return self.reply(400, {"status": "invalid event", "message": "Event object is invalid"})
        self.server.pages.append(event["payload"]["summary"])
        return self.reply(202, {"status": "success", "message": "Event processed", "dedup_key": "a1"})

    def reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def services(monkeypatch):
    for name in ("PAGERDUTY_TOKEN", "PAGERDUTY_ROUTING_KEY", "DD_API_KEY", "DD_APP_KEY"):
        monkeypatch.setenv(name, f"secret-{name}")
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as server:
        server.on_call, server.pages = "ben@example.com", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def until_morning():
    """The time until 9:00 tomorrow in Berlin."""
    now = datetime.now(ZoneInfo("Europe/Berlin"))
    morning = (now + timedelta(days=1)).replace(hour=9, minute=0)
    return timedelta(seconds=morning.timestamp() - now.timestamp())


def obey(task, results):
    tool, arguments = task.split(" ", 1)
    return f"Result: {results[0]}" if results else Call(tool, **json.loads(arguments))


@contextmanager
def recipe(name, folder, services=None):
    yaml = re.search(rf"(?ms)^## {name}\n.*?^```yaml\n(.*?)^```", PAGE.read_text(encoding="utf-8"))[1]
    (folder / "recipe_tools.py").write_text(TOOLS)
    if services:
        yaml = re.sub(r"https://[\w.]+", f"http://127.0.0.1:{services.server_port}", yaml)
    (folder / "sayso.yml").write_text(AGENTS + yaml.removeprefix("tools:\n"))
    with Sandbox(folder / "sayso.yml", model=ScriptedModel(obey)) as slack:
        yield slack


def start(slack, tool, *, agent="releases", user="UANA", channel="CSUPPORT", **arguments):
    """Returns the message that the run's thread hangs from."""
    before = {message.ts for message in slack.messages(channel)}
    assert slack.command(f"/agent {agent} {tool} {json.dumps(arguments)}", user=user, channel=channel).ok
    return slack.wait_until(
        lambda: next(
            (m for m in slack.messages(channel) if m.ts not in before and not m.thread_ts and not m.only_for), None
        )
    )


def result(slack, run):
    return slack.wait_for("Result: ", thread=run).text


def refused(slack, card, user, why):
    def times_told():
        return sum(message.only_for == user and why in message.text for message in slack.messages())

    before = times_told()
    slack.click(card, "Approve", user=user)
    slack.wait_until(lambda: times_told() > before)


def edit(slack, card, amount):
    if not slack.modal("UBEN"):
        slack.click(card, "Edit", user="UBEN")
    modal = slack.wait_until(lambda: slack.modal("UBEN"))
    return slack.submit(modal, user="UBEN", values={"amount": amount}).errors


def test_a_refund_needs_more_people_as_it_grows_even_by_an_edit(tmp_path):
    with recipe("Refunds", tmp_path) as slack:
        slack.advance(until_morning())
        runs = {amount: start(slack, "refund", order_id="1", amount=amount) for amount in (-5, 50, 51, 200, 1000, 1001)}
        assert "refunded 50" in result(slack, runs[50])
        assert "rule out-of-range does not allow" in result(slack, runs[-5])
        assert "through the finance desk" in result(slack, runs[1001])
        for order in "234":
            assert "refunded 50" in result(slack, start(slack, "refund", order_id=order, amount=50))
        over_budget = slack.wait_for(button="Approve", thread=start(slack, "refund", order_id="5", amount=1))
        assert "small-refunds" in over_budget.text

        card = slack.wait_for(button="Approve", thread=runs[200])
        refused(slack, card, "UANA", "cannot approve your own")
        slack.click(card, "Approve", user="UBEN")
        assert "refunded 200" in result(slack, runs[200])

        card = slack.wait_for(button="Approve", thread=runs[51])
        assert "Rule out-of-range does not allow" in edit(slack, card, "1001")["amount"]
        assert not edit(slack, card, "201")
        card = slack.wait_for("edited", button="Approve", thread=runs[51])
        slack.click(card, "Approve", user="UBEN")
        refused(slack, card, "UBEN", "one person counts once")  # so it is still open
        slack.click(card, "Approve", user="UCHO")
        assert "refunded 201" in result(slack, runs[51])

        card = slack.wait_for(button="Approve", thread=runs[1000])
        slack.click(card, "Approve", user="UBEN")
        slack.wait_for("1 of 2", thread=card)
        refused(slack, card, "UDEE", "may not answer")
        slack.advance(timedelta(hours=2))
        assert slack.wait_for("Reminder", thread=card).pings == {"UCHO"}
        slack.advance(timedelta(hours=2))
        slack.wait_for("may now answer too", thread=card)
        slack.click(card, "Approve", user="UDEE")
        assert "refunded 1000" in result(slack, runs[1000])

        slack.advance(timedelta(hours=6))
        slack.wait_for(button="Approve", thread=start(slack, "refund", order_id="6", amount=1, user="UDEE"))


def test_a_deploy_beyond_staging_needs_both_groups_in_their_channel_within_the_hour(tmp_path):
    with recipe("Deploys", tmp_path) as slack:
        slack.add_group("SSRE", "sre", ["UBEN", "UDEE"])
        slack.add_group("SSECURITY", "security", ["UCHO"])
        slack.add_channel("C045EF6GH", name="deploys", members=["UBEN", "UCHO", "UDEE", "UBOT"])

        def deploy(environment, version, **how):
            return start(slack, "deploy", environment=environment, version=version, token="hunter22", **how)

        assert "deployed v1.1" in result(slack, deploy("staging", "v1.1"))
        assert "rule 3 does not allow" in result(slack, deploy("staging", "v1.2", agent="helper"))

        run = deploy("production", "v1.3")
        card = slack.wait_for(button="Approve", channel="C045EF6GH")
        assert "token: •••••• (secret)" in card.text
        slack.click(card, "Approve", user="UBEN")
        refused(slack, card, "UDEE", "Your group has approved")
        slack.click(card, "Approve", user="UCHO")
        assert "deployed v1.3 with 22retnuh" in result(slack, run)

        run = deploy("Staging", "v1.4")
        slack.click(slack.wait_for("v1.4", button="Approve", channel="C045EF6GH"), "Approve", user="UCHO")
        slack.advance(timedelta(hours=1))
        assert "expired without an answer" in result(slack, run)


def test_on_call_grants_restarts_in_one_namespace_of_the_incident_channel_until_a_freeze(tmp_path, services):
    with recipe("Incidents", tmp_path, services) as slack:
        slack.add_channel("C012AB3CD", name="incident", members=["UANA", "UBEN", "UCHO", "UBOT"])

        def restart(namespace, pod, user="UBEN", channel="C012AB3CD"):
            return start(slack, "restart_pod", namespace=namespace, pod=pod, user=user, channel=channel)

        assert "A person has to do this" in result(slack, start(slack, "delete_pod", pod="a", user="UBEN"))
        run = restart("shop", "a")
        slack.click(slack.wait_for(button="Approve", thread=run), "Approve for 1 hour", user="UBEN")
        assert "restarted a" in result(slack, run)
        run = restart("shop", "b")
        assert "restarted b" in result(slack, run)
        slack.wait_for("use 1 of 10", button="Revoke", thread=run)

        elsewhere = slack.wait_for(button="Approve", thread=restart("shop", "c", channel="CSUPPORT"))
        refused(slack, elsewhere, "UBEN", "cannot approve your own")
        not_on_call = slack.wait_for(button="Approve", thread=restart("shop", "d", user="UANA"))
        refused(slack, not_on_call, "UANA", "cannot approve")
        other_namespace = slack.wait_for(button="Approve", thread=restart("billing", "e"))

        assert "Only an admin" in slack.command("/agent freeze", user="UBEN").text
        assert "Frozen" in slack.command("/agent freeze", user="UDEE").text
        slack.click(other_namespace, "Approve", user="UBEN")
        assert "has frozen this workspace" in result(slack, other_namespace)
        slack.command("/agent unfreeze", user="UDEE")
        slack.wait_for(button="Approve", thread=restart("shop", "f"))


def test_whoever_is_on_call_is_paged_once_and_a_handover_reaches_the_next(tmp_path, services):
    with recipe("Incidents", tmp_path, services) as slack:
        run = start(slack, "restart_pod", namespace="shop", pod="a")
        card = slack.wait_for("<@UBEN> may answer", button="Approve", thread=run)
        services.on_call = "cho@example.com"
        slack.advance(timedelta(minutes=5))
        slack.wait_for("so I called pagerduty_page", thread=run)
        copy = slack.wait_for(button="Approve", channel="UCHO")
        refused(slack, card, "UBEN", "may not answer")
        slack.advance(timedelta(minutes=10))
        slack.wait_for("<@UDEE> may now answer too", thread=copy)
        slack.click(copy, "Approve", user="UCHO")
        assert "restarted a" in result(slack, run)
    assert services.pages == ["Approve in Slack: restart a in shop"]


def test_a_services_owners_approve_and_dee_where_it_has_none(tmp_path, services):
    with recipe("Owners", tmp_path, services) as slack:
        for service, owner, other in (("checkout", "UBEN", "UDEE"), ("search", "UDEE", "UBEN")):
            run = start(slack, "roll_back", service=service, version="v1")
            card = slack.wait_for(button="Approve", thread=run)
            refused(slack, card, other, "may not answer")
            if service == "search":
                assert "404" in slack.wait_for("Nobody could be found", thread=run).text
            slack.click(card, "Approve", user=owner)
            assert f"{service} is at v1" in result(slack, run)
