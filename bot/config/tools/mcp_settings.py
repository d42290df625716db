"""Turning one entry of `tools.mcp` into a server's settings, with its variables and files filled in."""

import os
import re
from dataclasses import dataclass, field
from os.path import expanduser
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.config.definition import ConfigError
from bot.config.reading.substitution import EDITOR_SYNTAX, OPENCODE_SYNTAX, lacks_braces, substitute
from bot.config.reading.text import read_text
from bot.config.reading.variables import Variables
from bot.config.tools.mcp_entry import BadMcpEntry, McpEntry, McpSwitch
from bot.tools.credentials import names_a_credential, without_credentials
from bot.tools.fingerprints import fingerprint
from bot.tools.mcp.settings import Settings

_LONGEST_NAME = 40
_SECRET_NAME = re.compile("key|token|secret|pass|auth", re.IGNORECASE)
_FILE = re.compile(r"(?<!\$)\{file:([^}]*)\}")  # As opencode writes it.
_EXPECTED = {
    "model_type": "It must hold keys with their values. Give it a `command` or a `url`.",
    "string_type": "`{key}` must hold text. Put the value in quotes.",
    "dict_type": "`{key}` must hold names with their values.",
    "bool_type": "`{key}` is neither true nor false. Write one of them.",
}


@dataclass
class EntryReader:
    """Reads the entries of one `tools.mcp`, and gathers the secrets that it fills into them."""

    directory: Path
    variables: Variables
    file: Path | None
    """The JSON file. Inline, the config's parser has filled in the variables already."""
    secrets: list[str] = field(repr=False)
    """The value of every variable that was filled in so far."""
    credential_files: list[str] = field(default_factory=list, repr=False)
    """The contents of each `{file:…}` whose name is a credential's."""

    def read(self, name: str, written: Any) -> Settings | None:
        """Give a server's settings, or None if it is switched off. Raises BadMcpEntry."""
        try:
            switch = McpSwitch.model_validate(written)
            if switch.disabled or not switch.enabled:
                return None
            if not 0 < len(name) <= _LONGEST_NAME:
                raise BadMcpEntry("", f"Its name goes before each tool's. Use 1 to {_LONGEST_NAME} characters.")
            entry = McpEntry.model_validate(written, context=self._fill)
        except ValidationError as error:
            raise _first_problem(error) from None
        return self._settings(name, entry)

    def _settings(self, name: str, entry: McpEntry) -> Settings:
        cwd = self.directory / expanduser(entry.cwd)
        if not os.path.isdir(cwd):
            raise BadMcpEntry("cwd", "`cwd` is not a folder. Name one, relative to the config.")
        from_variables = [value for value in self.secrets if not os.path.isdir(value)]  # The model needs the paths.
        credentials = [value for key, value in (entry.whole_env | entry.headers).items() if _SECRET_NAME.search(key)]
        bare_tokens = [value.rpartition(" ")[2] for value in credentials]  # Without the "Bearer ".
        return Settings(
            name=name,
            fingerprint=self._fingerprint(entry),
            command=(expanduser(entry.command[0]), *entry.command[1:], *entry.args) if entry.command else (),
            env=entry.whole_env,
            cwd=cwd,
            url=entry.urls[0] if entry.urls else "",
            headers=entry.headers,
            timeout=entry.timeout,
            trust_hints=entry.trust_hints,
            legacy=entry.legacy,
            secrets=(*from_variables, *credentials, *bare_tokens),
            credentials=self._credentials(entry),
        )

    def _credentials(self, entry: McpEntry) -> tuple[str, ...]:
        """The values that are named as credentials are, each also without a "Bearer " before it. A path is none."""
        named = [(name, value) for name, value in self.variables.values.items() if value in self.secrets]
        named += (entry.whole_env | entry.headers).items()
        values = [value for name, value in named if names_a_credential(name) and not os.path.exists(value)]
        return (*values, *(value.rpartition(" ")[2] for value in values), *self.credential_files)

    def _fingerprint(self, entry: McpEntry) -> str:
        """Identify which server an entry reaches, and how it is set up. The config's own folder may move."""
        named = self.variables.values.items()
        credentials = [value for name, value in named if value in self.secrets and names_a_credential(name)]

        def outline(text: str, name: str = "") -> str:
            if names_a_credential(name) and "://" not in text:
                return ""
            text = re.sub(rf"^{re.escape(str(self.directory))}(?=/|$)", ".", text)
            return without_credentials(text, [*credentials, *self.credential_files])

        words = [*entry.command, *entry.args]
        flags = [before if re.fullmatch(r"-[\w-]+", before) else "" for before in ["", *words]]
        return fingerprint(
            [outline(word, "" if word.startswith("-") else flag) for word, flag in zip(words, flags, strict=False)],
            {name: outline(value, name) for name, value in entry.whole_env.items()},
            outline(entry.cwd),
            [outline(url) for url in entry.urls],
            {name.lower(): outline(value, name) for name, value in entry.headers.items()},
        )

    def _fill(self, written: str) -> str:
        """Fill in a value's variables, and then the files that it names. What a file holds is taken as it is."""
        if self.file and lacks_braces(written):
            raise BadMcpEntry("", "One of its values is a variable without braces. Write it as ${NAME}.")
        return _FILE.sub(lambda named: self._contents(named[1]), self._fill_variables(written))

    def _contents(self, name: str) -> str:
        path = (self.file.parent if self.file else self.directory) / expanduser(name.strip())
        try:
            contents = read_text(path).strip()
        except ConfigError as error:
            raise BadMcpEntry("", f"Sayso cannot fill in {{file:…}}. {error}") from None
        self.secrets.append(contents)
        if names_a_credential(path.stem):
            self.credential_files.append(contents)
        return contents

    def _fill_variables(self, written: str) -> str:
        folders = {"workspaceFolder": str(self.directory), "userHome": expanduser("~")}
        result = substitute(written, self.variables.values, EDITOR_SYNTAX if self.file else OPENCODE_SYNTAX, folders)
        if result.unfilled:
            variable, file = result.unfilled[0], self.variables.file
            if variable.name.isidentifier():
                raise BadMcpEntry("", f"{variable.name} is not set. Set it in {file} or in the environment.")
            raise BadMcpEntry("", f"Sayso cannot fill in {variable.written}. Write ${{NAME}}, and set NAME in {file}.")
        self.secrets += [result.text[start:end] for start, end in result.spans]
        return result.text


def _first_problem(error: ValidationError) -> BadMcpEntry:
    problem = error.errors()[0]
    key = str(problem["loc"][0]) if problem["loc"] else ""
    if problem["type"] == "value_error":
        return BadMcpEntry(key, str(problem["ctx"]["error"]))
    return BadMcpEntry(key, _EXPECTED.get(problem["type"], "`{key}` is not valid. Correct it.").format(key=key))
