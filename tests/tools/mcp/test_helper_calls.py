from bot.testing import Call


def previewed_by(tool, **more):
    return [{"tool": "ops_environment", "action": "ask", "preview": {"tool": tool, "on_error": "refuse", **more}}]


def test_a_servers_tool_that_no_agent_has_refuses_a_call_or_previews_it(ops):
    script = [Call("ops_environment", app=app) for app in ("missing", "web")]
    server = ops.own(trust_hints=True)
    slack = ops.start(*script, server=server, tools=["ops_environment"], rules=previewed_by("ops_look"))
    slack.click(slack.wait_for("look web", button="Approve", channel="CSUPPORT"), "Approve", user="UBEN")
    assert "refused this call. There is no such app." in slack.wait_for("Got: ").text
    assert [tool for _, tool in ops.ledger] == ["look", "look", "look", "environment"]


def test_a_tool_that_its_server_does_not_call_read_only_is_not_run_before_approval(ops):
    slack = ops.start(Call("ops_environment"), rules=previewed_by("ops_deploy"))
    slack.wait_for("ops_deploy is not read-only", button="Approve")
    assert ops.ledger == []


def test_a_server_that_dies_in_a_dry_run_refuses_nothing(ops):
    slack = ops.start(Call("ops_environment"), rules=previewed_by("ops_die", safe=True))
    slack.wait_for("ops_die gave no answer", button="Approve")
    assert ops.ledger == [["called", "die"]]
