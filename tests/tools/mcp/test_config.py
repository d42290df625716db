import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from bot.cli import app
from bot.config import ConfigError, load

FILE = """{
  // As an editor leaves it
  "%s": {
    "files": {"command": "npx", "args": ["-y", "a,]", "${workspaceFolder}"], "env": {"PORT": 80}, "autoApprove": []},
    "my.db": {"type": "local", "command": ["db", "${MODE:-ro}"], "environment": {"K": "{env:KEY}"}, "timeout": 5000},
    "web": {"url": "https://example.com//mcp", "headers": {"Authorization": "Bearer ${env:KEY}",},}, /* remote */
    "off": {"command": "x", "args": ["${UNSET}"], "disabled": true},
    "idle": {"command": "x", "enabled": false},
  },
}"""


@pytest.mark.parametrize("wrapper", ["mcpServers", "servers", "mcp"])
def test_files_are_read_as_people_have_them(ops, wrapper):
    (ops.folder / "mcp.json").write_text(FILE % wrapper)
    (ops.folder / ".env").write_text("KEY=example-key\n")
    files, db, web = [server.settings for server in load(ops.write(mcp="mcp.json", rules=[])).servers]
    assert (files.command, files.env, files.timeout) == (("npx", "-y", "a,]", str(ops.folder)), {"PORT": "80"}, 30)
    assert (db.prefix, db.command, db.env, db.timeout) == ("my_db_", ("db", "ro"), {"K": "example-key"}, 5)
    assert (web.url, web.headers) == ("https://example.com//mcp", {"Authorization": "Bearer example-key"})
    assert "example-key" not in repr([db, web])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{\n"ops": {"command" "x"}}', "mcp.json:2: This is not valid JSON"),
        ('{"ops": {"command": "${NOT_SET_HERE}"}}', "NOT_SET_HERE is not set"),
        ('{"ops": {"command": "x", "trust_hint": true}}', "Did you mean 'trust_hints'"),
        ('{"ops": {"command": "x", "trust_hints": "no"}}', "neither true nor false"),
        ('{"ops": {"command": "x", "timeout": 0}}', "not a length of time"),
        ('{"ops": {"type": "sse", "url": "http://example.com"}}', "streamable HTTP"),
        ('{"ops": {"command": "x", "env": {"KEY": "$SHOP_KEY"}}}', "variable without braces"),
        ('{"ops": {"url": "http://localhost:99999/mcp"}}', "not a web address"),
        ('// Windows\n{"ops": {"command": "C:\\Users\\bob"}}', "mcp.json:2: This is not valid JSON"),
        ('{"ops": {"command": "x", // one\n"command"/**/: "y"}}', "mcp.json:2: 'command' is already set on line 1"),
        ("// nothing yet", "The file is empty"),
        ('{"ops": "x"}', "must hold keys"),
        ('{"ops": {"command": "x", "args": [{}]}}', "`args` must hold text"),
        ('{"ops": {"command": "x", "env": ["A=1"]}}', "`env` must hold names"),
        ('{"ops": {"command": "x", "env": {"KEY": "{file:absent}"}}}', "absent: Cannot read it"),
        ('{"ops": {}}', "either a `command` or a `url`"),
        ('{"o.s": {"command": "x"}, "o_s": {"command": "x"}}', "Rename one"),
    ],
)
def test_a_mistake_is_named_and_is_the_only_problem(ops, text, problem):
    (ops.folder / "mcp.json").write_text(text)
    with pytest.raises(ConfigError, match=problem) as caught:
        load(ops.write(mcp="mcp.json"))
    assert len(caught.value.problems) == 1


def test_an_escaped_emoji_is_one_character_in_a_file_with_comments(ops):
    (ops.folder / "mcp.json").write_text('{"a": {"command": "\\ud83d\\ude00"}} // smile')
    [server] = load(ops.write(mcp="mcp.json", rules=[])).servers
    assert server.settings.command == ("\U0001f600",)


def test_a_variable_inside_an_inline_value_is_concealed_by_itself(ops):
    (ops.folder / ".env").write_text("SHOP=example-value\n")
    [server] = load(ops.write(mcp={"a": {"command": "x", "args": ["--with=${SHOP}"]}}, rules=[])).servers
    assert "example-value" not in server.settings.conceal("example-value was refused")


def test_a_file_placeholder_is_filled_in_and_concealed(ops):
    (ops.folder / "key").write_text("example-${value}\n")
    servers = {"a": {"url": "https://example.com/mcp", "headers": {"X-Shop": "Bearer {file:./key}"}}}
    (ops.folder / "mcp.json").write_text(json.dumps(servers))
    for mcp in ("mcp.json", servers):
        [server] = load(ops.write(mcp=mcp, rules=[])).servers
        assert server.settings.headers == {"X-Shop": "Bearer example-${value}"}
        assert "example" not in server.settings.conceal("example-${value} was refused")


def test_names_are_distinct_and_fit_a_model(ops):
    short, long = load(ops.write(mcp={"a": {"command": "x"}, "a_b": {"command": "x"}}, rules=[])).servers
    names = short.settings.names(["b_c", "x.y", "x_y", "p.q", "z" * 70, "z" * 71], short.taken)
    assert long.settings.names(["c"], long.taken) == {"c": "a_b_c"}
    assert (names["x_y"], names["p.q"]) == ("a_x_y", "a_p_q")
    assert len({*names.values(), "a_b_c"}) == 7 and max(map(len, names.values())) == 64


def test_rules_for_a_servers_tools_are_checked_once_it_is_connected(ops):
    rules = [{"tool": "ops_deplyo", "action": "deny"}, {"tool": "*", "when": "args.app == 'a'", "action": "allow"}]
    load(path := ops.write(rules=rules))
    with pytest.raises(ConfigError, match="Did you mean 'ops_deploy'"):
        load(path, connect=True)


def test_check_lists_a_servers_tools_and_fails_for_one_that_cannot_start(ops, monkeypatch):
    monkeypatch.setattr("bot.telemetry.logs.configure", lambda _: None)
    result = CliRunner().invoke(app, ["check", "--config", ops.write(mcp={"ops": ops.own(), "x": {"command": "./no"}})])
    assert result.exit_code == 1 and "ops_hang" in result.stdout and "Cannot run './no'" in result.stderr


def test_the_sdk_is_not_imported_until_a_server_starts(ops):
    code = "import sys, bot.config, bot.agent.jobs; bot.config.load(sys.argv[1]); sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, ops.write()]).returncode == 0
