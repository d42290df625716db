import json

import pytest

from bot.testing import Call
from tests.support.sayso import closed
from tests.support.served import Refunds


@pytest.mark.both_databases
def test_runs_are_listed_shown_and_cancelled_beside_a_running_server(sayso, cli, database_url):
    def ask(*args):
        result = cli("runs", *args, "--json", DATABASE_URL=database_url)
        assert (result.code, result.err) == (0, "")
        return json.loads(result.out)

    refunds = Refunds()
    slack = sayso(Call("refund", amount=5), "{results}", tools=refunds.tools, transport="socket")
    assert ask("list") == []
    slack.command("/agent first")
    first = slack.wait_for(button="Approve")
    slack.click(first, "Approve", user="UBEN")
    slack.wait_for("paid 5")
    closed(slack, first)
    task = "second \x1b[2J\0\ud83d\nstatus: done"
    slack.command(f"/agent {task}")
    card = slack.wait_for(button="Approve")

    parked, done = ask("list")
    assert [(run["task"], run["status"]) for run in (parked, done)] == [(task, "pending"), ("first", "done")]
    assert (ask("list", "--status", "Done"), ask("list", "--limit", 1)) == ([done], [parked])
    [call] = ask("show", done["id"].upper())["calls"]
    assert (call["args"], call["output"], call["requests"][0]["decided_by"]) == ({"amount": 5}, "paid 5", "UBEN")
    table, shown = cli("runs", "list").out, cli("runs", "show", parked["id"]).out
    assert [line.split()[0] for line in table.splitlines()] == ["ID", parked["id"], done["id"]]
    assert [line for line in shown.splitlines() if line.startswith("status")] == ["status: pending"]
    assert "\x1b" not in table + shown

    assert ask("cancel", parked["id"])["status"] == "cancelled"
    closed(slack, card, "ancelled")
    slack.click(card, "Approve", user="UBEN")
    assert (ask("show", parked["id"])["cancelled_by"], refunds.paid) == ("operator", [5])

    for args, said in [
        (("cancel", done["id"]), "already ended"),
        (("show", "no'such"), "sayso runs list"),
        (("list", "--status", "waiting"), "pending"),
    ]:
        result = cli("runs", *args)
        assert (result.code, result.out, said in result.err) == (1, "", True)


def test_the_wrong_folder_or_config_is_named_and_no_database_is_made(cli, tmp_path):
    assert f"no database at {tmp_path}/sayso.db" in cli("runs", "list").err
    assert "no file typo.yml" in cli("db", "upgrade", "--config", "typo.yml").err
    assert list(tmp_path.iterdir()) == []


def test_the_database_is_found_beside_the_config_whatever_the_folder_is_called(cli, tmp_path):
    config = tmp_path / "a%20b?c" / "sayso.yml"
    config.parent.mkdir()
    config.write_text("model: ${NOT_NEEDED}")
    assert f"{config.parent}/sayso.db is up to date" in cli("db", "upgrade", "--config", config).out
    assert cli("runs", "list", "--config", config).out == "No runs.\n"
