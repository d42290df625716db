import pytest

from bot.cli.rules.explain import explanation
from bot.cli.summary import summary
from bot.config import ConfigError, load
from bot.config.rules_only import load_rules
from bot.rules.policy import Policy
from bot.rules.rules import Rule

TOOLS = """\
from bot import tool

@tool
def purge(table: str, dry_run: bool = False): ...

@tool(read_only=True)
def count(table: str, limit: int = 0): ...

@tool(read_only=True)
def size(database: str): ...
"""
CONFIG = """\
model: {name: small, base_url: "http://127.0.0.1:9/v1"}
tools: {python: tools.py}
agents: {support: {tools: [purge]}}
default_approvers: [UBEN]
rules:
  - tool: purge
    action: ask
"""


@pytest.fixture
def read(tmp_path):
    def read(*keys, action="ask"):
        (tmp_path / "tools.py").write_text(TOOLS)
        (tmp_path / "sayso.yml").write_text(CONFIG.replace("ask", action) + "".join(f"    {key}\n" for key in keys))
        return load(tmp_path / "sayso.yml")

    return read


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("preview: {tool: cuont}", "Did you mean 'count'?"),
        ("preview: count", "Use these: tool, args, safe, on_error"),
        ("preview: {tool: count, on_eror: refuse}", "Did you mean 'on_error'?"),
        ("preview: {tool: count, on_error: refuze}", "Did you mean 'refuse'?"),
        ("preview: {tool: purge, args: {dry_run: true}}", "add `safe: true`"),
        ("preview: {tool: purge, safe: true}", "the very call that awaits approval"),
        ("preview: {tool: purge, safe: true, args: {dryrun: true}}", "Did you mean 'dry_run'?"),
        ("preview: {tool: count, args: {table: '{args.tabel}'}}", "Did you mean 'table'?"),
        ("preview: {tool: count, args: {table: '{arg.table}'}}", "Did you mean 'args'?"),
        ("preview: {tool: size}", "size needs the argument 'database', which purge does not have"),
        ("recheck: false", "Add `preview`"),
        ("recheck: aftr.rows < 3", "Did you mean 'after'?"),
        ("recheck: 3", "true, false, or a condition"),
    ],
)
def test_a_mistake_has_its_line_and_a_suggestion(read, key, said):
    with pytest.raises(ConfigError) as raised:
        read(key)
    [problem] = raised.value.problems
    assert "sayso.yml:8: " in problem
    assert said in problem


def test_a_call_without_a_card_has_no_preview(read):
    with pytest.raises(ConfigError, match="means nothing with `action: allow`"):
        read("preview: {tool: count}", action="allow")


def test_check_and_explain_tell_of_the_dry_run(read, tmp_path):
    config = read("preview: {tool: size, args: {database: {args.table}}, on_error: refuse}", "recheck: after <= before")
    assert "previewed by size (rule 1)" in "".join(summary(config))
    asked = {"agent": None, "requester": "", "channel": "", "at": None}
    explained = explanation(load_rules(tmp_path / "sayso.yml", connect=False), "purge", '{"table": "a"}', **asked)
    assert explained["explanation"][-2:] == [
        "  size runs first, and the card shows its output. An error from it refuses the call, and nobody is asked.",
        "  If the preview changes, an approval still holds when after <= before.",
    ]


def test_neither_key_ends_a_grant_and_the_arguments_are_not_stored():
    def requirement(**keys):
        rule = Rule.model_validate({"tool": "purge", "action": "ask", "grant": {"for": "1h", "same": []}, **keys})
        return Policy((rule,)).requirement_of_rule(1)

    previewed = requirement(preview={"tool": "count", "args": {"key": "hunter22"}}, recheck=False)
    assert previewed.fingerprint == requirement().fingerprint
    assert "hunter22" not in str(previewed.stored())
