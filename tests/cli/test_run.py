import signal
import sqlite3
from contextlib import closing

import pytest

from bot.testing import Call
from tests.support.processes import TOOLS, Process

NOTE = [Call("add_note", text="Ship on Friday"), "Result: {results}"]


def states(folder):
    with closing(sqlite3.connect(folder / "sayso.db")) as database:
        return [state for (state,) in database.execute("SELECT state FROM runs")]


@pytest.mark.parametrize("typed", [b"yes\n", b"Y\r\n", b"yes", b"\nmaybe\n\xff\n YES. \n"])
def test_a_call_is_shown_and_runs_after_a_yes(cli, model, tmp_path, typed):
    model.script = NOTE
    result = cli("run", "note", "the", "date", typed=typed)
    assert (result.code, result.out) == (0, "Result: Added.\n")
    assert "text: Ship on Friday" in result.err
    assert model.requests[0]["messages"][-1]["content"] == "note the date"
    assert (tmp_path / "notes.txt").read_text() == "Ship on Friday\n"


def test_a_no_gives_its_reason_to_the_model_and_runs_nothing(cli, model, tmp_path):
    model.script = NOTE
    result = cli("run", "note it", typed=b"no, wrong day\n")
    assert result.code == 0
    assert "declined/expired" in result.out
    assert "wrong day" in result.out
    assert not (tmp_path / "notes.txt").exists()


def test_a_question_gets_the_reply_as_typed(cli, model):
    model.script = [Call("ask", question="Which value?"), "Got [{results}]"]
    result = cli("run", "--agent", "Assistant", "ask me", typed=" nö 42\n".encode())
    assert "Which value?" in result.err
    assert result.out == "Got [ nö 42]\n"


def test_the_end_of_input_cancels_the_run_and_approves_nothing(cli, model, tmp_path):
    model.script = NOTE
    result = cli("run", "note it", typed=b"\n")
    assert (result.code, result.out, states(tmp_path)) == (1, "", ["cancelled"])
    assert "input ended" in result.err
    assert not (tmp_path / "notes.txt").exists()


def test_an_argument_cannot_redraw_the_terminal_or_pass_for_another(cli, model):
    model.script = [Call("add_note", text="a\x1b[2K\r\n  force: false"), "Done."]
    asked = cli("run", "note it", typed=b"no\n").err
    assert not {"\x1b", "\r"} & set(asked)
    assert "\n    |   force: false" in asked


def test_what_a_tool_prints_stays_out_of_the_result(cli, model, tmp_path):
    tools = tmp_path / "tools.py"
    tools.write_text(tools.read_text().replace('    return "Added."', '    print("chatter")\n    return "Added."'))
    model.script = NOTE
    result = cli("run", "note it", typed=b"y\n")
    assert (result.out, "chatter" in result.err) == ("Result: Added.\n", True)


@pytest.mark.parametrize(
    ("args", "env", "said"),
    [
        (["--agent", "nobody", "hello"], {}, "The agents are: assistant"),
        ([" "], {}, "The task is empty"),
        (["hello"], {"OPENAI_API_KEY": "sk-wrong-hush"}, "401"),
        (["hello"], {"DATABASE_URL": "sqlite:///no/such/folder.db"}, "Cannot open"),
    ],
)
def test_a_run_that_cannot_go_ahead_says_why(cli, model, args, env, said):
    result = cli("run", *args, **env)
    assert (result.code, result.out) == (1, "")
    assert said in result.err
    assert "hush" not in result.err


def test_a_limit_is_named_and_fails_the_command(cli, model):
    model.script = lambda task, results: Call("read_notes")
    result = cli("run", "loop")
    assert (result.code, "max_turns" in result.err) == (1, True)


@pytest.mark.parametrize("moment", ["prompt", "model", "tools", "stuck tools"])
def test_ctrl_c_cancels_the_run_and_waits_only_for_tools_that_have_started(model, tmp_path, moment):
    model.script = [[Call("create", name=str(n)) for n in range(2)], "Done."]
    started = 'print("started", entry)\n    while'
    (tmp_path / "tools.py").write_text(TOOLS.replace("while", started))
    (tmp_path / "hold").touch()
    if moment == "model":
        model.hold()
    if "tools" in moment:
        with (tmp_path / "sayso.yml").open("a") as config:
            config.write("  - {tool: create, action: allow}\n")

    with Process("run", "go", cwd=tmp_path) as process:
        model.wait_for_requests(1, timeout=60)
        if moment != "model":
            process.wait_for("Type yes" if moment == "prompt" else "(?s)started.*started")
        process.send(signal.SIGINT)
        if "tools" in moment:
            process.wait_for("Waiting for what had already started: create, create")
        if moment == "tools":
            (tmp_path / "hold").unlink()
        if moment == "stuck tools":
            process.send(signal.SIGINT)
        assert process.wait() == (-signal.SIGINT if moment == "stuck tools" else 130)
        assert "cancelled" in process.output
    assert (states(tmp_path), len(model.requests)) == (["cancelled"], 1)


def test_a_sub_agents_requests_name_the_chain_and_the_tool_that_asks(cli, model, tmp_path):
    config = tmp_path / "sayso.yml"
    config.write_text(config.read_text().replace("\nagents:", "\nagents:\n  lead: {subagents: assistant}\n#"))
    task = Call("task", agent="assistant", prompt="Do it")
    model.script = [[task, NOTE[0], Call("ask", question="Which?")], "Done."]
    asked = cli("run", "go", typed=b"no\n" * 4).err
    assert "You asked lead, which asked assistant.\nRun add_note?" in asked
    assert "You asked lead, which asked assistant.\nThe tool ask asks:\nWhich?" in asked
    assert "path" not in asked
