"""`tools.commands`: command lines written in the config, as tools."""

import os
import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.config.document import Document, Place, label
from bot.config.reading.variables import Variables
from bot.config.tools.parameters import optional_parameters, read_parameters
from bot.config.tools.written import with_written_tools
from bot.errors import SaysoError
from bot.text.durations import Duration
from bot.tools import Tool
from bot.tools.command.text import VARIABLE, CommandText
from bot.tools.command.tool import CommandTool
from bot.tools.credentials import names_a_credential
from bot.tools.template import Template, template

_HARMLESS = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR")
"""Variables that are passed on as a matter of course. Masking their values would garble the output."""
_SHELLS = ("sh", "ash", "bash", "dash", "ksh", "zsh", "fish")
_SHELL_SYNTAX = ("|", "||", "&&", ">", ">>", "<", "2>&1")


def _refuse_one_line(written: Any) -> Any:
    if isinstance(written, str):
        raise ValueError('no shell splits this line. Write a list of words, such as [kubectl, get, pod, "{name}"]')
    return written


class CommandSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    description: str = ""
    run: Annotated[tuple[str, ...], BeforeValidator(_refuse_one_line), Field(min_length=1)]
    parameters: dict[str, Any] = {}
    read_only: bool = False
    idempotent: bool = False
    timeout: Duration = timedelta(seconds=60)
    env: dict[str, str] = {}
    cwd: str = "."
    stdin: str | None = None


def with_command_tools(
    document: Document, variables: Variables, directory: Path, others: dict[str, Tool] | None
) -> dict[str, Tool] | None:
    """Add the command tools to the others. Gives all by name, or None if some could not be loaded."""

    def build(at: Place, written: Any) -> Tool | None:
        return _tool(document, variables, directory, at, CommandSection.model_validate(written))

    return with_written_tools(document, "commands", build, others)


def _tool(
    document: Document, variables: Variables, directory: Path, at: Place, section: CommandSection
) -> CommandTool | None:
    written = _written_texts(at, section)
    texts = {place: _text(document, variables, place, value) for place, value in written.items()}
    words = tuple(texts[*at, "run", index] for index in range(len(section.run)))

    for place, problem in [*_fixed_problems(at, written, texts), *_shell_problems(at, section, words)]:
        document.report(place, problem)
    templates = {place: text.real for place, text in texts.items()}
    schema = read_parameters(document, at, section.parameters, templates, "`run` or `stdin`")
    if document.has_fault_under(*at):
        return None
    optional = optional_parameters(schema)
    for place, problem in _shift_problems(at, section, words, optional):
        document.report(place, problem)

    used = [(place, name) for place in written for name in _variable_names(document, variables, place)]
    try:
        return CommandTool(
            name=str(at[-1]),
            description=section.description,
            parameters=schema,
            read_only=section.read_only,
            idempotent=section.idempotent,
            timeout=section.timeout.total_seconds(),
            words=words,
            cwd=_absolute(texts[*at, "cwd"], directory),
            env={name: texts[*at, "env", name] for name in section.env},
            stdin=texts.get((*at, "stdin")),
            optional=optional,
            secrets=tuple(variables.values[name] for _, name in used if name not in _HARMLESS),
            credentials=tuple(
                variables.values[name]
                for place, name in used
                if names_a_credential(name) or names_a_credential(str(place[-1]))
            ),
        )
    except SaysoError as error:
        document.report(at, str(error))
        return None


def _written_texts(at: Place, section: CommandSection) -> dict[Place, str]:
    """Every text that the process would be given, by its place."""
    written: dict[Place, str] = {(*at, "run", index): word for index, word in enumerate(section.run)}
    for name, value in section.env.items():
        written[*at, "env", name] = value
    written[*at, "cwd"] = section.cwd
    if section.stdin is not None:
        written[*at, "stdin"] = section.stdin
    return written


def _variable_names(document: Document, variables: Variables, place: Place) -> list[str]:
    """The name of each variable that was filled in at a place, in order."""
    if place not in document.filled:
        return []
    mentioned = re.findall(r"\$\{(\w+)\}", document.filled[place][1])
    name_by_value = {variables.values.get(name): name for name in mentioned}
    return [name_by_value[value] for value in document.inserted(place)]


def _text(document: Document, variables: Variables, place: Place, value: str) -> CommandText:
    """Parse a text twice: as the process gets it, and with each variable's name in place of its value."""
    spans, outline = document.spans.get(place, []), value
    for (start, end), name in reversed(list(zip(spans, _variable_names(document, variables, place), strict=True))):
        outline = f"{outline[:start]}{VARIABLE}{name}{VARIABLE}{outline[end:]}"
    return CommandText(template(value, spans), template(outline))


def _absolute(cwd: CommandText, directory: Path) -> CommandText:
    """A directory, read from the config's own."""
    real, outline = cwd.real.fill({}), cwd.outline.fill({})
    if os.path.isabs(real):
        return cwd
    return CommandText(Template((str(directory / real),)), Template((str(directory / outline),)))


def _fixed_problems(
    at: Place, written: dict[Place, str], texts: dict[Place, CommandText]
) -> Iterator[tuple[Place, str]]:
    """Find what no process can be given, and placeholders where only the config may choose."""
    program = (*at, "run", 0)
    if not written[program].strip():
        yield program, "The first word of 'run' is the program, and it is empty. Name one."
    elif len(written[program].split()) > 1 and "/" not in written[program].split()[0]:
        yield program, "The first word of 'run' is the program alone. Put a comma between words: [kubectl, get, pods]."
    for place, text in texts.items():
        key = place[len(at)]
        if "\0" in written[place]:
            yield place, f"{label(place)} holds a NUL character, which a program cannot be given. Remove it."
        elif key == "env" and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", str(place[-1])):
            yield place, f"{label(place)} is not a variable's name. Write `NAME: value`, with a space after the colon."
        elif text.real.names and place == program:
            yield place, "An argument cannot choose the program. Write it out, with one tool for each program."
        elif text.real.names and key in ("cwd", "env"):
            yield place, f"An argument cannot choose {key!r}. Write it out, or pass the argument in `run`."


def _shell_problems(at: Place, section: CommandSection, words: tuple[CommandText, ...]) -> Iterator[tuple[Place, str]]:
    """Find words that expect a shell, and arguments that a shell would run as code."""
    in_shell = script_is_next = False
    for index, word in enumerate(section.run):
        place = (*at, "run", index)
        is_a_value = section.run[index - 1].startswith("-")  # As in [cut, -d, "|"].
        if word in _SHELL_SYNTAX and not is_a_value:
            yield place, f"No shell reads 'run', so {word} would be only an argument. Put the steps in a script."
        elif script_is_next and not word.startswith("-"):
            if words[index].real.names:
                fix = """Pass it after the script: [sh, -c, 'echo "$1"', sh, "{name}"]."""
                yield place, f"A shell would run this argument as code. {fix}"
            in_shell = script_is_next = False
        elif in_shell and re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", word):
            script_is_next = True
        elif os.path.basename(word) in _SHELLS:
            in_shell = True


def _shift_problems(
    at: Place, section: CommandSection, words: tuple[CommandText, ...], optional: frozenset[str]
) -> Iterator[tuple[Place, str]]:
    """Find an option that would take the following word, were its own value left out."""
    for index in range(1, len(words) - 1):
        name = words[index].real.whole
        if name in optional and re.fullmatch(r"--?\w[\w-]*", section.run[index - 1]):
            problem = f"Were {{{name}}} left out, the option before it could take the next word."
            yield (*at, "run", index), f"{problem} Make it `required`, or give it a `default`."
