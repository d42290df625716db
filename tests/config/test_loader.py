import os
import re
from datetime import timedelta
from pathlib import Path

import pytest

from bot.config import ConfigError, load, write_starter
from bot.models import Model
from bot.rules.facts import Facts
from bot.tools import Context

TOOLS = """\
from bot import tool

@tool
def refund(amount: float): ...

@tool
def drop_table(name: str): ...
"""
CONFIG = """\
model:
  name: small
  base_url: http://127.0.0.1:9/v1
tools:
  python: [tools.py]
agents:
  support:
    prompt: Café orders
groups:
  finance: [U1, U2]
default_approvers: ["@finance"]
rules:
  - {tool: "drop_*", action: deny}
  - tool: refund
    action: ask
    approvers: [U3]
    expires: 4h
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(old="", new="", *, files=(), model=None):
        assert old in CONFIG
        for name, text in {"sayso.yml": CONFIG.replace(old, new, 1), "tools.py": TOOLS, **dict(files)}.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(Path("sayso.yml"), model=model)

    return read


@pytest.fixture
def problems(read, tmp_path):
    def problems(*args, **kwargs):
        with pytest.raises(ConfigError) as caught:
            read(*args, **kwargs)
        return str(caught.value).replace(f"{tmp_path.resolve()}/", "").splitlines()

    return problems


def test_a_config_becomes_agents_and_a_policy(read, tmp_path):
    second = "  ops: {tools: 'drop_*', users: '@finance', max_turns: 3, token_budget: 900, model: {name: big}}\n"
    config = read("groups:", f"{second}admins: U9\ngroups:")
    support, ops = config.agents
    assert (support.name, support.prompt, support.model.name) == ("support", "Café orders", "small")
    assert [tool.name for tool in support.tools] == ["refund", "drop_table"]
    assert [tool.name for tool in ops.tools] == ["drop_table"]
    assert (ops.users, ops.max_turns, ops.token_budget, ops.model.name) == (("@finance",), 3, 900, "big")
    requirement = config.policy.requirement_for(Facts("refund"), read_only=False)
    assert (requirement.approvers, requirement.expires) == (("U3",), timedelta(hours=4))
    assert config.policy.requirement_for(Facts("drop_table"), read_only=False).action == "deny"
    assert (config.policy.groups, config.policy.admins) == ({"finance": ("U1", "U2")}, ("U9",))
    assert config.directory == tmp_path.resolve()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_are_read_however_an_editor_saved_them(read, encoding, newline):
    files = {"sayso.yml": CONFIG.replace("orders", "${WHAT}"), ".env": "WHAT=crêpes\n"}
    config = read(files={name: text.replace("\n", newline).encode(encoding) for name, text in files.items()})
    assert config.agents[0].prompt == "Café crêpes"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('["@finance"]', "[@finance]"),
        ('["@finance"]', "@finance"),
        ('["@finance"]', "\n  - @finance  # the team"),
        ("[tools.py]", "tools.py"),
        ("[tools.py]", "[tools, .\\tools.py]"),
        ("[U3]", "U3"),
        ("4h", "240 Min"),
        ("deny", "Deny"),
        ("  name: small", "  style: OpenAI\n  name: small"),
        ("model:", "---\nmodel:"),
        ("4h\n", "4h\n---\n"),
        ("rules:", "admins: []\nrules:"),
        ("    action: ask", "    <<: {action: ask, expires: 1h}"),
    ],
)
def test_other_spellings_mean_the_same(read, old, new):
    config = read(old, new)
    assert len(config.agents[0].tools) == 2
    assert config.policy == read().policy


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("    approvers", "    aprovers", 16, "Unknown key 'aprovers'. Did you mean 'approvers'?"),
        ("    action", "    Action", 15, "Did you mean 'action'?"),
        ("rules", "rule", 12, "Did you mean 'rules'?"),
        ("base_url", "baseurl", 3, "Did you mean 'base_url'?"),
        ("expires: 4h", "votes: 2", 17, "Unknown key 'votes'. Use one of: tool, agent,"),
        ("expires: 4h", "action: allow", 17, "'action' is already set on line 15"),
        ("deny", "denny", 13, "Did you mean 'deny'?"),
        ("tool: refund", "tool: refnud", 14, "'refnud' is not a tool. Did you mean 'refund'?"),
        ("tool: refund", "tool: []", 14, "'tool' is empty"),
        ('"drop_*"', '"Drop_*"', 13, "nearly matches 'drop_table'"),
        ('"drop_*"', '"dorp_*"', 13, "nearly matches 'drop_table'"),
        ('"drop_*"', '"drp_*"', 13, "nearly matches 'drop_table'"),
        ('"drop_*"', '"*_tablle"', 13, "nearly matches 'drop_table'"),
        ("action: deny", "agent: 'supprot*', action: deny", 13, "nearly matches 'support'"),
        ("Café orders", "|\n      Be brief.\n      users: [U1]", 10, "makes 'users' part of the text of 'prompt'"),
        ("Café orders", ">\n      Be brief.\n        users:\n        - U1", 10, "makes 'users' part of the text"),
        ("Café orders", "|\n      Be brief.\n      tools: [refund]", 10, "makes 'tools' part of the text"),
        ("Café orders", "|\n      Be brief.\n      token_budget: 900", 10, "makes 'token_budget' part of the text"),
        ('"drop_*"', "“drop_*”", 13, "can match no tool's name"),
        ('"drop_*"', '"refund, drop_*"', 13, "can match no tool's name"),
        ('"drop_*"', "*", 13, "Put quotes around a glob"),
        ("tool: refund", "tool: *_table", 14, "Put quotes around a glob"),
        ("[U3]", "", 16, "'approvers' has no value"),
        ("[U3]", "#finance", 16, "'approvers' has no value"),
        ("[U3]", "[]", 16, "would admit nobody"),
        ("[U3]", "U3, U4", 16, "Write a list in brackets"),
        ("[U3]", "[U3", 16, "not closed"),
        ("[U3]", "[finance]", 16, "Did you mean '@finance'?"),
        ("[U3]", "\n      - U3\n      - '@finanse'", 18, "'@finanse' is not a group. Did you mean '@finance'?"),
        ("[U3]", "[requestor]", 16, "Did you mean 'requester'?"),
        ("[U3]", "[${WHO}]", 16, "a variable needs quotes"),
        ("[U1, U2]", "[]", 10, "group is empty"),
        ("[U1, U2]", "[dee]", 10, "Copy member ID"),
        ("name: small", "name:\u00a0small", 2, "no-break space"),
        ("model:", "```yaml\nmodel:", 1, "Markdown fence"),
        ("4h", "4", 17, "not a duration"),
        ("    action", "\taction", 15, "tab"),
        ("4h\n", "4h\n---\nrules: []\n", 19, "second YAML document"),
        ('default_approvers: ["@finance"]\n', "", 1, "'default_approvers' is missing"),
        ("rules:", "admins: [anyone]\nrules:", 12, "makes no sense in admins"),
        ("prompt: Café orders", "users: [Requester]", 8, "makes no sense in users"),
        ("prompt: Café orders", "tools: [refunds]", 8, "Did you mean 'refund'?"),
        ("prompt: Café orders", "max_turns: 0", 8, "Write 1 or more"),
        ("prompt: Café orders", "max_turns: true", 8, "whole number"),
        ("Café orders", "Rule: be brief", 8, "quote any value"),
        ("Café orders", '"Café', 8, "quote that opens here"),
        ("Café orders", "!!python/name:os.getcwd", 8, "YAML tag"),
        ("Café orders", "|\n      One\n      ${NOPE}", 10, "NOPE is not set"),
        ("Café orders", "${NOPE:-x}", 8, "write $${"),
        ("Café orders", "&loop [*loop]", 8, "nested too deeply"),
        ("small", "$MODEL", 2, "without braces"),
        ("support", "Help", 7, "built-in command"),
        ("support", "customer care", 7, "not one word"),
        ("groups:", "  Support: {}\ngroups:", 9, "differ only in case"),
        ("tools.py", "tool.py", 5, "Did you mean 'tools.py'?"),
        ("tools.py", "no_such.module", 5, "not a module"),
        ("tools.py", "json", 5, "has no tools"),
    ],
)
def test_a_mistake_is_one_problem_with_its_line_and_a_fix(problems, old, new, line, message):
    [problem] = problems(old, new)
    assert problem.startswith(f"sayso.yml:{line}: ")
    assert message in problem


@pytest.mark.parametrize("glob", ["[d]orp_*", "crop_*", "delete_*", "rf*"])
def test_a_glob_may_wait_for_tools_that_do_not_exist_yet(read, glob):
    assert read("drop_*", glob).policy.rules[0].tool == (glob,)


def test_a_prompt_may_speak_of_users_and_tools(read):
    lines = ["Users: [everyone]", "users: be kind to them", "tools:", "- refund"]
    agent = read("Café orders", "|" + "".join(f"\n      {line}" for line in lines) + "\n    users: [U1]").agents[0]
    assert (agent.prompt.splitlines(), agent.users) == (lines, ("U1",))


def test_every_problem_is_listed_at_once(problems):
    text = (
        CONFIG.replace("small", "${NOPE}").replace("refund", "refnud").replace("ask", "asks").replace("U3", "'@financ'")
    )
    assert [problem.split(":")[1] for problem in problems(files={"sayso.yml": text})] == ["2", "14", "15", "16"]


def test_a_file_that_cannot_be_read_says_why(problems, tmp_path):
    with pytest.raises(ConfigError, match="sayso init"):
        load(tmp_path / "sayso.yml")
    with pytest.raises(ConfigError, match="Is a directory"):
        load(tmp_path)
    assert "sayso init" in problems(files={"sayso.yml": "# nothing\n"})[0]
    assert "must hold keys" in problems(files={"sayso.yml": "- a\n"})[0]
    assert "larger than 1 MiB" in problems(files={"sayso.yml": "#" * 2**21})[0]
    assert problems(files={"sayso.yml": CONFIG.encode("cp1252")})[0].startswith("sayso.yml:8: This line is not valid")


def test_aliases_cannot_expand_without_bound(problems):
    text = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    assert "expand too far" in problems(files={"sayso.yml": text})[0]


def test_the_given_model_stands_in_only_where_the_file_has_none(read, problems):
    section, spare = CONFIG[: CONFIG.index("tools:")], Model(name="spare")
    assert read(section, "", model=spare).agents[0].model is spare
    assert read(model=spare).agents[0].model.name == "small"
    assert "has no model" in problems(section, "")[0]


def test_numbers_are_text_except_in_a_request_body(read):
    model = read("small", "3.10\n  api_key: 0123\n  extra_body: {top_p: 0.5, stop: null, user: no}").agents[0].model
    assert (model.name, model.api_key.get_secret_value()) == ("3.10", "0123")
    assert model.extra_body == {"top_p": 0.5, "stop": None, "user": "no"}


def test_variables_are_filled_in_once_and_the_environment_wins(read):
    os.environ["A"] = "real"
    config = read("Café orders", "${A} ${B} $${A} $5", files={".env": "A=file\nexport B='x: [${A}' # note\n"})
    assert config.agents[0].prompt == "real x: [${A} ${A} $5"


def test_tools_see_the_env_file_and_a_later_load_sees_its_changes(read):
    os.environ.update(A="real", B="")
    tools = TOOLS + "import os\nrefund.description = os.environ['A'] + os.environ['B']\n"
    for value in ("1", "2"):
        config = read(files={".env": f"A=file\nB={value}", "tools.py": tools})
        assert config.agents[0].tools[0].description == f"real{value}"


@pytest.mark.parametrize(
    ("old", "new", "tools"),
    [
        ("4h", "${S}", TOOLS),
        ("[U3]", "${S}", TOOLS),
        ("ask", "${S}", TOOLS),
        ("tool: refund", "tool: ${S}", TOOLS),
        ("small", 'small\n  api_key: "hunter2hunter2', TOOLS),
        ("small", "small\n  api_key: a\n  api_key: hunter2hunter2", TOOLS),
        ("prompt: Café orders", "model: {name: a, api_key:hunter2hunter2}", TOOLS),
        ("", "", "import os\nint(os.environ['SHOP_KEY'])"),
    ],
)
def test_problems_never_quote_a_secret(problems, old, new, tools):
    found = problems(old, new, files={".env": "S=hunter2\nSHOP_KEY=hunter2hunter2", "tools.py": tools})
    assert "hunter2" not in "".join(found)


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"tools.py": "x = 1\ndef broken(:\n"}, "tools.py:2: SyntaxError"),
        ({"tools.py": "\nimport no_such_package\n"}, "tools.py:2: ModuleNotFoundError"),
        ({"tools.py": "import json\njson.loads('')\n"}, "tools.py:2: JSONDecodeError"),
        ({"tools.py": "raise SystemExit(1)"}, "tools.py:1: SystemExit"),
        ({"tools.py": "import sibling", "sibling.py": "\n\n1 / 0"}, "sibling.py:3: ZeroDivisionError"),
        ({"tools.py": TOOLS + "@tool\ndef bad(*all): ..."}, "tools.py:8: Tool 'bad' takes *all"),
        (
            {"tools.py": TOOLS + "@tool\ndef refund(): ..."},
            "tools.py:9: The tool 'refund' is already defined on line 4",
        ),
    ],
)
def test_a_fault_in_a_tools_file_names_its_own_line(problems, files, start):
    [problem] = problems(files=files)
    assert problem.startswith(start)


def test_two_tools_cannot_share_a_name(problems):
    found = problems("[tools.py]", "[tools.py, more/tools.py]", files={"more/tools.py": TOOLS})
    assert found[0] == "sayso.yml:5: Two tools are named 'refund', in tools.py and in more/tools.py. Rename one."


def test_a_tools_file_imports_its_siblings_and_may_be_named_like_a_standard_module(read):
    mail = "import email.utils\nfrom tools import refund, tool\n@tool\ndef send(): return email.utils.quote('a')"
    tools = read("[tools.py]", "[email.py, tools.py]", files={"email.py": mail}).agents[0].tools
    assert [tool.name for tool in tools] == ["refund", "send", "drop_table"]
    assert tools[1].run({}, Context()).output == "a"


def test_each_config_gets_its_own_siblings(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "sayso.yml").write_text(CONFIG, encoding="utf-8")
        (tmp_path / name / "tools.py").write_text("from shelf import *")
        (tmp_path / name / "shelf.py").write_text(f"{TOOLS}refund.description = {name!r}")
        assert load(tmp_path / name / "sayso.yml").agents[0].tools[0].description == name


def test_the_starter_lacks_only_its_key(tmp_path):
    config, _, env = write_starter(tmp_path / "new")
    assert env.stat().st_mode & 0o777 == 0o600
    with pytest.raises(ConfigError) as caught:
        load(config)
    assert str(caught.value) == f"{config}:6: OPENAI_API_KEY is not set. Set it in {env} or in the environment."

    env.write_text(env.read_text().replace("OPENAI_API_KEY=", "OPENAI_API_KEY=sk-example"))
    [agent] = load(config).agents
    agent.tool("add_note").run({"text": "milk"}, Context())
    assert agent.tool("read_notes").run({}, Context()).output == "milk\n"

    assert load(config).policy.requirement_for(Facts("add_note"), read_only=False).together

    config.write_text(re.sub(r"(?m)^# (?=groups|admins|  )|# (?=- )", "", config.read_text()))
    assert load(config).policy.requirement_for(Facts("add_note"), read_only=False).approvers == ("@leads",)


def test_the_starter_never_overwrites(tmp_path):
    (tmp_path / "tools.py").write_text("mine")
    assert [file.name for file in write_starter(tmp_path)] == ["sayso.yml", ".env"]
    assert write_starter(tmp_path) == []
    assert (tmp_path / "tools.py").read_text() == "mine"
