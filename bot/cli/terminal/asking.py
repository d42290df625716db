"""Showing a Request in the terminal, and reading its Answer."""

import sys
from textwrap import indent

import typer

from bot.agent import inline
from bot.contract import Answer
from bot.forms import Field, Form, Mistakes, Undrawable, form_of
from bot.text.literal import show, visible
from storage.redaction.tokens import mask_tokens


def ask(question: inline.Question) -> Answer:
    """Show a Request, and read its Answer from the terminal."""
    request, call = question.request, question.call
    say("")
    if call.path:
        say(visible(f"You asked {', which asked '.join(call.path)}."))
    if question.row.origin == "tool":  # Or its words could pass for Sayso's own.
        say(f"The tool {call.tool} asks:")
    say(visible(mask_tokens(request.prompt)))
    choices = {"approval": {"yes": "approved"}, "authorization": {"done": "authorized"}}.get(request.kind)
    if question.row.origin == "uncertain":
        choices = {"ran": "ran", "again": "retry"}
    try:
        form = None if choices else form_of(request.data)
    except Undrawable as error:
        say(str(error))
        return Answer.declined(request.id, str(error))

    data = question.row.body.get("data")
    if form and data:
        data = {key: value for key, value in data.items() if key != ("schema" if form.schema else "questions")}
    sent = {"url": request.url, "data": mask_tokens(data)} if question.row.origin == "tool" else {}
    for name, value in [*((name, value) for name, value in sent.items() if value), *call.shown.items()]:
        # Further lines are marked, so that a value cannot pass itself off as another argument.
        first, _, rest = show(value).partition("\n")
        say(f"  {show(name)}: {first}" + (f"\n{indent(rest, '    | ', lambda _: True)}" if rest else ""))
    for label, text in call.command.by_label.items() if call.command else ():
        say(f"{label}:\n{indent(show(mask_tokens(text)), '    | ', lambda _: True)}")
    if question.row.origin == "gate" and call.left_to_server:
        say(f"Left to the server: {', '.join(map(show, call.left_to_server))}")
    if call.preview and question.row.origin == "gate":
        if call.preview.before:
            say(f"Preview when it was approved:\n{indent(visible(call.preview.before), '    | ', lambda _: True)}")
        say(f"Preview:\n{indent(visible(call.preview.text), '    | ', lambda _: True)}")

    if form:
        return _fill_in(request.id, form)
    if choices is None:
        reply = _read("Your reply (leave it empty to decline): ")
        return Answer.output(request.id, reply) if reply.strip() else Answer.declined(request.id)
    return _choose(request.id, choices)


def _choose(request_id: str, choices: dict[str, str]) -> Answer:
    """Ask until the reply is no, or one of the words in `choices`, which gives each word's output."""
    while True:
        word, _, more = _read(f"Type {' or '.join(choices)}, or no and any reason: ").strip().partition(" ")
        word = word.lower().rstrip(",.:!")
        if word in ("n", "no"):
            return Answer.declined(request_id, more.strip())
        for choice, output in choices.items():
            if word in (choice, choice[0]):
                note = more.strip() if choice == "yes" else ""
                return Answer.output(request_id, note or output)


def _fill_in(request_id: str, form: Form) -> Answer:
    """Ask for each field of a form in turn, and again for those that are wrong."""
    say("Enter keeps what is in [brackets], /empty clears it, and /decline with any reason declines.")
    typed: dict[str, str | list[str] | None] = {}
    todo = list(form.fields)
    while True:
        field = todo.pop(0)
        line = _read(_prompt_for(field))
        word, _, reason = line.strip().partition(" ")
        if word.lower() == "/decline":
            return Answer.declined(request_id, reason.strip())
        typed |= _as_typed(field, line)
        try:
            data = form.read(typed)
        except Mistakes as mistakes:
            # Fields that are still to come are not mistakes yet.
            wrong = [each for each in form.fields if each.name in mistakes.by_field and each not in todo]
            if mistakes.overall:
                wrong = [] if todo else list(form.fields)
            if wrong:
                say(mistakes.by_field[wrong[0].name])
            todo[:0] = wrong
        else:
            if not todo:
                return Answer(id=request_id, ok=True, data=data)


def _as_typed(field: Field, line: str) -> dict[str, str | list[str] | None]:
    if not line.strip():
        return {field.name: field.prefill if isinstance(field.prefill, str) else list(field.prefill)}
    if line.strip().lower() == "/empty":
        return {field.name: None}
    if field.other and field.pick(line) is None:
        return {field.name: None, field.other: line}
    return {field.name: line}


def _prompt_for(field: Field) -> str:
    lines = [field.label + ("" if field.required or field.prefill else " (optional)"), field.hint, *field.menu()]
    if field.options:
        how = "Any of these, with commas between" if field.multiple else "One of these"
        lines.append(how + (", or another answer" if field.other else ""))
    default = field.prefill if isinstance(field.prefill, str) else ", ".join(field.prefill)
    return "\n" + "\n  ".join(filter(None, lines)) + (f"\n[{default}] > " if default else "\n> ")


def _read(prompt: str) -> str:
    typer.echo(prompt, nl=False, err=True)
    line = sys.stdin.readline() if sys.stdin else ""
    if not line:
        raise EOFError
    if not sys.stdin.isatty():
        say("")  # nothing echoed the end of the line
    return line.rstrip("\r\n")


def say(text: str) -> None:
    typer.echo(text, err=True)
