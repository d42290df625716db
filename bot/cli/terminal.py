"""`sayso run`: an agent in the terminal, where whoever is typing answers every Request."""

from contextlib import closing
from pathlib import Path
from textwrap import indent

import typer

from bot.agent import inline
from bot.agent.engine import Engine
from bot.config import load, load_environment
from bot.literal import show, visible
from storage.contract import Answer
from storage.database import Database


def run_task(path: Path, agent: str | None, task: str) -> int:
    """The result goes to standard output, and everything else to standard error. Returns the exit code."""
    config = load(path)
    names = {each.name.lower(): each.name for each in config.agents}
    with closing(Database(load_environment(config.directory).database_url)) as database:
        engine = Engine(database, config.agents, config.policy, "library")
        run_id = inline.start(engine, names.get(agent.lower(), agent) if agent else config.agents[0].name, task)
        try:
            run, _ = inline.drive(engine, run_id, _ask)
        except (EOFError, KeyboardInterrupt):
            inline.cancel(engine, run_id)
            _say("\nNo answer came, so the run was cancelled.")
            return 1
    if run.text:
        typer.echo(visible(run.text))
    if run.state != "done":
        _say(visible(run.error or f"The run stopped early: it reached {run.limit_reached}."))
    return 0 if run.state == "done" else 1


def _ask(question: inline.Question) -> Answer:
    request, call = question.request, question.call
    _say(f"\n{visible(request.prompt)}")
    sent = {"url": request.url, "data": request.data} if question.row.origin == "tool" else {}
    for name, value in [*((name, value) for name, value in sent.items() if value), *call.shown.items()]:
        # Further lines are marked, so that a value cannot pass itself off as another argument.
        first, _, rest = show(value).partition("\n")
        _say(f"  {show(name)}: {first}" + (f"\n{indent(rest, '    | ', lambda _: True)}" if rest else ""))

    choices = {"approval": {"yes": "approved"}, "authorization": {"done": "authorized"}}.get(request.kind)
    if question.row.origin == "uncertain":
        choices = {"ran": "ran", "again": "retry"}
    if choices is None:
        reply = _read("Your reply (nothing declines): ")
        return Answer.output(request.id, reply) if reply.strip() else Answer.declined(request.id)
    while True:
        word, _, more = _read(f"Type {' or '.join(choices)}, or no and any reason: ").strip().partition(" ")
        word = word.lower().rstrip(",.:!")
        if word in ("n", "no"):
            return Answer.declined(request.id, more.strip())
        for choice, output in choices.items():
            if word in (choice, choice[0]):
                return Answer.output(request.id, (more.strip() if choice == "yes" else "") or output)


def _read(prompt: str) -> str:
    typer.echo(prompt, nl=False, err=True)
    return input()


def _say(text: str) -> None:
    typer.echo(text, err=True)
