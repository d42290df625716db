"""Loading a config only to try its rules, where there may be no model key, no credentials and no MCP server.

What the rules say must be whole: a mistake or an unset variable in the policy is an error. A tool that cannot be loaded
is only left out, and `gaps` says why.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from bot.config.definition import ConfigError
from bot.config.document import Document, Place, is_helper_argument
from bot.config.loader import build_agent, check_against_tools, check_document, parse_config, problems_in
from bot.config.reading.substitution import UnfilledVariable
from bot.config.reading.variables import Variables, read_variables
from bot.config.tools.commands import with_command_tools
from bot.config.tools.http import with_http_tools
from bot.config.tools.mcp import ask_for_tools, read_servers
from bot.config.tools.python import import_tools
from bot.models import Model
from bot.rules.policy import Policy
from bot.runs.definition import Agent
from bot.tools import Tool
from bot.tools.mcp.server import McpServer

_POLICY = ("rules", "groups", "default_approvers", "admins")
_NOT_FOR_RULES: dict[tuple[str, ...], tuple[str, ...]] = {
    (): ("model", "slack", "concurrency", "shutdown_grace", "retention", "timezone", "triggers"),
    ("agents", "*"): ("model", "users", "max_turns", "max_tool_calls", "token_budget"),
    ("tools", "http", "*"): ("timeout",),
    ("tools", "commands", "*"): ("timeout", "cwd"),
}
_ANY_VALUE = "1"
"""It passes for a word, a host or a port."""
_NEVER_ASKED = Model(name="none", api_key="none")


@dataclass(frozen=True)
class RulesConfig:
    policy: Policy
    agents: tuple[Agent, ...]
    """With the tools that could be loaded. None of those may be run."""
    globs: Mapping[str, tuple[str, ...]]
    """Each agent's `tools`."""
    gaps: tuple[str, ...]
    """Why some tools are not known."""
    silent_servers: tuple[McpServer, ...]
    """The MCP servers that did not list their tools."""
    lacks_others: bool
    """Whether tools of any name may be missing too."""

    def may_have_unlisted(self, agent: Agent, tool: str) -> bool:
        """Whether the agent may have this tool, although it could not be loaded."""
        may_exist = self.lacks_others or any(server.settings.may_match(tool) for server in self.silent_servers)
        return may_exist and any(fnmatchcase(tool, glob) for glob in self.globs[agent.name])

    def read_only_if_unlisted(self, tool: str) -> bool | None:
        """None where only the tool could say. An MCP server's word for it counts only with `trust_hints`."""
        servers = [server for server in self.silent_servers if server.settings.may_match(tool)]
        return False if servers and not any(server.settings.trust_hints for server in servers) else None


def load_rules(path: Path, *, connect: bool) -> RulesConfig:
    """Raises ConfigError. With `connect`, each MCP server that has its variables is asked for its tools."""
    variables = read_variables(path.parent)
    document = parse_config(path, variables, stand_in=_stand_in)
    _remove_what_rules_ignore(document)
    sections = check_document(document, has_model=True)
    if sections is None or document.problems or variables.problems:
        raise ConfigError(*problems_in(document, variables))

    variables.export()
    tools, servers, gaps = _load_tools(document, variables)
    lacks_others = bool(gaps)
    if connect:
        ask_for_tools(servers, path.parent.resolve())
        gaps += [server.down for server in servers if server.problem]
    agents = tuple(build_agent(name, each, _NEVER_ASKED, tools, servers) for name, each in sections.agents.items())

    if not lacks_others:
        listed = [tool for server in servers for tool in server.tools]
        listed += [tool for agent in agents for tool in agent.offered]
        document.faulty |= set(filter(is_helper_argument, document.unset))  # A stand-in need not fit its parameter.
        check_against_tools(document, {tool.name: tool for tool in listed} | tools, servers)
    if problems := problems_in(document, variables):
        raise ConfigError(*problems)
    return RulesConfig(
        policy=sections.policy,
        agents=agents,
        globs={agent.name: each.tools for agent, each in zip(agents, sections.agents.values(), strict=True)},
        gaps=tuple(gaps),
        silent_servers=tuple(server for server in servers if not server.tools),
        lacks_others=lacks_others,
    )


def _stand_in(place: Place, variable: UnfilledVariable) -> str | None:
    """What to put for a variable that is not set. None where its value could change what the rules say of a call."""
    match place:
        case (key, *_) if key in _POLICY and not is_helper_argument(place):
            return None
        case ("agents", _, "tools" | "subagents", *_) | ("tools", "python", *_) | ("limits", *_):
            return None
        case ("tools", "http" | "commands", _, "read_only" | "parameters", *_):
            return None
        case ("tools", "http", _, "url") if variable.start == 0:
            return "https://unset.invalid/"
    return _ANY_VALUE


def _remove_what_rules_ignore(document: Document) -> None:
    for pattern, keys in _NOT_FOR_RULES.items():
        for _, section in document.find(*pattern):
            for key in keys if isinstance(section, dict) else ():
                section.pop(key, None)


def _load_tools(document: Document, variables: Variables) -> tuple[dict[str, Tool], list[McpServer], list[str]]:
    """The tools and the MCP servers that can be loaded, and what is wrong with the others."""
    scratch, directory = document.without_problems(), document.file.parent.resolve()
    python_tools, python_problems = import_tools(scratch, directory)
    tools = with_http_tools(scratch, variables, python_tools or {}) or python_tools or {}
    stand_ins = {name: _ANY_VALUE for names in document.unset.values() for name in names}
    filled = replace(variables, values=stand_ins | variables.values)
    tools = with_command_tools(scratch, filled, directory, tools) or tools
    servers = read_servers(scratch, directory, variables, tools)
    return tools, servers, problems_in(scratch, variables, python_problems)
