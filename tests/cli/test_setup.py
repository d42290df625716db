"""init, check, and what every command does with a config that it cannot use."""

import re
import shlex

import pytest

COMMANDS = [["check"], ["run", "hello"], ["serve"], ["demo"]]


def test_help_and_version_need_no_config(cli):
    assert re.fullmatch(r"sayso \d+\.\d+\.\d+\n", cli("--version").out)
    assert "--port" in cli("serve", "-h").out


@pytest.mark.parametrize("where", [[], ["my bot"]])
def test_the_step_that_init_suggests_works(cli, tmp_path, where):
    file, command = re.search(r"key in (.*), then run `sayso (.*)`", cli("init", *where).out).groups()
    refused = cli(*shlex.split(command))
    assert (refused.code, f"OPENAI_API_KEY is not set. Set it in {file}" in refused.err) == (1, True)

    (tmp_path / file).write_text("OPENAI_API_KEY=sk-example-key\n")
    checked = cli(*shlex.split(command))
    assert checked.code == 0
    assert re.search(r"read_notes +runs unasked\n +add_note +waits for requester", checked.out)


def test_init_overwrites_nothing(cli, tmp_path):
    (tmp_path / "tools.py").write_text("mine")
    assert "tools.py" not in cli("init").out
    assert "Nothing was changed" in cli("init").out
    assert (tmp_path / "tools.py").read_text() == "mine"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_missing_config_points_to_init(cli, command):
    result = cli(*command, "--config", "absent.yml")
    assert (result.code, result.out) == (1, "")
    assert re.fullmatch(r"absent.yml: .*`sayso init`.*\n", result.err)


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_bad_config_gets_a_file_a_line_and_a_suggestion_for_each_error(cli, model, tmp_path, command):
    config = tmp_path / "sayso.yml"
    config.write_text(config.read_text().replace("    prompt:", "    promt:"))
    (tmp_path / "tools.py").write_text("import os\ndef broken(:\n")
    result = cli(*command, "--config", "sayso.yml")
    assert result.code == 1
    assert re.fullmatch(r"sayso.yml:\d+: .*Did you mean .prompt.*\n.*tools.py:2: SyntaxError.*\n", result.err)


def test_check_finds_swapped_tokens_and_does_not_print_them(cli, model):
    result = cli("check", SLACK_BOT_TOKEN="xapp-1-hush", SLACK_APP_TOKEN="xoxb-2-hush")
    assert result.code == 1
    assert "belongs in SLACK_APP_TOKEN" in result.err
    assert "hush" not in result.err
