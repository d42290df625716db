"""Looked-up groups and escalation steps in the config."""

import json

import pytest

from bot.config import ConfigError, load
from bot.config.checks.warnings import warnings
from bot.config.reload import load_policy
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.sandbox.demo import serving

TOOLS = """\
from bot import tool

@tool
def deploy(service: str): ...

@tool(read_only=True)
def owners(service: str): ...

@tool
def page(text: str): ...
"""
START = """\
model: {name: small, base_url: "http://127.0.0.1:0/v1"}
tools: {python: tools.py}
agents: {ops: {}}
default_approvers: [UBEN]
"""
GROUP = "groups:\n  owners:\n    tool: owners\n    args: {service: '{args.service}'}\n"
OWNERS = GROUP + "    pick: result\n"
RULE = OWNERS + "rules:\n  - tool: deploy\n    action: ask\n"
STEPS = RULE + "    escalate:\n      - {after: 5m, to: UCHO}\n"
WHOLE = (
    RULE
    + "    approvers: '@owners'\n    quorum: 2\n    grant: {for: 1h, same: []}\n"
    + "    escalate: [{after: 1m, call: {tool: page, args: {text: s3cret-key}}}]\n"
)


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "tools.py").write_text(TOOLS)
        (tmp_path / "sayso.yml").write_text(START + text)
        return tmp_path / "sayso.yml"

    return write


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GROUP + "    pik: result", "Did you mean 'pick'?"),
        (GROUP + "    pick: reslt", "result"),
        (GROUP + "    pick: '[tool]'", "never reads the tool's answer"),
        (GROUP + "    pick: result[args]", "Name each argument"),
        (OWNERS + "    every: often", "is not a duration"),
        ("groups:\n  a: {tool: owners, args: {service: x}}", "'pick' is missing. Say where"),
        ("groups:\n  a: {tool: ownrs, pick: result}", "Did you mean 'owners'?"),
        ("groups:\n  a: {tool: owners, pick: result}", "needs the argument 'service'"),
        ("groups:\n  a: {tool: owners, args: {service: '{now}'}, pick: result}", "now"),
        ("groups:\n  a: {tool: page, args: {text: x}, pick: result}", "is not read-only"),
        ("groups:\n  a: [UBEN, ben]", "is not a Slack user id"),
        (OWNERS + "admins: ['@owners']", "cannot stand in admins"),
        (RULE + "    users: '@owners'", "cannot stand in users"),
        (RULE + "    approvers: '@owner'", "Did you mean '@owners'?"),
        (RULE.replace("tool: deploy", "tool: page") + "    approvers: '@owners'", "'service' is not an argument"),
        (RULE + "    escalate: []", "Write from 1 to 10"),
        (RULE + "    escalate: [{after: 2h, to: UCHO}, {after: 1h, to: UDEE}]", "from the first to the last"),
        (RULE + "    escalate: [{after: 2h, to: UCHO}, {after: 2d, to: UDEE}]", "step 2 would never happen"),
        (RULE + "    escalate: [{after: 2h, to: requester}]", "just by waiting"),
        (RULE + "    escalate: {after: 2h, call: {tool: deploy, args: {service: x}}}", "which awaits approval"),
        (STEPS + "      - {after: 9m}", "'to' is missing"),
        (STEPS + "      - {after: 9m, to: '@ownrs'}", "Did you mean '@owners'?"),
        (STEPS + "      - {after: 9m, cal: {tool: page}}", "Did you mean 'call'?"),
        (STEPS + "      - {after: 9m, to: UDEE, call: {tool: page}}", "not both"),
        (STEPS + "      - {after: 9m, call: page}", "Use these: tool, args"),
        (STEPS + "      - {after: 9m, call: {tool: pag}}", "Did you mean 'page'?"),
        (STEPS + "      - {after: 9m, call: {tool: page, args: {text: '{args.servce}'}}}", "Did you mean 'service'?"),
    ],
)
def test_a_mistake_in_the_last_line_is_one_problem_there(write, text, message):
    with pytest.raises(ConfigError) as caught:
        load(write(text))
    [problem] = caught.value.problems
    assert f"sayso.yml:{len((START + text).splitlines())}: " in problem
    assert message in problem


def test_what_is_stored_has_no_helper_arguments_and_still_scopes_a_grant(write):
    config = load(write(WHOLE))
    stored = config.policy.stored()
    requirement = Policy.read(stored).requirement_of_rule(1)
    assert requirement == config.policy.requirement_of_rule(1)
    assert requirement.grant.same == ("service",)
    assert "s3cret" not in json.dumps([stored, requirement.stored()])
    assert "{args.service}" not in json.dumps([stored, requirement.stored()])
    assert list(warnings(config)) == []
    assert load(write(WHOLE.replace("pick: result", "pick: result\n    every: 1m"))).policy.hash != config.policy.hash


def test_a_reload_brings_a_new_look_up_with_its_helper_call(write):
    running = load(write(""))
    policy = load_policy(write(WHOLE), running)
    assert policy.lookup_calls[policy.lookups["owners"].version].args == {"service": "{args.service}"}
    with pytest.raises(ConfigError, match="Did you mean 'owners'"):
        load_policy(write(WHOLE.replace("tool: owners", "tool: ownrs")), running)


def test_a_card_that_release_one_had_escalated_stays_so():
    terms = {"action": "ask", "approvers": ["UBEN"], "escalate": {"after": "PT1H", "to": ["UDEE"]}, "escalated": True}
    requirement = Requirement.model_validate(terms)
    assert (requirement.escalated_to, requirement.steps_to_come) == (("UDEE",), {})


def test_the_demo_serves_such_a_config(write):
    with serving(write(WHOLE), 0) as demo:
        assert demo.url.startswith("http://127.0.0.1:")
