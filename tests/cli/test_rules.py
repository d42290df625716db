"""`sayso rules test`, `replay` and `report`, and what `explain` shares with them. No variable is ever set."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from textwrap import dedent

import pytest

from bot import tool
from bot.testing import Call, Sandbox, ScriptedModel
from storage.db.database import Database
from tests.support.sayso import config

TOOLS = """\
from bot import tool

@tool
def refund(amount: float, pin: str = ""): ...

@tool(read_only=True)
def look(): ...
"""
CONFIG = """\
model: {name: big, api_key: "${MODEL_KEY}"}
concurrency: ${SLOTS}
tools:
  python: tools.py
  http:
    status: {url: "${STATUS_URL}/now", headers: {Authorization: "Bearer ${TOKEN}"}, read_only: true}
agents: {support: {users: ["${BOSS}"]}}
groups: {finance: [UBEN, UCHO]}
default_approvers: ["@finance"]
rules:
"""
RULES = """\
- {id: night, tool: refund, when: 'now.getHours("Europe/Berlin") >= 22', action: deny}
- {id: leads, tool: refund, users: ["@leads"], action: allow}
- {id: small, tool: refund, action: allow, budget: {sum: args.amount, max: 200, per: requester, over: 24h}}
- {id: large, tool: refund, action: ask, quorum: 2}
"""
CASES = """\
- {tool: refund, args: {amount: 199}, requester: UANA, at: 2030-07-01 09:00, expect: {action: allow, rule: small}}
- {tool: refund, args: {amount: 2}, requester: UANA, expect: {action: ask, approvers: [UCHO, UBEN], quorum: 2}}
- {tool: refund, args: {amount: 199}, requester: UDEE, expect: {action: allow, rule: 3}}
- {tool: refund, args: {amount: 900}, requester: [UANA, "@leads"], expect: {action: allow, rule: leads}}
- {tool: refund, args: {amount: 2}, requester: UANA, at: +23h, expect: {action: ask, approvers: "@finance"}}
- {tool: refund, args: {amount: 199, pin: "${X}"}, requester: UANA, at: +1h, expect: {action: allow}}
- {tool: refund, args: {amount: 1}, at: "2030-07-02T20:00Z", expect: {action: deny, rule: night}}
- {tool: status, expect: {action: allow, rule: none}}
"""


@pytest.fixture
def write(tmp_path):
    def write(rules=RULES, cases=CASES, config=CONFIG):
        for name, text in (("tools.py", TOOLS), ("sayso.yml", config + rules), ("cases.yml", cases)):
            (tmp_path / name).write_text(text)

    write()
    return write


def test_cases_run_in_order_so_that_budgets_fill_and_age(cli, write):
    result = cli("rules", "test", "cases.yml")
    assert (result.code, result.err) == (0, ""), result.out
    assert 'ok    cases.yml:2  refund {"amount": 2.0, "pin": ""}: ask 2 of @finance (rule large)' in result.out
    assert "UANA is taken not to be @leads" in result.out
    assert result.out.endswith("8 cases: 8 passed, 0 failed.\n")


def test_each_miss_is_named_and_exits_1(cli, write):
    expect = "{action: ask, rule: larg, approvers: UDEE, quorum: 3}"
    write(cases=f"cases:\n- {{tool: refund, args: {{amount: 900}}, at: 2030-01-01, expect: {expect}}}\n")
    result = cli("rules", "test", "cases.yml", "--json")
    [case] = json.loads(result.out)["cases"]
    assert (result.code, case["line"], case["got"]["rule_id"]) == (1, 2, "large")
    assert case["misses"] == [
        "Expected rule larg. No rule has that id. Did you mean 'large'?",
        "Expected the approvers UDEE.",
        "Expected a quorum of 3.",
    ]


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("tool: look, expct: {action: ask}", "Unknown key 'expct'. Did you mean 'expect'?"),
        ("tool: look, expect: {action: alow}", "Did you mean 'allow'?"),
        ("tool: look, expect: {action: allow, quorum: 2}", "Nobody approves"),
        ("tool: refnud, expect: {action: ask}", "Did you mean 'refund'?"),
        ("tool: refund, args: {amount: much}, expect: {action: ask}", "amount"),
        ("tool: look, requester: Ana, expect: {action: ask}", "user id"),
        ("tool: look, at: 01/02/2030, expect: {action: ask}", "is not a time"),
        ("tool: refund, args: {amount: 1}, at: 2030-06-01, expect: {action: ask}", "order of time"),
    ],
)
def test_a_mistake_in_a_case_has_its_line_and_a_fix(cli, write, case, said):
    write(cases=f"{CASES}- {{{case}}}\n")
    result = cli("rules", "test", "cases.yml")
    assert (result.code, result.out, len(result.err.splitlines())) == (1, "", 1), result.err
    assert result.err.startswith("cases.yml:9: ")
    assert said in result.err


def test_looked_up_groups_and_commands_need_no_credentials_and_stay_apart(cli, write):
    groups = "".join(f", {name}: {{tool: status, pick: result.{name}}}" for name in ("oncall", "owners"))
    case = "- {tool: restart, expect: {action: ask, approvers: '@%s'}}\n"
    restart = "  commands: {restart: {run: [kubectl, '--context=${CLUSTER}'], env: {TOKEN: '${TOKEN}'}}}\n"
    write(
        "- {tool: restart, action: ask, approvers: '@oncall'}\n",
        case % "oncall" + case % "owners",
        CONFIG.replace("UCHO]", f"UCHO]{groups}").replace("  http:", f"{restart}  http:"),
    )
    result = cli("rules", "test", "cases.yml", "--json")
    assert result.err == ""
    assert [(case["passed"], case["notes"]) for case in json.loads(result.out)["cases"]] == [(True, []), (False, [])]


def test_a_variable_that_a_rule_needs_must_be_set(cli, write):
    write("- {tool: refund, when: 'args.amount < ${LIMIT}', action: allow}\n")
    result = cli("rules", "test", "cases.yml")
    assert (result.code, "sayso.yml:11: LIMIT is not set" in result.err) == (1, True)


@pytest.mark.parametrize("server", ["command: [no-such-program]", "command: [no-such-program, '${TOKEN}']"])
def test_a_tool_that_cannot_be_loaded_is_judged_only_where_it_could_make_no_difference(cli, write, server):
    write(
        "- {tool: db_drop, when: args.table == 'tmp', action: allow}\n",
        dedent("""\
            - {tool: db_drop, args: {table: tmp}, expect: {action: allow}}
            - {tool: db_drop, expect: {action: deny}}
            - {tool: db_list, expect: {action: ask}}
            """),
        CONFIG.replace("  http:", f"  mcp: {{db: {{{server}, trust_hints: true}}}}\n  http:"),
    )
    result = cli("rules", "test", "cases.yml", "--json")
    judged, no_default, no_rule = json.loads(result.out)["cases"]
    assert (result.code, judged["passed"], "without some tools" in result.err) == (1, True, True)
    assert "without validation" in judged["notes"][0]
    assert "may have a default" in no_default["misses"][0]
    assert "read-only is not known" in no_rule["misses"][0]


def test_explain_says_how_the_clock_the_requester_and_a_budget_count(cli, write):
    call = ("explain", "refund", '{"amount": 150}', "--requester", "UANA", "--at")
    assert cli(*call, "2030-01-01 20:30").out == dedent("""\
        support calls refund {"amount": 150.0, "pin": ""}
        Rule night does not match: `now.getHours("Europe/Berlin") >= 22` is false. `now` is Tuesday 2030-01-01 20:30 UTC.
        Rule leads does not match: it is for runs that @leads started.
        Rule small matches: it takes 150 from a budget of 200 of args.amount per requester in 1 day.
        The call runs unasked.
        That takes the budget to be unused. Once the call no longer fits: ask 2 of @finance (rule large).
        Slack is not asked, so UANA is taken not to be @leads. Otherwise give the requester as UANA,@leads.
        """)  # noqa: E501
    in_summer = json.loads(cli(*call, "2030-07-01 20:30", "--json").out)
    assert (in_summer["action"], in_summer["rule"], in_summer["rule_id"]) == ("deny", 1, "night")
    too_much = json.loads(cli("explain", "refund", '{"amount": 201}', "--at", "2030-01-01", "--json").out)
    assert [rule["result"] for rule in too_much["rules"]] == ["when", "users", "budget", "match"]


@tool
def refund(amount: float, pin: str = ""):
    return "refunded"


def test_replay_finds_no_change_under_the_same_rules_and_each_under_others(cli, write, tmp_path):
    then = [
        {"id": "small", "tool": "refund", "when": "args.amount <= 200", "action": "allow", "secret": ["pin"]},
        {"tool": "refund", "action": "ask"},
    ]
    calls = [*(Call("refund", amount=amount, pin="1234") for amount in (199, 198, 197, 900)), Call("nothing")]
    settings = config(*calls, "Finished.", tools=[refund], rules=then)
    with Sandbox(settings, database=f"sqlite:///{tmp_path}/sayso.db") as slack:
        slack.command("/agent go")
        slack.click(slack.wait_for(button="Decline"), "Decline", user="UBEN")
        slack.wait_for("Finished.")

    def replay(*rules, options=("--json",)):
        write("".join(f"- {{tool: refund, {rule}}}\n" for rule in rules))
        result = cli("rules", "replay", *options)
        assert (result.code, result.err) == (0, "")
        return json.loads(result.out) if options else result.out

    def counts(*rules):
        return tuple(map(replay(*rules).get, ("unchanged", "changed", "not_judged", "cards_before", "cards_after")))

    small, rest = "when: args.amount <= 200, action: allow", "action: ask, approvers: UBEN"
    assert counts(small, rest) == (4, 0, 0, 1, 1)
    assert counts(small, "action: ask") == (3, 1, 0, 1, 1)
    assert "  `self_approve` would be on.\n" in replay(small, f"{rest}, self_approve: true", options=())
    budget = "id: small, action: allow, budget: {sum: args.amount, max: 400, over: 1h}"
    assert counts(budget, rest) == (3, 1, 0, 1, 2)
    assert "People declined 1 of these, which would now run unasked." in replay("action: allow", options=())
    [masked] = replay(small, "when: args.pin == '1', action: deny")["unjudged"]
    assert (masked["calls"], masked["why"]) == (1, "rule 2 reads pin, which is masked")
    [member] = replay("users: '@leads', when: args.amount > 198, action: allow", small, rest)["unjudged"]
    assert (member["calls"], "is for @leads" in member["why"]) == (2, True)


def test_the_releases_log_replays_unchanged_under_its_own_config(cli, tmp_path):
    released = Path(__file__).parents[1] / "released"
    shutil.copytree(released / "shop", tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "sayso.db")) as connection:
        connection.executescript((released / "releases/0.1.0/sqlite/database.sql").read_text())
    result = json.loads(cli("rules", "replay", "--since", "2020-01-01", "--json").out)
    assert (result["changes"], result["unjudged"]) == ([], [])
    assert result["calls"] > result["cards_after"] == result["cards_before"] > 10


def test_the_report_points_out_a_rule_that_people_always_approve(cli, tmp_path, sqlite_template):
    cards = [("easy", 10 + n, "answered", 2 if n < 4 else 60) for n in range(10)]
    cards += [("easy", 999, "expired", 3600), ("hard", 5, "answered", 600), ("hard", 6, "declined", 1200)]
    start = datetime.now(UTC) - timedelta(days=2)
    path = shutil.copy(sqlite_template, tmp_path / "sayso.db")
    with closing(Database(f"sqlite:///{path}")) as database, database.transaction() as tx:
        for number, (rule, amount, end, seconds) in enumerate(cards):
            ids = {"run": "r", "call": f"c{number}", "rule": 1, "rule_id": rule}
            tx.clock = lambda: start
            tx.audit("T1", "call.waiting", **ids, tool="refund", args={"amount": amount, "id": "7"}, action="ask")
            tx.audit("T1", "request.open", **ids, request=f"q{number}", kind="approval")
            tx.clock = lambda seconds=seconds: start + timedelta(seconds=seconds)
            tx.audit("T1", f"request.{end}", run="r", request=f"q{number}")
    assert cli("rules", "report").out == dedent("""\
        RULE  TOOL    CALLS  CARDS  APPROVED  TIME TO ANSWER  WITHIN 3 S  EXPIRED
        easy  refund  11     11     90%       60 s            40%         1
        hard  refund  2      2      50%       15 min          0%          0

        People approved all 10 cards that they answered for refund (rule easy).
          amount was between 10 and 19.
          An `allow` rule with a `when` or a `budget` might spare them. Try it with `sayso rules replay`.
        """)
    assert json.loads(cli("rules", "report", "--since", "1d", "--json").out) == {"rules": []}


def test_replay_shows_a_group_that_is_looked_up_in_another_way(cli, tmp_path):
    (tmp_path / "tools.py").write_text(
        "from bot import tool\n\n@tool\ndef deploy(): ...\n\n"
        "@tool(read_only=True)\ndef rota(team: str): return ['UBEN']\n"
    )
    file = tmp_path / "sayso.yml"
    file.write_text(
        "model: {name: small, base_url: 'http://127.0.0.1:0/v1'}\ntools: {python: tools.py}\nagents: {ops: {}}\n"
        "groups: {oncall: {tool: rota, args: {team: sre}, pick: result}}\ndefault_approvers: ['@oncall']\n"
    )
    with Sandbox(file, model=ScriptedModel([Call("deploy")]), database=f"sqlite:///{tmp_path}/sayso.db") as slack:
        slack.command("/agent go")
        slack.wait_for(button="Approve")
    assert "1 unchanged" in cli("rules", "replay").out
    file.write_text(file.read_text().replace("sre", "interns"))
    assert "@oncall would not be looked up as it was." in cli("rules", "replay").out
