from datetime import timedelta

import pytest

from bot.config import ConfigError, load
from bot.rules.facts import Facts

TOOLS = """\
from decimal import Decimal
from typing import Literal
from pydantic import SecretStr
from bot import tool

@tool
def refund(order: str, amount: Decimal, paid: Decimal, key: str, via: Literal["card", "bank"]): ...
"""
CONFIG = """\
model: {name: small, base_url: "http://127.0.0.1:9/v1"}
tools: {python: tools.py}
agents:
  support: {tools: [refund, question], users: [ana@example.com, "@staff"]}
groups:
  finance: [U1, dee@example.com]
admins: [dee@example.com]
default_approvers: ["@finance"]
rules:
  - {tool: question, action: deny}
  - tool: refund
    action: ask
"""


@pytest.fixture
def read(tmp_path):
    def read(keys, action="ask", tools=TOOLS):
        (tmp_path / "tools.py").write_text(tools)
        lines = "".join(f"    {line}\n" for line in keys.splitlines())
        (tmp_path / "sayso.yml").write_text(CONFIG.replace("action: ask", f"action: {action}") + lines)
        return load(tmp_path / "sayso.yml").policy

    return read


def test_every_key_reaches_the_terms(read):
    policy = read(
        "agent: sup*\nwhen: args.amount > 50 && args.via == 'card'\nall_of: [@finance, [@legal, cfo@example.com]]\n"
        "channel: C0123\neditable: amount\nsecret: [order]\nremind: 2h\nescalate: {after: 4h, to: @cfo}\n"
        "grant: {for: 1h, uses: 10, same: order}"
    )
    requirement = policy.requirement_for(
        Facts("refund", {"amount": "50.01", "via": "card"}, "support"), read_only=False
    )
    assert (requirement.rule, requirement.all_of) == (2, (("@finance",), ("@legal", "cfo@example.com")))
    assert (requirement.channel, requirement.editable, requirement.remind) == ("C0123", ("amount",), timedelta(hours=2))
    assert (requirement.escalate.to, requirement.grant.uses, requirement.grant.same) == (("@cfo",), 10, ("order",))
    assert (
        policy.requirement_for(Facts("refund", {"amount": "50.00", "via": "card"}, "support"), read_only=False).rule
        is None
    )
    assert policy.requirement_for(Facts("question"), read_only=True).action == "deny"


