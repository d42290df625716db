"""What `explain` and `check` say of rules."""

from textwrap import dedent

import pytest

TOOLS = """\
from pydantic import SecretStr
from bot import tool

@tool
def refund(amount: float, currency: str = "EUR", pin: str = "", key: str = ""): ...

@tool
def scale(replicas: int | None = None): ...
"""
CONFIG = """\
model: {name: small, base_url: "http://127.0.0.1:9/v1"}
tools: {python: tools.py}
agents: {support: {tools: refund}, ops: {}}
groups: {finance: [U1, U2]}
default_approvers: ["@finance"]
rules:
"""
RULES = """\
- {tool: scale, action: allow}
- {tool: refund, agent: ops, when: channel == "C1", action: deny}
- {tool: refund, when: args.amount <= 50 && args.currency == "EUR", action: allow, secret: pin}
- tool: refund
  when: 1000 / args.amount >= 1
  action: ask
  quorum: 2
  channel: #approvals
  editable: amount
  remind: 2h
  escalate: {after: 4h, to: U9}
  grant: {for: 1h, uses: 10, same: currency}
"""


@pytest.fixture
def write(tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)
    return lambda rules: (tmp_path / "sayso.yml").write_text(CONFIG + rules)


def test_explain_says_which_rule_decides_and_all_that_follows(cli, write, tmp_path):
    write(RULES)
    (tmp_path / "tools.py").write_text(TOOLS.replace("key: str", "key: SecretStr"))
    assert cli("explain", "refund", '{"amount": "900", "pin": "hush", "key": "hush"}').out == dedent("""\
        support calls refund {"amount": 900.0, "currency": "EUR", "pin": "•••••• (secret)", "key": "•••••• (secret)"}
        Rule 1 does not match: it is for the tool scale.
        Rule 2 does not match: it is for the agent ops.
        Rule 3 does not match: `args.amount <= 50 && args.currency == "EUR"` is false.
        Rule 4 matches: `1000 / args.amount >= 1` is true.
        The call waits for 2 of @finance.
          @finance is U1, U2.
          The requester cannot approve.
          The card goes to #approvals.
          An approver can edit amount.
          Approve for 1 hour also covers up to 10 later calls by this requester with the same currency; \
amount, pin, key may vary.
          Approvers are reminded after 2 hours.
          After 4 hours, U9 can approve as well.
          The card expires after 1 day.
        """)


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["refund", '{"amount": 50}'], 0, "is true.\nThe call runs unasked."),
        (["refund", '{"amount": 5000}'], 0, "waits for @finance (default_approvers)"),
        (["refund", '{"amount": 0, "currency": "USD"}'], 0, "out of range.\nThe call is refused."),
        (["refund", '{"amount": 1}', "--agent", "ops", "--channel", "C1"], 0, "is true.\nThe call is refused."),
        (["refund", '{"amount": 1}', "--agent", "ops"], 0, "Without --channel, channel is empty."),
        (["refund", '{"amount": 900}', "--requester", "U1"], 0, "too few people, so it would be escalated at once"),
        (["refund"], 1, "amount: Field required"),
        (["refund", "{amount: 1}"], 1, "single quotes"),
        (["refnud"], 1, "Did you mean 'refund'?"),
        (["scale", "--agent", "support"], 1, "support has no tool 'scale'"),
        (["scale", "--channel", "#ops"], 1, "channel's id"),
    ],
)
def test_explain_follows_its_options(cli, write, arguments, code, said):
    write(RULES)
    result = cli("explain", *arguments)
    assert result.code == code
    assert said in (result.err if code else result.out)


def test_check_lists_every_outcome_and_has_no_warning_for_sound_rules(cli, write):
    write(RULES)
    result = cli("check")
    assert result.err == ""
    assert result.out.splitlines()[:6] == [
        "support (small)",
        '  refund  runs unasked when args.amount <= 50 && args.currency == "EUR" (rule 3)',
        "          otherwise waits for 2 of @finance when 1000 / args.amount >= 1 (rule 4)",
        "          otherwise waits for @finance",
        "ops (small)",
        '  refund  is denied when channel == "C1" (rule 2)',
    ]


@pytest.mark.parametrize(
    ("rules", "warnings"),
    [
        (["tool: 'ref*', action: allow", "tool: refund, action: deny"], ["Rule 2 can never match: rule 1"]),
        (["tool: refund, agent: ops, action: allow", "tool: refund, action: deny"], []),
        (
            ["tool: refund, when: args.amount > 50, action: ask", "tool: refund, when: args.amount > 99, action: deny"],
            ["Rule 2 can never match: rule 1"],
        ),
        (
            ["tool: refund, when: args.amount > 9, action: deny", "tool: refund, when: args.amount >= 9, action: ask"],
            [],
        ),
        (["tool: refund, when: args.amount > 9 && args.amount < 5, action: deny"], ["never true"]),
        (["tool: scale, agent: support, action: deny"], ["none of its agents"]),
        (["tool: [scale, 'drop_*'], action: deny"], ["'drop_*', which matches no tool"]),
        (["tool: refnud, agent: [support, ci], action: deny"], ["'ci', which matches no agent", "'refnud', which"]),
        (["tool: deploy, agent: ci, action: deny"], ["'ci', which matches no agent"]),
        (["tool: '*', when: args.amount > 9, action: ask"], ["calls of question", "calls of scale"]),
        (["tool: scale, when: args.replicas > 9, action: ask"], ["Rule null out first"]),
        (["tool: scale, when: args.replicas != null && args.replicas > 9, action: ask"], []),
        (["tool: scale, action: ask, approvers: [requester, U1]"], ["A requester can approve scale of ops alone"]),
        (["tool: scale, action: ask, self_approve: true"], ["A requester who is @finance can approve scale"]),
        (["tool: scale, action: ask, all_of: [requester, @finance]"], []),
        (["tool: scale, action: ask, quorum: 3"], ["not that many people"]),
        (["tool: scale, action: ask, approvers: a@example.com, quorum: 2"], ["not that many", "who a@example.com is"]),
        (["tool: scale, action: ask, approvers: @sre, quorum: 9"], ["Only Slack knows who @sre is"]),
        (["tool: scale, action: allow, quorum: 2"], ["write `action: ask`"]),
    ],
)
def test_check_warns_of_doubtful_rules_and_still_passes(cli, write, rules, warnings):
    write("".join(f"- {{{rule}}}\n" for rule in rules))
    result = cli("check")
    assert (result.code, len(result.err.splitlines())) == (0, len(warnings)), result.err
    assert [warning for warning in warnings if warning not in result.err] == []


def test_explain_takes_a_key_that_a_rule_names(cli, write):
    write("- {agent: ci, tool: [deploy, request], action: allow}\n")
    assert "runs unasked" in cli("explain", "deploy", '{"app": "shop"}', "--agent", "ci").out
    assert "waits for @finance" in cli("explain", "request", '{"kind": "approval"}', "--agent", "ci").out
    assert "There is no agent 'cd'" in cli("explain", "deploy", "--agent", "cd").err
