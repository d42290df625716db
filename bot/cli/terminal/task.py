"""Driving one task to its end, or until Ctrl-C."""

import signal
import sys
import threading
import time
from concurrent.futures import Future, wait
from contextlib import closing, redirect_stdout
from pathlib import Path

import typer

from bot.agent import inline
from bot.cli.terminal.asking import ask, say
from bot.config import load, load_environment
from bot.runs.engine import Engine
from bot.runs.tracing import tracing
from bot.text.literal import visible
from bot.tools.mcp.server import running
from bot.tools.mcp.sign_ins import SignIns
from storage.db.database import Database
from storage.tables import calls
from storage.tables.runs import RunRow


def run_task(path: Path, agent: str | None, task: str) -> int:
    """Run a task and give the exit code. The result goes to standard output, and the rest to standard error."""
    config = load(path)
    names = {each.name.lower(): each.name for each in config.agents}
    environment = load_environment(config.directory)
    with (
        closing(Database(environment.database_url)) as database,
        tracing(database),
        running(config.servers, SignIns(database, environment.secret_keys)),
    ):
        for server in config.servers:
            if server.tried.wait() and server.problem:
                say(visible(f"Warning: {server.down}"))
        engine = Engine(
            database, config.agents, config.policy, "library", config.limits, config.timezone, config.toolbox
        )
        run_id = inline.start(engine, names.get(agent.lower(), agent) if agent else config.agents[0].name, task)
        try:
            with redirect_stdout(sys.stderr):  # what a tool prints is not the result
                run = _drive_and_answer(engine, run_id)
        except EOFError:
            inline.cancel(engine, run_id)
            say("\nThe input ended without an answer, so the run was cancelled.")
            return 1
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            inline.cancel(engine, run_id)
            say("\nThe run was cancelled.")
            _let_tools_finish(database, run_id)
            return 130
    if run.text:
        typer.echo(visible(run.text))
    if run.state != "done":
        say(visible(run.error or f"The run stopped early: it reached {run.limit_reached}."))
    return 0 if run.state == "done" else 1


def _drive_and_answer(engine: Engine, run_id: str) -> RunRow:
    while True:
        run, waiting = _drive_in_thread(engine, run_id)
        if not waiting:
            return run
        inline.answer(engine, run_id, ask(waiting[0]))


def _drive_in_thread(engine: Engine, run_id: str) -> tuple[RunRow, list[inline.Question]]:
    """Drive the run until it waits or ends. In this thread, Ctrl-C would break a tool off halfway."""
    outcome: Future[tuple[RunRow, list[inline.Question]]] = Future()

    def drive() -> None:
        try:
            outcome.set_result(inline.drive(engine, run_id, None))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=drive, name="sayso-run", daemon=True).start()
    # In short waits: the system may hand the signal to another thread, and then nothing wakes this one.
    while not wait([outcome], 0.2).done:
        pass
    return outcome.result()


def _let_tools_finish(database: Database, run_id: str) -> None:
    def executing() -> str:
        with database.transaction(write=False) as tx:
            return ", ".join(call.tool for call in calls.unfinished(tx, run_id) if call.state == "executing")

    if tools := executing():
        say(f"Waiting for what had already started: {tools}. Press Ctrl-C again to stop now.")
        with redirect_stdout(sys.stderr):
            while executing():
                time.sleep(0.05)
