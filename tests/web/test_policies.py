"""Changing the policy of running servers."""

import json
import signal

import pytest

from bot.config import ConfigError, load
from bot.config.reload import load_policy
from bot.sandbox.workspace import Workspace
from storage import schema
from storage.tables import servers
from tests.support import postgres
from tests.support.processes import ServerProcess
from tests.support.rules import ask, asks, audited, refunding
from tests.support.sayso import closed, config
from tests.support.served import Refunds, get, outside_agent, scrape, serving, workspace

TOOLS = "from bot import tool\n\n@tool\ndef refund(amount: int): ...\n"
CONFIG = """\
model: {name: small, base_url: "http://127.0.0.1:0/v1"}
tools: {python: tools.py}
agents: {support: {users: ["@staff"]}}
groups: {staff: [UANA]}
default_approvers: [UBEN]
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)
    (tmp_path / "sayso.yml").write_text(CONFIG)
    return tmp_path / "sayso.yml"


def test_sighup_reloads_the_policy_and_a_bad_file_leaves_it(file):
    with Workspace() as slack, ServerProcess("serve", "--port", 0, cwd=file.parent, env=slack.environment()) as server:
        server.wait_for('"serving"')
        file.write_text(CONFIG + "rules: [{tool: refund, action: dney}]")
        server.send(signal.SIGHUP)
        refused = json.loads(server.wait_for(r".*policy\.not_reloaded.*\n")[0])
        assert "sayso.yml:6" in refused["why"]
        assert "'deny'" in refused["why"]
        file.write_text(CONFIG + "rules: [{tool: refund, action: deny}]")
        server.send(signal.SIGHUP)
        taken = json.loads(server.wait_for(r".*policy\.reloaded.*\n")[0])
        assert taken["before"] == refused["in_force"] != taken["policy"]
        assert server.terminate() == 0


def test_a_reload_replaces_open_cards_and_each_decision_names_its_policy(file, database_url):
    first = load(file)
    with workspace() as slack, serving(slack, database_url, first) as server, outside_agent(server) as http:
        call = http.post("/v1/calls", json={"tool": "refund", "args": {"amount": 1}}).json()
        old = slack.wait_for(button="Approve", channel="CSUPPORT")
        file.write_text(CONFIG.replace("[UBEN]", "[UCHO]"))
        server.reload(file)
        closed(slack, old, "Replaced by a new card")
        slack.click(slack.wait_for("other approvers", button="Approve"), "Approve", user="UCHO")
        assert http.get(f"/v1/calls/{call['id']}?wait=10").json()["state"] == "answered"
    events = audited(database_url, "call.waiting", "call.done")
    assert [event["policy"] for event in events] == [first.policy.hash, load(file).policy.hash]


@pytest.mark.parametrize(
    ("changed", "why"),
    [
        (CONFIG + "rules: [{tool: pay_back, action: deny}]", "'pay_back' is not a tool"),
        (CONFIG.replace("support", "helpdesk"), "runs the agent 'support'"),
        (CONFIG.replace("staff", "crew"), "the group 'staff'"),
    ],
)
def test_a_reload_is_checked_against_what_the_server_runs(file, changed, why):
    running = load(file)
    file.with_name("tools.py").write_text(TOOLS.replace("refund", "pay_back"))
    file.write_text(changed)
    with pytest.raises(ConfigError, match=f"(?s){why}.*restart"):
        load_policy(file, running)


def test_a_fault_in_a_reload_leaves_the_server_running(file, database_url, monkeypatch, caplog):
    monkeypatch.setattr("bot.web.server.load_policy", lambda *_: 1 / 0)
    with workspace() as slack, serving(slack, database_url, load(file)) as server:
        server.reload(file)
        assert get(f"{server.url}/readyz").status_code == 200
    assert "policy.not_reloaded" in caplog.text


def test_a_replica_that_was_taken_for_gone_announces_its_policy_again(file, database_url, monkeypatch):
    def announced():
        with server.database.transaction(write=False) as tx:
            return servers.is_announced(tx, server.database.worker())

    monkeypatch.setattr("bot.web.watch._COMPARE_SECONDS", 0)
    with workspace() as slack, serving(slack, database_url, load(file)) as server:
        with server.database.transaction() as tx:
            tx.execute(schema.servers.delete())
        slack.wait_until(announced)


def test_replicas_that_disagree_apply_both_policies_until_one_has_gone(postgres_server, postgres_template, monkeypatch):
    monkeypatch.setattr("bot.web.watch._COMPARE_SECONDS", 0)
    refunds = Refunds()
    agent = {"model": refunding(), "tools": refunds.tools}
    small = {"tool": "refund", "when": "args.amount < 10"}
    lax = config(rules=[{**small, "action": "allow"}], **agent)
    strict = config(rules=[{**small, "action": "deny"}, *asks(approvers="UCHO")], **agent)
    with postgres.new_database(postgres_server, postgres_template) as url, workspace() as slack:
        with serving(slack, url, strict) as new:
            with serving(slack, url, lax) as old, monkeypatch.context() as patch:
                patch.setattr(new.database.queue, "take", lambda *_: [])  # The old replica does all the work.
                slack.command("/agent 5")
                slack.wait_for("Result: Not run: rule 1 does not allow refund")
                both, left_open = ask(slack, 20), ask(slack, 30)
                slack.click(both, "Approve", user="UBEN")
                slack.wait_for("1 of 2")
                assert refunds.paid == []
                slack.click(both, "Approve", user="UCHO")
                slack.wait_for("Result: paid 20")
                slack.wait_until(lambda: scrape(old)["sayso_live_policies"] == 2)
            slack.connect(f"{new.url}/slack/events")
            closed(slack, left_open, "Replaced by a new card")
            slack.click(slack.wait_for("other approvers", button="Approve"), "Approve", user="UCHO")
            slack.wait_for("Result: paid 30")
            assert scrape(new)["sayso_live_policies"] == 1
        named = [event["policy"] for event in audited(url, "call.executing")]
    assert named == ["+".join(sorted([lax.policy.hash, strict.policy.hash])), strict.policy.hash]


def test_a_secret_that_a_reload_brings_to_a_helper_call_is_masked(file, database_url, monkeypatch):
    rota = "\n@tool(read_only=True)\ndef rota(key: str):\n    raise RuntimeError(f'bad key {key}')\n"
    file.with_name("tools.py").write_text(TOOLS + rota)
    with workspace() as slack, serving(slack, database_url, load(file)) as server, outside_agent(server) as http:
        monkeypatch.setenv("ROTA_KEY", "open-sesame-1234")
        oncall = 'oncall: {tool: rota, args: {key: "${ROTA_KEY}"}, pick: result}'
        file.write_text(CONFIG.replace("[UANA]", f"[UANA], {oncall}").replace("[UBEN]", '["@oncall"]'))
        server.reload(file)
        http.post("/v1/calls", json={"tool": "refund", "args": {"amount": 1}})
        assert "sesame" not in slack.wait_for("bad key").text
    assert "sesame" not in str(load(file).policy.stored())
