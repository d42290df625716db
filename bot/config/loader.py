"""Loading `sayso.yml`: parse it, check it, import its tools, and build the agents and the policy."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import ValidationError

from bot.config.checks.arguments import check_arguments
from bot.config.checks.known_tools import KnownTools
from bot.config.checks.references import check_agents, check_globs, check_people, check_rule_agents, check_rule_ids
from bot.config.definition import Config, ConfigError
from bot.config.document import Document, is_helper_argument
from bot.config.reading.nodes import StandIn
from bot.config.reading.parser import parse
from bot.config.reading.variables import Variables, read_variables
from bot.config.sections import AgentSection, Sections
from bot.config.tools.commands import with_command_tools
from bot.config.tools.http import with_http_tools
from bot.config.tools.mcp import ask_for_tools, read_servers
from bot.config.tools.python import import_tools
from bot.config.triggers import check_triggers
from bot.config.validation import read_sections
from bot.models import Model
from bot.rules.policy import Policy
from bot.runs.definition import Agent
from bot.tools import Tool
from bot.tools.builtin.question import QUESTION
from bot.tools.builtin.task import TASK, TaskTool
from bot.tools.mcp.server import McpServer
from bot.tools.mcp.toolset import McpToolset
from bot.tools.toolset import LocalToolset, Toolbox
from storage.redaction import replace_secrets

_SHORTEST_SECRET = 8
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL|DSN|URL", re.IGNORECASE)
_API_KEYS = [("model", "api_key"), ("agents", "*", "model", "api_key")]


def load(path: Path, *, model: Model | None = None, connect: bool = False) -> Config:
    """Read a config and import its tools, or raise a ConfigError. `model` stands in where the file names none.

    With `connect`, each MCP server is asked for its tools once, so that what the file says of them is checked too.
    """
    path = Path(path)
    directory = path.parent.resolve()
    variables = read_variables(path.parent)
    document, sections = read_document(path, variables, has_model=model is not None)
    variables.export()
    tools, python_problems = import_tools(document, directory)
    tools = with_http_tools(document, variables, tools)
    tools = with_command_tools(document, variables, directory, tools)
    children = [child for _, child in document.strings("agents", "*", "subagents")]
    built_in = [QUESTION, *([TaskTool(children)] if children else [])]
    known_tools = None if tools is None else {tool.name: tool for tool in built_in} | tools
    if tools and TASK in tools:
        clash = f"Sub-agents need the name {TASK!r}, which one of your tools has. Rename that tool."
        for place, _ in document.find("agents", "*", "subagents"):
            document.report(place, clash)
    servers = read_servers(document, directory, variables, tools or ())
    if connect and known_tools is not None and not document.problems:
        ask_for_tools(servers, directory)
        known_tools |= {tool.name: tool for server in servers for tool in server.tools}
    check_against_tools(document, known_tools, servers)

    problems = problems_in(document, variables, python_problems)
    if problems or sections is None or tools is None:
        raise ConfigError(*problems)
    return Config(
        agents=tuple(
            build_agent(name, each, sections.model or model, tools, servers) for name, each in sections.agents.items()
        ),
        servers=tuple(servers),
        policy=policy_of(sections, variables, document),
        directory=directory,
        concurrency=sections.concurrency,
        shutdown_grace=sections.shutdown_grace,
        retention=sections.retention,
        workspaces=sections.slack.workspaces,
        public_url=sections.slack.url,
        trust_emails=sections.slack.trust_emails,
        limits=sections.limits,
        timezone=sections.timezone,
        triggers=tuple(each.build(name) for name, each in sections.triggers.items()),
        toolbox=Toolbox(
            toolsets=(LocalToolset(tuple(tools.values())), McpToolset(servers, ["*"])),
        ),
    )


def read_document(path: Path, variables: Variables, *, has_model: bool) -> tuple[Document, Sections | None]:
    """Parse a config, and note in the document all that is wrong with it apart from its tools."""
    document = parse_config(path, variables)
    return document, check_document(document, has_model=has_model)


def parse_config(path: Path, variables: Variables, *, stand_in: StandIn | None = None) -> Document:
    """Parse a config. If it cannot be read at all, the error also has the problems of its `.env`."""
    try:
        return parse(path, variables, stand_in=stand_in)
    except ConfigError as error:
        raise ConfigError(*variables.problems, *error.problems) from None


def check_document(document: Document, *, has_model: bool) -> Sections | None:
    """Run every check that needs no tools. Gives the sections, or None if they do not validate."""
    check_agents(document, has_model=has_model)
    check_people(document)
    check_rule_agents(document)
    check_rule_ids(document)
    check_triggers(document)
    return read_sections(document)


def reads_threads(path: Path) -> bool:
    """Whether an agent in a config reads threads. It imports no tools, and needs no variable but that key's own."""
    document = parse(path, read_variables(path.parent))
    for place, written in document.find("agents", "*", "read_threads"):
        try:
            if AgentSection.model_validate({"read_threads": written}).read_threads:
                return True
        except ValidationError:
            where = f"{path}:{document.lines[place]}"
            raise ConfigError(f"{where}: 'read_threads' is neither true nor false. Write one of them.") from None
    return False