@pytest.mark.parametrize("written", ["'#ops-eu'", "ops-eu", "#ops-eu", "#Ops-EU  # the team's"])
def test_a_channels_name_is_read_however_it_is_written(read, written):
    rule = read(f"channel: {written}\nwhen: True").rules[1]
    assert (rule.channel, rule.when) == ("#ops-eu", "true")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("agent: suport", "Did you mean 'support'?"),
        ("agent: Sup*", "nearly matches 'support'"),
        ("when: args.amount =< 50", "'when': this cannot be read as CEL"),
        ("when: args.amuont > 50", "'amuont' is not an argument of refund. Did you mean 'amount'?"),
        ("when: has(args.ordr)", "Did you mean 'order'?"),
        ("when: args['ordr'] == 'a'", "Did you mean 'order'?"),
        ("when: args.via == 'cards'", "Did you mean 'card'?"),
        ("when: agent != 'Support'", "Did you mean 'support'?"),
        ("when: args.order == 1042", "text on one side and a number"),
        ("when: args.amount > args.paid", "double(a) > double(b)"),
        ("when: args.amount == args.paid", "double(a) == double(b)"),
        ("when: args.amount", "neither true nor false"),
        ("when: ! has(args.order)", "in quotes"),
        ("quorum: 0", "Write 1 or more"),
        ("quorum: 51", "The most is 50"),
        ("quorum: 2\nall_of: [U1, U2]", "list the group twice"),
        ("approvers: U1\nall_of: [U1, U2]", "list the group twice"),
        ("all_of: []", "is empty"),
        ("all_of:\n- U1\n- []", "would admit nobody"),
        ("all_of:\n- U1\n- [U2, @finanse]", "Did you mean '@finance'?"),
        ("approvers: @everyone", "anyone"),
        ("approvers: dee@example", "names nobody"),
        ("channel: '#a, #b'", "not a channel"),
        ("channel: U012AB3CD", "not a channel"),
        ("channel: # later", "has no value"),
        ("editable:\n- amount\n- ordr", "Did you mean 'order'?"),
        ("secret: order\neditable: [order]", "is secret"),
        ("secret: [kee, key]", "'kee' is not an argument"),
        ("remind: 1d", "expires after 1 day"),
        ("expires: 1h\nescalate: {after: 2h, to: U9}", "expires after 1 hour"),
        ("escalate: {after: 2h, to: [U9, requester]}", "just by waiting"),
        ("escalate:\n  to: U9\n  afer: 2h", "Did you mean 'after'?"),
        ("escalate:\n  after: 2h\n  to: @Finance", "Did you mean '@finance'?"),
        ("grant: {for: 1h}", "'same' is missing"),
        ("grant: 1h", "Use these: for, uses, same."),
        ("grant:\n  for: 1h\n  same: []\n  use: 3", "Did you mean 'uses'?"),
        ("grant:\n  for: 1h\n  same: [ordr]", "Did you mean 'order'?"),
    ],
)
def test_a_mistake_in_the_last_line_is_one_problem_there(read, keys, message):
    with pytest.raises(ConfigError) as caught:
        read(keys)
    [problem] = caught.value.problems
    assert f"sayso.yml:{len((CONFIG + keys).splitlines())}: " in problem
    assert message in problem


def test_an_argument_of_a_secret_type_cannot_be_editable(read):
    with pytest.raises(ConfigError, match=":13: 'key' is secret"):
        read("editable: key", tools=TOOLS.replace("key: str", "key: SecretStr"))


def test_a_key_that_the_action_would_ignore_is_an_error(read):
    assert read("approvers: U7\nsecret: order", "allow").requirement_of_rule(2).approvers == ("U7",)
    for action, keys in (("allow", "editable: amount"), ("deny", "approvers: U7"), ("deny", "expires: 1h")):
        with pytest.raises(ConfigError, match=f":13: .* means nothing with `action: {action}`"):
            read(keys, action)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("budget: {max: 5, over: 1h}", "`id: small-refunds`"),
        ("id: a\nbudget: {max: 5, ovre: 1h}", "Did you mean 'over'?"),
        ("id: a\nbudget: {over: 1h}", "`max: 200`"),
        ("id: a\nbudget: {max: $5, over: 1h}", "must be a number"),
        ("id: a\nbudget: {max: 0, over: 1h}", "above 0"),
        ("id: a\nbudget: {sum: args.amuont, max: 5, over: 1h}", "Did you mean 'amount'?"),
        ("id: a\nbudget: {sum: amount, max: 5, over: 1h}", "args.amount"),
        ("id: a\nbudget: {sum: args.amount > 1, max: 5, over: 1h}", "no number"),
        ("id: a\nbudget: {max: 5, per: [requestor], over: 1h}", "Did you mean 'requester'?"),
        ("users: ['@finanse']", "Did you mean '@finance'?"),
        ("users: requester", "makes no sense"),
        ("when: now.getHours('Europe/Berln') > 9", "Europe/Berlin"),
        ("when: now.hour > 9", "now.getHours"),
        ("when: now > 9", "cannot take"),
    ],
)
def test_a_mistake_in_a_budget_users_or_now_has_its_line_and_a_fix(read, keys, said):
    with pytest.raises(ConfigError) as raised:
        read(keys)
    (problem,) = raised.value.problems
    assert f"sayso.yml:{12 + len(keys.splitlines())}: " in problem
    assert said in problem
