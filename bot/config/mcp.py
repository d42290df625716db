"""`tools.mcp`: MCP servers as Claude Desktop, VS Code, Cursor and opencode write them, in a file or inline."""

import json
import os
import re
from collections.abc import Callable, Collection
from functools import partial
from os.path import expanduser
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from bot.config.definition import ConfigError
from bot.config.document import Document, Place, quoted_key
from bot.config.text import own_limits, read_text
from bot.config.variables import WITHOUT_BRACES, Variables
from bot.text.durations import Duration
from bot.text.spelling import closest
from bot.text.urls import web_address
from bot.tools.mcp.server import Server
from bot.tools.mcp.settings import Settings

_AT: Place = ("tools", "mcp")
_KEYS = ("command", "args", "env", "environment", "cwd", "url", "serverUrl", "httpUrl", "headers", "type")
_KEYS_OF_ANY = ("disabled", "enabled", "timeout", "trust_hints", "legacy")
_LONGEST_NAME = 40
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_VARIABLE = re.compile(r"\$\$\{|\$\{(?:env:)?(?P<name>[^}]*?)(?::-(?P<default>[^}]*))?\}|\{env:(?P<bare>\w+)\}")


class _Wrong(Exception):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def read_servers(document: Document, directory: Path, variables: Variables, tools: Collection[str]) -> list[Server]:
    """Nothing is started. `tools` are the names that are taken. Problems are noted in the document."""
    written = next((value for _, value in document.find("tools", "mcp")), None)
    if written is None or _AT in document.faulty:
        return []
    fill: Callable[[str], str] = str  # The YAML's variables are filled in already.
    source, at = "", _AT
    secrets = [value for place in document.filled if place[:2] == _AT for value in document.inserted(place)]
    if isinstance(written, str):
        source, fill = f"{written}: ", partial(_fill, variables, directory, secrets)
        try:
            written = _read_json(directory / expanduser(written), own_limits(document.file).config_bytes)
        except ConfigError as error:
            document.report(_AT, str(error))
            return []
    for wrapper in ("mcpServers", "mcp", "servers"):  # VS Code's settings.json has the last two, one in the other.
        if isinstance(written, dict) and isinstance(inner := written.get(wrapper), dict) and not _is_server(inner):
            written, at = inner, (*at, wrapper)
    if not isinstance(written, dict):
        document.report(
            _AT, f"{source}`mcp` must name a JSON file, or hold servers by name, as in `files: {{url: …}}`."
        )
        return []

    found: dict[str, Settings] = {}
    for name, entry in written.items():
        try:
            settings = None if name == "$schema" else _settings(name, entry, directory, fill, secrets)
            if settings and (first := found.setdefault(settings.prefix, settings)) is not settings:
                raise _Wrong("", f"Its tools would have the same names as those of {first.name!r}. Rename one.")
        except _Wrong as wrong:
            document.report((*at, name, wrong.key), f"{source}MCP server {quoted_key(name)}: {wrong}")

    def taken(prefix: str, name: str) -> bool:
        return name in tools or any(name.startswith(other) and len(other) > len(prefix) for other in found)

    return [Server(settings, partial(taken, prefix)) for prefix, settings in found.items()]


def _is_server(entry: dict[str, Any]) -> bool:
    return any(isinstance(entry.get(key), str | list) for key in ("command", "url"))


def _read_json(file: Path, most: int) -> Any:
    """Comments and trailing commas become blanks, so that an error's line is still right."""
    text = read_text(file, most)
    for extra in (r"//[^\n]*|/\*[\s\S]*?\*/", r",(?=\s*[}\]])"):
        text = re.sub(f"({_STRING})|{extra}", lambda found: found[1] or re.sub(r".", " ", found[0]), text)
    if not text.strip():
        raise ConfigError(f'{file}:1: The file is empty. Write {{"mcpServers": {{}}}}, or remove `tools.mcp`.')
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        fix = "Remove the ``` lines" if text.lstrip().startswith("```") else "Check its quotes, commas and brackets"
        raise ConfigError(f"{file}:{line}: This is not valid JSON. {fix}.") from None
    _refuse_repeats(file, text)
    return value


def _refuse_repeats(file: Path, text: str) -> None:
    """JSON lets the last one win, so a stray `"trust_hints": true` would open a gate unseen."""
    objects: list[dict[str, int]] = []
    for token in re.finditer(rf"({_STRING})(\s*:)?|[{{}}]", text):
        if token[0] == "{":
            objects.append({})
        elif token[0] == "}":
            objects.pop()
        elif token[2] and (first := objects[-1].setdefault(key := json.loads(token[1]), token.start())) < token.start():
            line, earlier = (text.count("\n", 0, at) + 1 for at in (token.start(), first))
            raise ConfigError(f"{file}:{line}: {quoted_key(key)} is already set on line {earlier}. Keep only one.")