def check_against_tools(document: Document, tools: dict[str, Tool] | None, servers: Sequence[McpServer]) -> None:
    """Note in the document what it wrongly says of tools. `tools` is None if some failed to load."""

    def may_be_unlisted(glob: str) -> bool:
        """Whether a glob may be meant for an MCP server that has not listed its tools."""
        unread = document.has_fault_under("tools", "mcp")
        return unread or any(server.settings.may_match(glob) and not server.tools for server in servers)

    check_globs(document, tools, may_be_unlisted)
    check_arguments(document, KnownTools(tools or {}, may_be_unlisted))


def problems_in(document: Document, variables: Variables, others: Sequence[str] = ()) -> list[str]:
    """Every problem that was found, once, with no secret in it."""
    labels = _secret_labels(variables, document)
    found = [replace_secrets(problem, labels) for problem in [*document.problems, *others]]
    return list(dict.fromkeys([*variables.problems, *found]))


def build_agent(
    name: str, section: AgentSection, shared: Model | None, tools: dict[str, Tool], servers: list[McpServer]
) -> Agent:
    model = section.model or shared
    assert model, "check_agents reports an agent without a model"
    return Agent(
        name=unicodedata.normalize("NFC", name),
        description=section.description,
        prompt=section.prompt,
        model=model,
        tools=tuple(tool for tool in tools.values() if any(fnmatchcase(tool.name, glob) for glob in section.tools)),
        mcp=McpToolset([each for each in servers if any(map(each.settings.may_match, section.tools))], section.tools),
        subagents=section.subagents,
        users=section.users,
        max_turns=section.max_turns,
        max_tool_calls=section.max_tool_calls,
        token_budget=section.token_budget,
        read_threads=section.read_threads,
    )


def _secret_labels(variables: Variables, document: Document) -> dict[str, str]:
    """Say what stands for each secret in a problem. An exception from a tools file can quote anything that it read."""
    labels = {value: f"${{{name}}}" for name, value in variables.values.items() if _SECRET_NAME.search(name)}
    for pattern in _API_KEYS:
        labels |= {key: "the API key" for _, key in document.find(*pattern) if isinstance(key, str)}
    # A value that still holds ${ is a variable that was not filled in, and the problem must be able to name it.
    return {value: label for value, label in labels.items() if len(value) >= _SHORTEST_SECRET and "${" not in value}


def policy_of(sections: Sections, variables: Variables, document: Document) -> Policy:
    """The policy, with the secrets that its helper calls are given."""
    return replace(sections.policy, helper_secrets=tuple(_secrets_in_helper_calls(variables, document)))


def _secrets_in_helper_calls(variables: Variables, document: Document) -> list[str]:
    """The variables' values to mask in what helpers answer. Masking a plain `1` or `prod` would garble a preview."""
    named_as_secret = {value for name, value in variables.values.items() if _SECRET_NAME.search(name)}
    used = [value for place in document.filled if is_helper_argument(place) for value in document.inserted(place)]
    return [value for value in used if len(value) >= _SHORTEST_SECRET or value in named_as_secret]
