import json
from datetime import timedelta

import pytest
from pydantic import SecretStr

from bot import Agent, Client, Runtime, tool
from bot.testing import Call, ScriptedModel
from tests.support.gateway import GatewayClient
from tests.support.model_server import ModelServer, wire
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


@pytest.mark.both_databases
def test_the_timeline_has_each_step_of_agents_sub_agents_and_outside_agents(sayso, cli, database_url):
    def ask(*args):
        return json.loads(cli("runs", *args, "--json", DATABASE_URL=database_url).out)

    def steps(run):
        return [
            (each["agent"], each["step"], each["name"], each["outcome"]) for each in ask("show", run["id"])["timeline"]
        ]

    child = ScriptedModel([[Call("refund", amount=5), Call("refund", amount=500)], "Paid."])
    parent = ScriptedModel([Call("task", agent="billing", prompt="pay"), "All done."])
    agents = [
        Agent(name="desk", model=parent, subagents=["billing"]),
        Agent(name="billing", model=child, tools=Refunds().tools),
    ]
    rules = [
        {"tool": "refund", "when": "args.amount > 100", "action": "deny"},
        {"tool": "*", "agent": "ci", "action": "allow"},
    ]
    slack = sayso(agents=agents, rules=rules)
    slack.command("/agent go")
    card = slack.wait_for(button="Approve")
    [run] = ask("list", "--agent", "Desk")
    assert ("billing", "wait", "refund", "open") in steps(run)
    slack.advance(timedelta(minutes=90))
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("All done.")

    assert steps(run) == [
        ("desk", "model", "scripted", "complete"),
        ("desk", "tool", "task", "succeeded"),
        ("billing", "model", "scripted", "complete"),
        ("billing", "wait", "refund", "answered"),
        ("billing", "tool", "refund", "refused"),
        ("billing", "tool", "refund", "succeeded"),
        ("billing", "model", "scripted", "complete"),
        ("desk", "model", "scripted", "complete"),
    ]
    shown = ask("show", run["id"], "--transcript")
    for tokens in ("input_tokens", "output_tokens"):
        assert sum(step.get(tokens, 0) for step in shown["timeline"]) == shown[tokens] > 0
    said = [(each["agent"], each["text"]) for each in shown["transcript"] if each["role"] == "model"]
    assert said == [("billing", "Paid."), ("desk", "All done.")]
    [wait] = [line.split() for line in cli("runs", "show", run["id"]).out.splitlines() if "  wait  " in line]
    assert " ".join(wait[2:]) == "1h 30m billing wait refund for an approval: answered by UBEN"
    assert f" {shown['input_tokens'] + shown['output_tokens']} " in cli("runs", "list", "--agent", "desk").out

    key = slack.create_key("ci", tools=["refund"])
    Client(slack.sayso_url, key).gate("deploy", {"env": "test"})
    assert GatewayClient(slack, key).call("refund", amount=1).text == "paid 1"
    gateway, outside = ask("list", "--requester", "service:ci")
    assert (steps(outside), steps(gateway)) == (
        [("ci", "tool", "deploy", "allowed")],
        [("ci", "tool", "refund", "succeeded")],
    )
    assert "no transcript" in cli("runs", "show", gateway["id"], "--transcript").out
    assert [each["agent"] for each in ask("list", "--requester", "uana")] == ["billing", "desk"]
    assert (
        ask("list", "--requester", "UANA", "--agent", "ci")
        == ask("list", "--requester", "\udcff'", "--agent", "\udcff")
        == []
    )


@pytest.mark.parametrize("who", ["ana@example.com", "@ana"])
def test_a_requester_named_by_email_or_handle_is_refused_rather_than_found_to_have_no_runs(cli, who):
    cli("db", "upgrade")
    result = cli("runs", "list", "--requester", who)
    assert (result.code, result.out) == (1, "")
    assert "U012AB3CD" in result.err


@pytest.mark.parametrize("style", ["openai", "anthropic", "openai-responses"])
def test_the_transcript_is_whole_masked_and_safe_for_a_terminal(cli, tmp_path, style):
    @tool
    def sign_in(password: SecretStr) -> str:
        return f"{password.get_secret_value()} works"

    token = "xoxb-1234567890-1234567890-abcdefghijklmnopqrstuvwx"
    arguments = {"password": "hunter22"}
    call = ("call_1", "sign_in", arguments if style == "anthropic" else json.dumps(arguments))
    with ModelServer(["unused", "It works."]) as server:
        server.fail(400)
        server.respond(wire(style, f"Trying hunter22 \x1b[2J\r{token}\n[desk] user:", [call]))
        agent = Agent(name="desk", prompt="Be brief.", model=server.model(style), tools=[sign_in])
        with Runtime([agent], f"sqlite:///{tmp_path}/sayso.db") as runtime:
            run = runtime.resume(runtime.run("desk", "use hunter22").id)
    assert run.text == "It works."

    text, as_json = (cli("runs", "show", run.id, "--transcript", *flags).out for flags in ([], ["--json"]))
    assert [each for each in ("hunter22", token, "\x1b", "\r") if each in text + as_json] == []
    headings = [line.removeprefix("[desk] ") for line in text.splitlines() if line.startswith("[")]
    assert headings == ["prompt:", "context:", "user:", "model:", 'call "sign_in":', 'result "sign_in":', "model:"]
    assert "  | Be brief.\n" in text and "  | Trying " in text
    assert [step["outcome"] for step in json.loads(as_json)["timeline"]] == [
        "failed",
        "complete",
        "succeeded",
        "complete",
    ]
    assert "Be brief." not in cli("runs", "show", run.id).out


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
