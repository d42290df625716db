"""Calls through /mcp, against the real app in a sandbox."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest

from bot import Context, File, Request, ToolResult, tool
from bot.agent import external
from bot.limits import Limits
from bot.sandbox.people import TEAM
from bot.tools import OutcomeUnknown
from bot.web.gateway import protocol
from storage import retention, schema
from tests.support.gateway import GatewayClient
from tests.support.sayso import closed

pytestmark = pytest.mark.usefixtures("short_holds")


@pytest.fixture
def short_holds(monkeypatch):
    """A call that waits for people answers at once, unless its key has a hold."""
    monkeypatch.setattr(protocol, "HOLD_SECONDS", 0)


@pytest.fixture
def ledger():
    return []


@pytest.fixture
def gateway(sayso, ledger):
    @tool(read_only=True)
    def get_order(order: int) -> str:
        """Look an order up."""
        ledger.append(f"get {order}")
        return f"order {order}, read {len(ledger)}"

    @tool(preview=lambda amount: f"${amount} back")
    def refund(amount: int, pin: str = "") -> str:
        """Pay money back."""
        ledger.append(f"refund {amount}")
        return f"refunded {amount}"

    @tool
    def label(ctx: Context) -> str | ToolResult:
        """Print a label."""
        if ctx.answer is None:
            return ToolResult.pending(Request(kind="input", prompt="Which carrier?"))
        return f"printed for {ctx.answer.data['output']}"

    @tool
    def ship() -> str:
        """Ship it."""
        ledger.append("ship")
        raise OutcomeUnknown("the line went dead")

    @tool(read_only=True)
    def export() -> File:
        """Export the orders."""
        return File("orders.csv", b"id\n1042\n")

    def start(*rules, globs="*", **key):
        slack = sayso(tools=[get_order, refund, label, ship, export], rules=rules)
        return slack, GatewayClient(slack, slack.create_key("coder", owner="UANA", tools=globs, **key))

    return start


def test_a_key_is_offered_its_tools_with_their_schemas_and_no_others(gateway, ledger):
    slack, client = gateway(globs=["get_*", "refund"])
    tools = client.tools()
    assert list(tools) == ["get_order", "refund", "sayso_wait", "sayso_cancel"]
    assert list(tools["get_order"]["inputSchema"]["properties"]) == ["order"]
    assert tools["get_order"]["annotations"]["readOnlyHint"] is True
    assert list(tools["refund"]["inputSchema"]["properties"]) == ["amount", "pin", "sayso_why", "sayso_again"]
    assert tools["refund"]["inputSchema"]["required"] == ["amount", "sayso_why"]

    assert client.call("ship").text.startswith("Unknown tool 'ship'")
    assert "order" in client.call("get_order", order="many").text
    assert client.call("refund", amount=1, sayso_again="no").text == "Not run: sayso_again must be true or false."
    older = GatewayClient(slack, slack.create_key("older"))
    assert older.tools() == {} and older.call("get_order", order=1).text.startswith("Unknown tool")
    assert ledger == []

    assert [client.call("get_order", order=7) for _ in range(2)] == [(f"order 7, read {n}", False) for n in (1, 2)]
    assert slack.messages() == []


@pytest.mark.both_databases
def test_identical_calls_share_one_card_and_one_execution_and_then_its_outcome(gateway, ledger):
    slack, client = gateway({"tool": "refund", "action": "ask", "secret": ["pin"]})
    sent = {"amount": 20, "pin": "8642-8642"}
    with ThreadPoolExecutor(4) as pool:
        (id,) = set(pool.map(lambda n: client.call("refund", **sent, sayso_why=f"Broken, 8642-8642 {n}").id, range(4)))
    card = slack.wait_for("$20 back", button="Approve")
    assert "It runs when approved, even if coder has stopped waiting" in card.text
    assert "Broken" in card.text and not any("8642" in message.text for message in slack.messages())
    assert client.call("refund", **sent, sayso_again=True).id == id

    slack.click(card, "Approve", user="UBEN")
    closed(slack, card, "refund ran")
    slack.advance(timedelta(hours=23))  # Nobody has been given the outcome yet.
    replay = client.call("refund", **sent)
    assert replay.text.startswith("Replay: ") and replay.text.endswith("refunded 20") and not replay.is_error
    slack.advance(timedelta(minutes=9))
    assert client.call("refund", **sent) == replay
    assert client.call("sayso_wait", id=id) == ("refunded 20", False)
    assert ledger == ["refund 20"]

    slack.advance(timedelta(minutes=1))
    second = client.call("refund", **sent).id
    slack.click(slack.wait_for(f"has run before, in run {id}", button="Decline"), "Decline", user="UBEN")
    assert client.call("sayso_wait", id=second).text.startswith("declined/expired")
    assert client.call("refund", **sent).text.startswith("Replay: ")
    third = client.call("refund", **sent, sayso_again=True).id
    card = slack.wait_for("was declined before", button="Approve")
    assert client.call("sayso_cancel", id=third) == ("Cancelled: refund will not go ahead.", False)
    closed(slack, card)
    assert ledger == ["refund 20"]


def test_nobody_is_asked_about_a_file_that_a_client_has_made_up(sayso):
    @tool
    def load(rows: File) -> str:
        """Load rows."""
        return rows.name

    slack = sayso(tools=[load])
    client = GatewayClient(slack, slack.create_key("coder", tools="*"))
    assert "There are no files" in client.call("load", rows={"name": "a.csv", "size": 1, "sha256": "0" * 64}).text
    assert slack.messages() == []


def test_the_retry_of_a_deliberate_repeat_does_not_run_once_more(gateway, ledger):
    slack, client = gateway({"tool": "refund", "action": "ask", "grant": {"for": "1h", "same": []}})
    assert client.call("refund", amount=1, sayso_again=True).id
    card = slack.wait_for(button="Approve for 1 hour")
    slack.click(card, "Approve for 1 hour", user="UBEN")
    closed(slack, card, "refund ran")
    assert client.call("refund", amount=1, sayso_again=True).text.startswith("Replay: ")
    assert ledger == ["refund 1"]
    assert client.call("refund", amount=1, sayso_again=True).text == "refunded 1"
    assert ledger == ["refund 1", "refund 1"]


def test_an_outcome_that_nobody_fetched_is_replayed_for_a_day_even_without_its_transcript(gateway, ledger):
    slack, client = gateway()
    database = slack._sayso.database
    first = client.call("refund", amount=5).id
    card = slack.wait_for(button="Approve")
    slack.click(card, "Approve", user="UBEN")
    closed(slack, card, "refund ran")
    slack.advance(timedelta(hours=24))
    second = client.call("refund", amount=5).id
    assert second != first
    client.call("sayso_cancel", id=second)

    def is_removed():
        retention.tidy(database, timedelta(0))
        return "`retention` has removed" in client.call("refund", amount=5).text

    slack.wait_until(is_removed)
    slack.advance(timedelta(hours=25))
    retention.tidy(database, None)
    with database.transaction(write=False) as tx:
        assert tx.execute(schema.gateway_calls.select()).all() == []


def test_a_held_call_gets_its_result_and_another_ends_when_the_server_stops(gateway):
    slack, client = gateway(hold=timedelta(minutes=5))
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(client.call, "refund", amount=1)
        slack.click(slack.wait_for("$1 back", button="Approve"), "Approve", user="UBEN", reply="Be quick")
        assert held.result().text.startswith("refunded 1") and "Be quick" in held.result().text

        held = pool.submit(client.call, "refund", amount=2)
        card = slack.wait_for("$2 back", button="Approve")
        slack.restart()
        slack.click(card, "Approve", user="UBEN")
        assert client.call("sayso_wait", id=held.result().id) == ("refunded 2", False)


def test_what_an_allowed_call_asks_or_leaves_unknown_or_returns_as_a_file_goes_to_slack(gateway, ledger):
    slack, client = gateway({"tool": "*", "action": "allow"})
    asking = client.call("label")
    assert "has asked a person in Slack" in asking.text
    slack.click(slack.wait_for("Which carrier?", button="Send"), "Send", user="UANA", reply="DHL")
    assert client.call("sayso_wait", id=asking.id) == ("printed for DHL", False)

    unsure = client.call("ship")
    assert "may or may not have had its effect" in unsure.text
    assert client.call("ship", sayso_again=True).id == unsure.id
    slack.wait_for("The outcome of ship is unknown")
    assert "may have run" in client.call("sayso_cancel", id=unsure.id).text
    repeat = client.call("ship", sayso_again=True)
    assert "waits for approval" in repeat.text
    card = slack.wait_for("The same call may already have run", button="Approve")
    slack.click(card, "Decline", user="UBEN")
    closed(slack, card)
    assert client.call("sayso_wait", id=repeat.id).text.startswith("declined/expired")
    assert "waits for approval" in client.call("ship", sayso_again=True).text  # A no leaves the outcome unknown.
    assert ledger == ["ship"]

    assert "1042" in client.call("export").text
    slack.wait_until(lambda: any(message.files for message in slack.messages()))


def test_a_call_that_lacked_its_reason_is_not_replayed_and_a_grant_is_the_keys_own(gateway, ledger):
    slack, client = gateway(
        {"tool": "refund", "action": "ask", "require": ["reason"], "grant": {"for": "1h", "same": []}}
    )
    assert "with one in `sayso_why`" in client.call("refund", amount=1).text
    id = client.call("refund", amount=1, sayso_why="It broke.").id
    slack.click(slack.wait_for(button="Approve for 1 hour"), "Approve for 1 hour", user="UBEN")
    assert client.call("sayso_wait", id=id).text == "refunded 1"
    assert client.call("refund", amount=2, sayso_why="So did this.").text == "refunded 2"

    other = GatewayClient(slack, slack.create_key("other", owner="UANA", tools="*"))
    waiting = other.call("refund", amount=1, sayso_why="Me too.").id
    for name in ("sayso_wait", "sayso_cancel"):
        assert client.call(name, id=waiting).text.startswith("This key has no call with that id")
        assert "needs the id" in client.call(name).text
    assert ledger == ["refund 1", "refund 2"]


def test_each_request_is_held_to_its_key_its_origin_and_the_limits(gateway):
    slack, client = gateway()
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert client.post({"Origin": "http://localhost:6274"}, json=listing).status_code == 200
    refusals = [
        (403, "Origin", {"Origin": "https://pages.example"}, {"json": listing}),
        (403, "Origin", {"Origin": "http://localhost.pages.example"}, {"json": listing}),
        (401, "unknown or revoked", {"Authorization": "Bearer sayso_0"}, {"json": listing}),
        (413, "limits.api_body_bytes", {}, {"content": b" " * 300_000}),
        (400, "limits.json_depth", {}, {"content": b'{"a":' * 40 + b"1" + b"}" * 40}),
        (400, "not valid JSON", {}, {"content": b'{"amount": NaN}'}),
    ]
    for status, words, headers, body in refusals:
        response = client.post(headers, **body)
        assert (response.status_code, words in response.json()["error"]["message"]) == (status, True), response.text
    headers = {"Authorization": f"Bearer {client.key}"}
    assert httpx.get(f"{slack.sayso_url}/mcp", headers=headers, trust_env=False, verify=False).status_code == 405

    slack._sayso._engine.limits = Limits(asks_per_key=2, argument_characters=1000)
    assert "limits.argument_characters" in client.call("refund", amount=1, pin="1" * 1000).text
    id = client.call("refund", amount=1).id
    assert "limits.asks_per_key" in client.call("refund", amount=2).text
    assert client.call("refund", amount=1).id == id

    card = slack.wait_for(button="Approve")
    slack._sayso.database.retry_transaction(lambda tx: external.revoke(tx, TEAM, "coder", "operator"), seconds=10)
    assert client.post(json=listing).status_code == 401
    closed(slack, card, "Cancelled")
