"""A tool that runs one program, written in the config. No shell stands between."""

import os
import shutil
import signal
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.contract import ToolResult
from bot.tools import json_arguments
from bot.tools.command.process import Captured, Finished, run_process
from bot.tools.command.text import CommandText
from bot.tools.credentials import surely_names_a_credential, without_credentials
from bot.tools.definition import Arguments, BadArguments, Context, NotStarted, OutcomeUnknown, Tool
from bot.tools.fingerprints import fingerprint
from bot.tools.json_schemas import listed_values
from bot.tools.outcomes import ErrorResult, NotCallable, Outage, Outcome, Output
from bot.tools.template import Placeholder, Template, spell
from storage.records import CommandLine
from storage.redaction.secrets import scrub, without_half_a_secret

MOST_ARGUMENT_BYTES = 100_000
"""Linux starts no process with an argument of 128 KiB."""


@dataclass(kw_only=True, eq=False)
class CommandTool(Tool):
    words: tuple[CommandText, ...]
    """The program, and then its arguments."""
    cwd: CommandText
    """Absolute."""
    env: dict[str, CommandText]
    stdin: CommandText | None
    optional: frozenset[str]
    """The parameters that may have no value."""
    secrets: tuple[str, ...] = field(repr=False)
    """The values of the variables in all of these."""
    credentials: tuple[str, ...] = field(repr=False)
    """Those of them that only say who is calling."""
    stops_itself: bool = True

    @property
    def fingerprint(self) -> str:
        """A hash of the command. All that a card shows counts as it is written, even if it looks like a credential."""
        on_the_card = [*self.words, self.cwd, *([self.stdin] if self.stdin else [])]
        env = {
            name: "" if _is_credential(name, text) else self._without_credentials(text)
            for name, text in self.env.items()
        }
        written = [[repr(part) for part in text.outline.parts] for text in on_the_card]
        return fingerprint(len(self.words), written, list(map(self._without_credentials, on_the_card)), env)

    def _without_credentials(self, text: CommandText) -> str:
        """A text with its variables' values, but for credentials."""
        placeholders = {name: f" <{name}> " for name in text.real.names}
        return without_credentials(text.real.fill(placeholders), self.credentials)

    def validate(self, raw: dict[str, Any]) -> Arguments:
        arguments = json_arguments.validate(self.parameters, raw)
        if any(isinstance(value, float) for value in arguments.values.values()):
            whole = json_arguments.with_integers(self.parameters, arguments.values)
            arguments = json_arguments.validate(self.parameters, whole)
        self.argv(arguments.values)  # Nobody is asked to approve what would not be run.
        self._input(arguments.values)
        return arguments

    def argv(self, values: dict[str, Any]) -> list[str]:
        """The program and its arguments, or raise BadArguments."""
        argv: list[str] = []
        options_have_ended = False
        for text in self._given(values):
            word = text.real.fill(values, _without_nul)
            if len(word.encode(errors="replace")) > MOST_ARGUMENT_BYTES:
                raise BadArguments(f"Invalid arguments: a program takes at most {MOST_ARGUMENT_BYTES:,} bytes in one.")
            if word.startswith("-") and not options_have_ended:
                self._refuse_chosen_option(text.real, values)
            options_have_ended |= text.real.parts == ("--",)
            argv.append(word)
        return argv

    def _given(self, values: dict[str, Any]) -> list[CommandText]:
        return [text for text in self.words if not self._is_left_out(text, values)]

    def _is_left_out(self, text: CommandText, values: dict[str, Any]) -> bool:
        name = text.real.whole
        return name is not None and name in self.optional and values.get(name) is None

    def _refuse_chosen_option(self, word: Template, values: dict[str, Any]) -> None:
        """Refuse an option that a value would make or name, as in `{name}` and `--{name}`, but not `--to={name}`."""
        before = ""
        for part in word.parts:
            if before.strip("-"):
                return
            if not isinstance(part, Placeholder):
                before += part
            elif values[part.name] in listed_values(self.parameters, part.name):
                before += spell(values[part.name])
            else:
                raise BadArguments(
                    f"Invalid arguments: the program would read {part.name} as an option, since its word would "
                    "start with a dash. Send another value."
                )

    def _input(self, values: dict[str, Any]) -> str:
        if self.stdin is None or self._is_left_out(self.stdin, values):
            return ""
        return self.stdin.real.fill(values, _without_nul)

    def command_line(self, shown: dict[str, Any]) -> CommandLine | None:
        try:
            line = " ".join(text.shown_as_word(shown) for text in self._given(shown))
            if self.stdin is None or self._is_left_out(self.stdin, shown):
                return CommandLine(line, self.cwd.shown({}))
            if name := self.stdin.real.whole:
                return CommandLine(line, self.cwd.shown({}), stdin_argument=name)
            return CommandLine(line, self.cwd.shown({}), stdin=self.stdin.shown(shown))
        except BadArguments:
            return None  # The tool has changed since the call was made, and will not run it.

    def find_program(self) -> str:
        """The program's file: by its path from `cwd`, or on the `PATH` in `env` or else Sayso's. Raises NotStarted."""
        cwd, name = self.cwd.real.fill({}), self.words[0].real.fill({})
        if not os.path.isdir(cwd):
            raise NotStarted(f"its directory {self.cwd.shown({})} does not exist.")
        path = self.env["PATH"].real.fill({}) if "PATH" in self.env else os.environ.get("PATH", os.defpath)
        folders = os.pathsep.join(os.path.join(cwd, folder) for folder in path.split(os.pathsep) if folder)
        if found := shutil.which(os.path.join(cwd, name) if "/" in name else name, path=folders):
            return found
        raise NotStarted(f"its program {self.words[0].shown({})} was not found, or is not executable.")

    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        try:
            finished = self._start_and_wait(values)
        except BadArguments as error:
            return ToolResult(output=str(error), is_error=True)
        return ToolResult(output=self._describe(finished), is_error=finished.status != 0)

    def consult(self, values: dict[str, Any], ctx: Context) -> Outcome:
        try:
            finished = self._start_and_wait(values)
        except NotStarted as error:
            return NotCallable(f"{self.name} could not be called: {error}")
        except OutcomeUnknown as error:
            return self.outage(error)
        if finished.status == 0:
            return Output(self._text(finished.stdout))
        return ErrorResult(self._describe(finished)) if finished.status > 0 else Outage(self._describe(finished))

    def _start_and_wait(self, values: dict[str, Any]) -> Finished:
        return run_process(
            self.find_program(),
            self.argv(values),
            cwd=Path(self.cwd.real.fill({})),
            env={name: text.real.fill({}) for name, text in self.env.items()},
            stdin=self._input(values),
            timeout=self.timeout,
        )

    def _describe(self, finished: Finished) -> str:
        """How a process ended, as the model reads it."""
        ending = f"Exit status {finished.status}"
        if (number := -finished.status) > 0:
            ending = f"Ended by signal {number} ({signal.strsignal(number)}). It may have done part of its work."
        stdout, stderr = self._text(finished.stdout).rstrip(), self._text(finished.stderr).rstrip()
        return "\n".join(filter(None, [ending, stdout, stderr and f"Standard error:\n{stderr}"]))

    def _text(self, output: Captured) -> str:
        """A stream as text without secrets: programs quote their settings, above all in errors."""
        text: str = scrub(output.kept.decode(errors="replace"), self.secrets)
        if output.size > output.most:
            text = without_half_a_secret(text, self.secrets)
            text += f"\n[Cut at about {output.most // 1000} kB, of {output.size:,} bytes.]"
        return text


def _is_credential(name: str, text: CommandText) -> bool:
    """Whether an entry of `env` only says who is calling. An address says where the call goes, whatever its name."""
    return surely_names_a_credential(name) and "://" not in text.real.fill({})


def _without_nul(name: str, text: str, _: str) -> str:
    if "\0" in text:
        raise BadArguments(f"Invalid arguments: {name} holds a NUL character, which a program cannot be given.")
    return text