def _fill(variables: Variables, directory: Path, secrets: list[str], text: str) -> str:
    if re.fullmatch(WITHOUT_BRACES, text):
        raise _Wrong("", "One of its values is a variable without braces. Write it as ${NAME}.")
    places = {"workspaceFolder": str(directory), "userHome": expanduser("~")}

    def value(found: re.Match[str]) -> str:
        name = found["name"] or found["bare"] or ""
        if found[0] == "$${":
            return "${"
        if name in variables.values:
            secrets.append(variables.values[name])
            return variables.values[name]
        if name in places or found["default"] is not None:
            return places.get(name, found["default"])
        if not name.isidentifier():
            raise _Wrong("", f"Sayso cannot fill in {found[0]}. Write ${{NAME}}, and set NAME in {variables.file}.")
        raise _Wrong("", f"{name} is not set. Set it in {variables.file} or in the environment.")

    return _VARIABLE.sub(value, text)


def _settings(
    name: str, entry: Any, directory: Path, fill: Callable[[str], str], secrets: list[str]
) -> Settings | None:
    if not isinstance(entry, dict):
        raise _Wrong("", "It must hold keys with their values. Give it a `command` or a `url`.")
    entry = {key: value for key, value in entry.items() if value is not None}
    if _flag(entry, "disabled") or not _flag(entry, "enabled", default=True):
        return None
    for key in entry.keys() - {*_KEYS, *_KEYS_OF_ANY, "disabledTools", "enabledTools"}:
        # Other programs keep their own keys in the same file, so only a near miss is taken for a mistake.
        if key == "envFile":
            raise _Wrong(key, "`envFile` is not read. List the variables under `env`, as NAME: ${NAME}.")
        if meant := closest(key, (*_KEYS, *_KEYS_OF_ANY)):
            raise _Wrong(key, f"Unknown key {quoted_key(key)}. Did you mean {meant!r}?")
    if not 0 < len(name) <= _LONGEST_NAME:
        raise _Wrong("", f"Its name goes before each tool's. Use 1 to {_LONGEST_NAME} characters.")
    if entry.get("type") in ("sse", "ws", "websocket"):
        raise _Wrong(
            "type", "Only stdio and streamable HTTP are spoken. Use its HTTP address, which often ends in /mcp."
        )

    def text(key: str, value: Any) -> str:
        if isinstance(value, dict | list) or value is None:
            raise _Wrong(key, f"`{key}` must hold text. Put the value in quotes.")
        return fill(value) if isinstance(value, str) else json.dumps(value)

    def texts(key: str) -> list[str]:
        value = entry.get(key, [])
        return [text(key, each) for each in (value if isinstance(value, list) else [value])]

    def pairs(key: str) -> dict[str, str]:
        if not isinstance(value := entry.get(key, {}), dict):
            raise _Wrong(key, f"`{key}` must hold names with their values.")
        return {name: text(key, each) for name, each in value.items() if each is not None}

    command, urls = texts("command"), [*texts("url"), *texts("serverUrl"), *texts("httpUrl")]
    if bool(command) + len(urls) != 1 or command[:1] == [""]:
        raise _Wrong("", "It needs either a `command` or a `url`. Give it exactly one.")
    if urls and (re.search(r"\s", urls[0]) or not web_address(urls[0])):
        raise _Wrong("url", "`url` is not a web address. Write one such as https://example.com/mcp.")
    env, headers = pairs("environment") | pairs("env"), {k: v.strip() for k, v in pairs("headers").items()}
    if not all(re.fullmatch(r"[\w-]+: [ -~]*", f"{key}: {value}", re.ASCII) for key, value in headers.items()):
        raise _Wrong("headers", "A header holds a line break or a character outside ASCII. Remove it.")
    cwd = directory / expanduser(text("cwd", entry.get("cwd", "")))
    if not os.path.isdir(cwd):
        raise _Wrong("cwd", "`cwd` is not a folder. Name one, relative to the config.")
    command = [*map(expanduser, command[:1]), *command[1:], *texts("args")] if command else []
    secrets = [value for value in secrets if not os.path.isdir(value)]  # The model needs the paths in an error.
    private = [value for key, value in (env | headers).items() if re.search("(?i)key|token|secret|pass|auth", key)]
    return Settings(
        name=name,
        command=tuple(command),
        env=env,
        cwd=cwd,
        url=urls[0] if urls else "",
        headers=headers,
        timeout=_seconds(text("timeout", entry.get("timeout", Settings.timeout))),
        trust_hints=_flag(entry, "trust_hints"),
        legacy=_flag(entry, "legacy"),
        secrets=(*secrets, *private, *(value.rpartition(" ")[2] for value in private)),
    )


def _flag(entry: dict[str, Any], key: str, *, default: bool = False) -> bool:
    written = str(entry.get(key, default)).lower()
    if written not in ("true", "false"):
        raise _Wrong(key, f"`{key}` is neither true nor false. Write one of them.")
    return written == "true"


def _seconds(written: str) -> float:
    """Some programs count this in seconds, and others in milliseconds."""
    if re.fullmatch(r"\d{1,9}(\.\d+)?", written) and (number := float(written)):
        return number / 1000 if number >= 1000 else number
    try:
        return TypeAdapter(Duration).validate_python(written).total_seconds()
    except ValueError:
        raise _Wrong("timeout", "`timeout` is not a length of time. Write one such as 30s or 5m.") from None
