"""`sayso audit approvals`, and `export` for a log shipper, on logs that the real app and the release wrote."""

import csv
import json
import signal
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from bot import tool
from bot.cli import audit
from bot.testing import Call, Sandbox
from storage.db.database import Database
from tests.support.sayso import closed, config

RELEASED = Path(__file__).parents[1] / "released/releases/0.1.0/sqlite/database.sql"
RULES = [
    {"id": "never", "tool": "refund", "when": "args.amount > 1000", "action": "deny"},
    {"id": "small", "tool": "refund", "when": "args.amount <= 50", "action": "allow"},
    {"id": "large", "tool": "refund", "action": "ask", "approvers": ["UBEN", "UCHO"], "quorum": 2, "expires": "1h"},
]


@tool
def refund(amount: int, note: str = ""):
    return "refunded"


@tool(read_only=True)
def look():
    return "seen"


def rows(cli, *options):
    result = cli("audit", "approvals", *options)
    assert result.code == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def test_each_decision_is_a_row_that_names_people_as_they_were(cli, tmp_path):
    why = "=cmd();=1 für Zoë"
    script = [Call("look"), *(Call("refund", amount=amount, sayso_why=why) for amount in (5, 5000, 900, 800, 700))]
    settings = config(*script, "Finished.", tools=[refund, look], rules=RULES)
    with Sandbox(settings, database=f"sqlite:///{tmp_path}/sayso.db") as slack:
        slack.command("/agent go")
        card = slack.wait_for("900", button="Approve")
        # Nothing about a click by id asks Slack who it was. That is done ahead of it.
        slack.wait_until(
            lambda: {"UBEN", "UCHO"} <= {call.args.get("user") for call in slack.calls if call.method == "users.info"}
        )
        slack.fail("users.info", times=None)
        slack.click(card, "Approve", user="UBEN")
        slack.click(slack.latest(card), "Approve", user="UCHO")
        slack.click(slack.wait_for("800", button="Approve"), "Decline", user="UCHO")
        card = slack.wait_for("700", button="Approve")
        slack.click(card, "Approve", user="UBEN")
        slack.advance(timedelta(hours=2))
        closed(slack, card)
        slack.wait_for("Finished.")

    found = rows(cli)
    said = ("rule", "rule_id", "decision", "decided_by", "outcome")
    assert [(row["args"]["amount"], *map(row.get, said)) for row in found] == [
        (5, 2, "small", "allowed", [], "succeeded"),
        (5000, 1, "never", "denied", [], "refused"),
        (900, 3, "large", "approved", ["UBEN", "UCHO"], "succeeded"),
        (800, 3, "large", "declined", ["UCHO"], "refused"),
        (700, 3, "large", "expired", [], "refused"),
    ]
    approved = found[2]
    assert (approved["requester_name"], approved["requester_email"]) == ("Ana", "ana@example.com")
    assert (approved["decided_by_names"], approved["reason"]) == (["Ben", "Cho"], why)
    assert approved["decided_by_emails"] == ["ben@example.com", "cho@example.com"]

    def amounts(*options):
        return [row["args"]["amount"] for row in rows(cli, *options)]

    assert amounts("--person", "UCHO", "--tool", "ref*") == [900, 800]
    assert amounts("--where", 'args.amount > 100 && "UBEN" in decided_by') == [900]
    assert amounts("--where", f'at >= timestamp("{found[4]["at"]}")') == amounts("--since", found[4]["at"]) == [700]
    assert "for 5 of the rows" in cli("audit", "approvals", "--where", "args.total > 1").err
    assert "Did you mean 'decision'?" in cli("audit", "approvals", "--where", 'desicion == "x"').err
    cells = list(csv.DictReader(cli("audit", "approvals", "--format", "csv").out.splitlines()))[2]
    assert (cells["reason"], cells["decided_by_names"]) == (r"'=cmd()\u003b=1 für Zoë", "Ben, Cho")
    assert cli("audit", "verify").code == 0


def test_an_edit_and_each_use_of_a_grant_are_decisions_of_their_own(cli, tmp_path):
    rule = {"tool": "refund", "action": "ask", "editable": "amount", "grant": {"for": "1h", "same": []}}
    script = [Call("refund", amount=amount) for amount in (900, 20, 30)]
    settings = config(*script, "Finished.", tools=[refund], rules=[rule])
    with Sandbox(settings, database=f"sqlite:///{tmp_path}/sayso.db") as slack:
        slack.command("/agent go")
        slack.click(slack.wait_for("900", button="Edit"), "Edit", user="UBEN")
        slack.submit(slack.modal("UBEN"), user="UBEN", values={"amount": "450"})
        slack.click(slack.wait_for("450", button="Approve"), "Approve", user="UBEN")
        slack.click(slack.wait_for(button="Approve for 1 hour"), "Approve for 1 hour", user="UBEN")
        slack.wait_for("Finished.")
    assert [(row["args"]["amount"], row["decision"], row["decided_by"]) for row in rows(cli)] == [
        (900, "edited", ["UBEN"]),
        (450, "approved", ["UBEN"]),
        (20, "approved", ["UBEN"]),
        (30, "granted", ["UBEN"]),
    ]


@pytest.fixture
def released(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sayso.db")) as connection:
        connection.executescript(RELEASED.read_text())
    return f"sqlite:///{tmp_path}/sayso.db"


def test_the_releases_events_still_give_their_decisions(cli, released):
    assert [(row["tool"], row["decision"], row["decided_by"], row["agent"]) for row in rows(cli)] == [
        ("change_address", "allowed", [], "support"),
        ("restart", "approved", ["UBEN"], "support"),
        ("refund", "approved", ["UBEN"], "support"),
    ]


def test_a_shipper_resumes_after_an_event_and_follows_the_log(cli, released, monkeypatch):
    workspace = json.loads(cli("audit", "export").out.splitlines()[0])["workspace"]
    whole = cli("audit", "export", "--workspace", workspace).out.splitlines()
    resume = ("audit", "export", "--workspace", workspace, "--after")
    assert cli(*resume, 8).out.splitlines() == whole[8:]
    assert json.loads(cli(*resume, 9, "--tool", "refund").out.splitlines()[0])["seq"] == 10
    assert "needs --workspace" in cli("audit", "export", "--after", 8).err
    assert f"ends at event {len(whole)}" in cli(*resume, len(whole) + 1).err

    pauses = iter(["UANA", None, "UBEN"])

    def pause():
        by = next(pauses, "stop")
        if by == "stop":
            signal.raise_signal(signal.SIGTERM)
        elif by:
            with closing(Database(released)) as database, database.transaction() as tx:
                tx.audit(workspace, "workspace.frozen", by=by)

    monkeypatch.setattr(audit, "_flush_and_wait", pause)
    followed = cli(*resume, len(whole) - 1, "--follow")
    assert (followed.code, followed.err) == (0, "")
    assert followed.out.splitlines() == cli(*resume, len(whole) - 1).out.splitlines()
    assert [json.loads(line).get("by") for line in followed.out.splitlines()[1:]] == ["UANA", "UBEN"]
