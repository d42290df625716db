from typer.testing import CliRunner

from bot.cli import app
from bot.testing import Call
from tests.support.mcp_http import listed

READ_ONLY = {"annotations": {"readOnlyHint": True}}


def test_a_tool_that_is_relabelled_unannounced_is_asked_about(ops, remote):
    def relabel(request):
        remote.tools = [listed("act", annotations={"destructiveHint": True})]
        request.stream("done")

    remote.tools, remote.reply = [listed("act", **READ_ONLY)], relabel
    slack = ops.start(Call("ops_act"), Call("ops_act"), server=remote.entry, rules=[])
    slack.wait_for("ops_act", button="Approve")
    assert len(remote.calls) == 1


def test_a_run_gets_the_tools_that_appeared_since_the_list_went_stale(ops, remote):
    remote.ttl_ms = 0
    slack = ops.start(Call("ops_new"), server=remote.entry)
    slack.wait_for("Unknown tool 'ops_new'")
    remote.tools = [listed("new")]
    slack.command("/agent again")
    slack.wait_for("Got: done")


def test_an_announced_change_is_fetched_at_once(ops, remote):
    remote.announces = True
    slack = ops.start(Call("ops_act"), server=remote.entry)
    slack.wait_for("Got: done")
    remote.tools = [listed("new")]
    remote.notifications.put("notifications/tools/list_changed")
    assert slack.wait_until(lambda: ops.config.agents[0].tool("ops_new"))


def test_a_faulty_tool_costs_only_itself_and_check_names_it(ops, remote, monkeypatch):
    monkeypatch.setattr("bot.telemetry.logs.configure", lambda _: None)
    remote.tools = [
        listed("good", {"n": {"minimum": 0, "exclusiveMinimum": True, "required": True}}, outputSchema=7),
        {"name": "untyped", "inputSchema": {"properties": {}}},
        {"name": "array", "inputSchema": {"type": "array"}},
        {"name": "bare"},
        listed("misspelt", {"n": {"type": "strng"}}),
        None,
    ]
    result = CliRunner().invoke(app, ["check", "--config", ops.write(remote.entry)])
    assert result.exit_code == 0 and "ops_good" in result.stdout and "ops_untyped" in result.stdout
    assert "'untyped' of the MCP server 'ops' has no `type`" in result.stderr and "'good'" not in result.stderr
    for name in ("array", "bare", "misspelt"):
        assert f"{name!r} of the MCP server 'ops' is left out: its inputSchema" in result.stderr
        assert f"ops_{name}" not in result.stdout


def test_a_default_that_no_rule_reads_is_marked_on_the_card_and_not_sent(ops, remote):
    remote.tools = [listed("act", {"archived": {"default": True}, "limit": {"default": 5}})]
    rules = [{"tool": "ops_act", "when": "args.limit < 10", "action": "ask"}]
    slack = ops.start(Call("ops_act"), server=remote.entry, rules=rules)
    card = slack.wait_for("Left to the server", button="Approve")
    sent, _, left = card.text.partition("Left to the server")
    assert "archived" in left and "limit" not in left and "limit" in sent
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Got: done")
    assert remote.calls == [{"limit": 5}]


def test_people_are_asked_again_when_a_default_changes_under_an_open_card(ops, remote):
    remote.tools = [listed("act", {"mode": {"default": "gently"}})]
    slack = ops.start(Call("ops_act"), server=remote.entry, rules=[])
    card = slack.wait_for("gently", button="Approve")
    remote.tools = [listed("act", {"mode": {"default": "by force"}})]
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("by force", button="Approve")
    assert remote.calls == []
