"""Reading `tools.mcp`, a JSON file of MCP servers or the same written inline."""

from collections.abc import Collection, Sequence
from functools import partial
from os.path import expanduser
from pathlib import Path
from typing import Any

from bot.config.definition import ConfigError
from bot.config.document import Document, Place, quoted_key
from bot.config.reading.jsonc import is_blank, parse_jsonc
from bot.config.reading.text import read_text
from bot.config.reading.variables import Variables
from bot.config.tools.mcp_entry import BadMcpEntry
from bot.config.tools.mcp_settings import EntryReader
from bot.config.tools.sign_ins import stored_sign_ins
from bot.tools.mcp.server import McpServer, running
from bot.tools.mcp.settings import Settings

_PLACE: Place = ("tools", "mcp")
_WRAPPERS = ("mcpServers", "mcp", "servers")  # VS Code's settings.json has the last two, one in the other.


def read_servers(document: Document, directory: Path, variables: Variables, tools: Collection[str]) -> list[McpServer]:
    """Build the servers without starting them, and report problems to the document. `tools` are the names in use."""
    written = next((value for _, value in document.find("tools", "mcp")), None)
    if written is None or _PLACE in document.faulty:
        return []
    in_file = isinstance(written, str)
    source = f"{written}: " if in_file else ""
    try:
        place, entries = _unwrap(_read_file(directory / expanduser(written), document) if in_file else written)
    except ConfigError as error:
        document.report(_PLACE, str(error))
        return []
    if not isinstance(entries, dict):
        problem = "`mcp` must name a JSON file, or hold servers by name, as in `files: {url: …}`."
        document.report(_PLACE, source + problem)
        return []

    secrets = [value for at in document.filled if at[:2] == _PLACE for value in document.inserted(at)]
    reader = EntryReader(directory, variables, directory / expanduser(written) if in_file else None, secrets)
    by_prefix: dict[str, Settings] = {}
    for name, entry in entries.items():
        try:
            if name == "$schema" or not (settings := reader.read(name, entry)):
                continue
            for at, (variable, *_) in document.unset.items():
                if at[: len(place) + 1] == (*place, name):
                    raise BadMcpEntry("", f"{variable} is not set. Set it in {variables.file} or in the environment.")
            if first := by_prefix.get(settings.prefix):
                raise BadMcpEntry("", f"Its tools would have the same names as those of {first.name!r}. Rename one.")
            by_prefix[settings.prefix] = settings
        except BadMcpEntry as error:
            document.report((*place, name, error.key), f"{source}MCP server {quoted_key(name)}: {error}")

    def is_taken(prefix: str, name: str) -> bool:
        longer_prefixes = tuple(other for other in by_prefix if len(other) > len(prefix))
        return name in tools or name.startswith(longer_prefixes)

    return [McpServer(settings, partial(is_taken, prefix)) for prefix, settings in by_prefix.items()]


def ask_for_tools(servers: Sequence[McpServer], directory: Path) -> None:
    """Connect to each server once. Afterwards it has either its `tools` or a `problem`."""
    with stored_sign_ins(directory, servers) as sign_ins, running(servers, sign_ins):
        for server in servers:
            server.tried.wait()


def _read_file(file: Path, document: Document) -> Any:
    text = read_text(file, document.limits.config_bytes)
    if is_blank(text):
        raise ConfigError(f'{file}:1: The file is empty. Write {{"mcpServers": {{}}}}, or remove `tools.mcp`.')
    return parse_jsonc(file, text)


def _unwrap(written: Any) -> tuple[Place, Any]:
    """Find the servers, and their place, under the keys that other programs put around them."""
    place = _PLACE
    for wrapper in _WRAPPERS:
        inner = written.get(wrapper) if isinstance(written, dict) else None
        if isinstance(inner, dict) and not _is_server(inner):
            place, written = (*place, wrapper), inner
    return place, written


def _is_server(entry: dict[str, Any]) -> bool:
    return any(isinstance(entry.get(key), str | list) for key in ("command", "url"))
