import json
import os
import select
import shlex
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing
from dataclasses import replace
from textwrap import dedent, indent

import pytest

from bot import Context
from bot.config import ConfigError, load
from bot.config.checks.warnings import warnings
from bot.testing import Call, Sandbox, ScriptedModel
from bot.tools import BadArguments, OutcomeUnknown
from bot.tools.definition import NotStarted
from bot.tools.outcomes import ErrorResult, NotCallable
from tests.support.processes import ROOT
from tests.support.sayso import check_messages, closed

TOKEN = "t0p {name} secret"
NAME = "parameters: {properties: {name: {type: string}}, required: [name]}"
REPORT = "import json, os, sys; print(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ), sys.stdin.read()]))"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a config whose one command tool, `it`, starts on line 6."""
    monkeypatch.setenv("OPS_TOKEN", TOKEN)
    monkeypatch.setenv("CLUSTER", "prod-eu")

    def write(keys, rest=""):
        start = "agents: {ops: {}}\ndefault_approvers: [UBEN]\ntools:\n  commands:\n    it:\n"
        (tmp_path / "sayso.yml").write_text(start + indent(dedent(keys).strip(), " " * 6) + "\n" + rest)
        return tmp_path / "sayso.yml"

    return write


@pytest.fixture
def tool(write):
    return lambda keys: load(write(keys), model=ScriptedModel([])).agents[0].tool("it")


def run(tool, **arguments):
    return tool.run(tool.validate(arguments).values, Context())


def test_a_value_is_one_argument_and_the_process_gets_only_what_is_configured(tool, tmp_path):
    (tmp_path / "work").mkdir()
    it = tool(f"""
        run: [{sys.executable}, -S, -c, "{REPORT}", {{name}}, "n={{count}}", "{{{{name}}}}", 007, {{tags}}, {{extra}}]
        env: {{TOKEN: "${{OPS_TOKEN}}", LC_ALL: C.UTF-8}}
        cwd: work
        stdin: "to {{name}}"
        parameters:
          properties: {{name: {{type: string}}, count: {{default: 2}}, tags: {{type: array}}, extra: {{type: string}}}}
          required: [name]
    """)
    name = "a b; echo $HOME `id` 'é' \"*\"\n${OPS_TOKEN}"
    status, said = run(it, name=name, tags=["x", "y"]).output.split("\n")
    argv, cwd, env, stdin = json.loads(said)
    assert (status, argv) == ("Exit status 0", [name, "n=2", "{name}", "007", '["x", "y"]'])
    assert (cwd, stdin) == (str(tmp_path / "work"), f"to {name}")
    env.pop("__CF_USER_TEXT_ENCODING", None)  # macOS adds it.
    assert env == {"TOKEN": "•••••• (secret)", "LC_ALL": "C.UTF-8"}
    shown = it.command_line(it.validate({"name": name, "tags": ["x", "y"]}).shown)
    assert (shlex.split(shown.line)[4:], shown.directory, shown.stdin) == (argv, cwd, stdin)


@pytest.mark.parametrize(
    ("words", "schema", "value", "is_refused"),
    [
        ('"{name}"', "{}", "--all", True),
        ('"{name}"', "{}", "-", True),
        ('"{name}"', "{}", -1, True),
        ('"{name}", --', "{}", "--", True),
        ('"{name}.txt"', "{}", "-x", True),
        ('"{name}-x"', "{}", "", True),
        ('"--{name}"', "{}", "force", True),
        ('"{name}"', "{anyOf: [{enum: [-v]}, {type: string}]}", "-f", True),
        ('"{name}"', "{}", "a\0b", True),
        pytest.param('"{name}"', "{}", "é" * 50_001, True, id="long"),
        ('"{name}"', "{enum: [-v, -q]}", "-v", False),
        ('"--{name}"', "{enum: [force]}", "force", False),
        ('--, "{name}"', "{}", "--all", False),
        ('"--to={name}"', "{}", "-x", False),
        ('-d, "|", "{name}"', "{}", "x", False),
        ('"pod/{name}"', "{}", "-x", False),
    ],
)
def test_a_value_cannot_become_an_option_unless_the_config_says_so(tool, words, schema, value, is_refused):
    it = tool(f"run: [echo, {words}]\nparameters: {{properties: {{name: {schema}}}, required: [name]}}")
    if is_refused:
        with pytest.raises(BadArguments):
            it.validate({"name": value})
    else:
        assert it.argv(it.validate({"name": value}).values)[-1].endswith(value)


def test_the_status_and_both_streams_are_reported_and_a_helper_call_gets_the_output_alone(tool):
    it = tool(f"""run: [sh, -c, 'echo "[1]"; echo why >&2; exit $1', sh, "{{name}}"]\n{NAME}""")
    failed = run(it, name="3")
    assert (failed.is_error, failed.output) == (True, "Exit status 3\n[1]\nStandard error:\nwhy")
    assert it.consult({"name": "0"}, Context()).value == [1]
    assert it.consult({"name": "3"}, Context()) == ErrorResult(failed.output)
    assert run(tool("run: [sh, -c, 'kill -9 $$']")).output.startswith("Ended by signal 9")


def test_output_is_capped_as_it_is_read_while_input_is_still_being_written(tool):
    it = tool(f"""run: [sh, -c, 'head -c 20000000 /dev/zero; wc -c >&2']\nstdin: "{{name}}"\n{NAME}""")
    tracemalloc.start()
    output = run(it, name="x" * 200_000).output
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert output[100_000:].split()[-7:] == ["kB,", "of", "20,000,000", "bytes.]", "Standard", "error:", "200000"]
    assert peak < 5_000_000


def test_the_timeout_ends_the_whole_group_even_if_it_ignores_sigterm(tool, tmp_path):
    os.mkfifo(tmp_path / "alive")
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    it = tool("""run: [sh, -c, 'trap "" TERM; sleep 60 >alive & wait']""")
    with pytest.raises(OutcomeUnknown, match="was ended"):
        run(replace(it, timeout=0.3))
    assert select.select([alive], [], [], 20)[0] and os.read(alive, 1) == b""
    os.close(alive)


def test_an_integer_is_written_without_a_point(tool):
    it = tool('run: [echo, "{n}", "{x}"]\nparameters: {properties: {n: {type: integer}, x: {type: number}}}')
    assert it.command_line(it.validate({"n": 5.0, "x": 5.0}).shown).line == "echo 5 5.0"
    assert run(it, n=5.0, x=5.0).output == "Exit status 0\n5 5.0"


def test_the_whole_group_ends_when_sayso_is_killed(tmp_path):
    os.mkfifo(tmp_path / "alive")
    script = """trap "" TERM; read line; (echo up; exec sleep 60) >alive & wait"""  # Input follows the watchdog's.
    call = f"run_process('/bin/sh', ['sh', '-c', {script!r}], cwd='.', env=os.environ, stdin='go', timeout=60)"
    sayso = [sys.executable, "-c", f"import os; from bot.tools.command.process import run_process; {call}"]
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    with subprocess.Popen(sayso, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}) as process:
        assert select.select([alive], [], [], 30)[0] and os.read(alive, 3) == b"up\n"
        process.kill()
    assert select.select([alive], [], [], 20)[0] and os.read(alive, 1) == b""
    os.close(alive)


def test_a_missing_program_is_warned_of_and_is_known_not_to_have_run(write):
    config = load(write("run: [./gone.sh]"), model=ScriptedModel([]))
    it = config.agents[0].tool("it")
    assert any("./gone.sh was not found" in warning for warning in warnings(config))
    with pytest.raises(NotStarted, match="was not found"):
        run(it)
    assert isinstance(it.consult({}, Context()), NotCallable)


def test_the_fingerprint_follows_all_but_a_rotated_credential(tool, monkeypatch):
    keys = 'run: [echo, "${CLUSTER}", "${OPS_TOKEN}", --secret, db]\nenv: {TOKEN: "${OPS_TOKEN}", ZONE: a}'
    first = tool(keys).fingerprint
    monkeypatch.setenv("OPS_TOKEN", "another-token")
    assert tool(keys).fingerprint == first
    changed = [keys.replace("db", "web"), keys.replace("ZONE: a", "ZONE: b"), f"{keys}\ncwd: /", f"{keys}\nstdin: y"]
    assert first not in [tool(each).fingerprint for each in changed]
    monkeypatch.setenv("CLUSTER", "prod-us")
    assert tool(keys).fingerprint != first


@pytest.mark.parametrize(
    ("keys", "line", "problem"),
    [
        ("run: kubectl get pods", 6, "Write a list of words"),
        ("run: [kubectl get pods]", 6, "Put a comma between words"),
        ("run: []", 6, "is empty"),
        ("description: Nothing", 5, "'run' is missing"),
        ("run: [ls]\nreadonly: true", 7, "read_only"),
        ("run: [ls, '|', wc]", 6, "No shell reads"),
        (f"run: [{{name}}]\n{NAME}", 6, "cannot choose the program"),
        (f"run: [ls]\ncwd: {{name}}\n{NAME}", 7, "cannot choose 'cwd'"),
        (f"run: [ls]\nenv:\n  A: x{{name}}\n{NAME}", 8, "cannot choose 'env'"),
        (f"run: [ls, {{nmae}}]\n{NAME}", 6, "Did you mean"),
        (f"run: [ls]\n{NAME}", 7, "is sent nowhere"),
        (f"run: [sudo, /bin/bash, -ec, 'echo {{name}}']\n{NAME}", 6, "would run this argument as code"),
        ("run: [kubectl, -n, {ns}, delete]\nparameters: {properties: {ns: {}}}", 6, "could take the next word"),
        ("run: [ls, '${NOT_SET}']", 6, "NOT_SET is not set"),
        ("run: [ls]\ndescription: ${OPS_TOKEN}", 7, "cannot hold a variable"),
        ("run: [ls]\nparameters: {properties: 3}", 7, "not a valid JSON Schema"),
    ],
)
def test_a_mistake_gives_its_line_and_a_fix(tool, keys, line, problem):
    with pytest.raises(ConfigError) as raised:
        tool(keys)
    (found,) = raised.value.problems
    assert f"sayso.yml:{line}: " in found and problem in found and TOKEN not in found


def test_cards_show_each_command_line_through_a_batch_and_an_edit_and_no_secret_gets_out(write, tmp_path):
    keys = """
        run: [echo, "pod/{name}", "--token=${OPS_TOKEN}", "{pin}"]
        parameters: {properties: {name: {type: string}, pin: {type: string, writeOnly: true}}, required: [name]}
    """
    rules = """rules:
      - {tool: it, when: 'args.name == "db"', action: ask, approvers: [UBEN], editable: [name]}
      - {tool: it, action: ask, approvers: [UBEN], together: true}
    """
    batch = [Call("it", name="web 1"), Call("it", name="web2", pin="hush-1234"), Call("it", name="x", pin="-rf")]
    model, database = ScriptedModel([batch, Call("it", name="db"), "Did: {results}"]), f"sqlite:///{tmp_path}/a.db"
    with Sandbox(write(keys, rules), model=model, database=database) as slack:
        slack.command("/agent go")
        card = slack.wait_for(button="Approve all")
        assert "echo 'pod/web 1' --token=${OPS_TOKEN}" in card.text and card.text.count(str(tmp_path)) == 2
        assert "echo pod/web2 --token=${OPS_TOKEN} '•••••• (secret)'" in card.text
        slack.click(card, "Approve all", user="UBEN")

        card = slack.wait_for("echo pod/db ", button="Edit")
        slack.click(card, "Edit", user="UBEN")
        slack.submit(slack.wait_until(lambda: slack.modal("UBEN")), user="UBEN", values={"name": "cache"})
        edited = slack.wait_for("echo pod/cache ", button="Approve")
        assert "echo pod/db " in closed(slack, card).text
        slack.click(edited, "Approve", user="UBEN")
        result = slack.wait_for("Did: ").text
        assert "pod/cache --token=•••••• (secret)" in result and "would read pin as an option" in result
        check_messages(slack)
        sent = str(slack.calls)
    with closing(sqlite3.connect(tmp_path / "a.db")) as stored:
        audit = str(stored.execute("select * from audit").fetchall())
    assert "echo pod/cache --token=" in audit
    assert "t0p" not in sent + audit and "hush-1234" not in sent + audit
