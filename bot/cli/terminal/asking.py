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
    request = question.request
    _show_prompt(question)
    choices = _choices(question)
    try:
        form = None if choices else form_of(request.data)
    except Undrawable as error:
        say(str(error))
        return Answer.declined(request.id, str(error))
    if question.row.origin == "tool":
        _show_what_the_tool_sent(question, form)
    _show_call(question)

    if form:
        return _fill_in(request.id, form)
    if choices:
        return _choose(request.id, choices)
    reply = _read("Your reply (leave it empty to decline): ")
    return Answer.output(request.id, reply) if reply.strip() else Answer.declined(request.id)


def _choices(question: inline.Question) -> dict[str, str]:
    """The words that answer a Request, each with its output. Empty if it takes a form or any text."""
    if question.row.origin == "uncertain":
        return {"ran": "ran", "again": "retry"}
    if question.request.kind == "approval":
        return {"yes": "approved"}
    if question.request.kind == "authorization":
        return {"done": "authorized"}
    return {}


def _show_prompt(question: inline.Question) -> None:
    call = question.call
    say("")
    if call.path:
        say(visible(f"You asked {', which asked '.join(call.path)}."))
    if question.row.origin == "tool":  # Or its words could pass for Sayso's own.
        say(f"The tool {call.tool} asks:")
    say(visible(mask_tokens(question.request.prompt)))


def _show_what_the_tool_sent(question: inline.Question, form: Form | None) -> None:
    """Show a Request's link, and those of its data that the form does not."""
    data = question.row.body.get("data")
    if form and data:
        in_the_form = "schema" if form.schema else "questions"
        data = {key: value for key, value in data.items() if key != in_the_form}
    if question.request.url:
        _show_value("url", question.request.url)
    if data:
        _show_value("data", mask_tokens(data))


def _show_call(question: inline.Question) -> None:
    """Show a call's arguments and its command line. For an approval, add the server's defaults and the preview."""
    call = question.call
    for name, value in call.shown.items():
        _show_value(name, value)
    if call.command:
        for label, text in call.command.by_label.items():
            say(f"{label}:\n{_behind_bars(show(mask_tokens(text)))}")
    if question.row.origin != "gate":
        return
    if call.left_to_server:
        say(f"Left to the server: {', '.join(map(show, call.left_to_server))}")
    if call.preview:
        if call.preview.before:
            say(f"Preview when it was approved:\n{_behind_bars(visible(call.preview.before))}")
        say(f"Preview:\n{_behind_bars(visible(call.preview.text))}")


def _show_value(name: str, value: object) -> None:
    first, _, rest = show(value).partition("\n")
    say(f"  {show(name)}: {first}")
    if rest:
        say(_behind_bars(rest))


def _behind_bars(text: str) -> str:
    """Mark each line, blank ones too, so that none can pass for another argument."""
    return indent(text, "    | ", lambda _: True)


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
    """Write a line to standard error, which leaves standard output to the run's result."""
    typer.echo(text, err=True)
