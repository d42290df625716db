"""Reading the policy again for a running server, which keeps the agents and tools that it started with."""

from collections.abc import Iterator
from pathlib import Path

from bot.config.checks.references import agent_names
from bot.config.definition import Config, ConfigError
from bot.config.document import Document
from bot.config.loader import check_against_tools, policy_of, problems_in, read_document
from bot.config.reading.variables import read_variables
from bot.rules.policy import Policy

_RESTART = "A reload takes only the policy. To change agents or tools, restart the server."


def load_policy(path: Path, running: Config) -> Policy:
    """Raises ConfigError, also where the file's rules were written for other agents or tools than are running."""
    variables = read_variables(path.parent)
    document, sections = read_document(path, variables, has_model=True)
    if sections is None or document.problems or variables.problems:
        raise ConfigError(*problems_in(document, variables))

    tools = [tool for toolset in running.toolbox.toolsets for tool in toolset.tools]
    tools += [tool for agent in running.agents for tool in agent.offered]
    check_against_tools(document, {tool.name: tool for tool in tools}, running.servers)
    if problems := problems_in(document, variables, list(_left_behind(document, sections.policy, running))):
        raise ConfigError(*problems, _RESTART)
    return policy_of(sections, variables, document)


def _left_behind(document: Document, policy: Policy, running: Config) -> Iterator[str]:
    """Name what the running agents depend on, and the file no longer has."""
    for agent in running.agents:
        if agent.name not in agent_names(document):
            yield f"{document.file}: The server runs the agent {agent.name!r}, which is no longer here."
        for group in running.policy.groups:
            # Its name would come to mean a user group in Slack.
            if f"@{group}" in agent.users and group not in policy.groups:
                yield f"{document.file}: The `users` of {agent.name} name the group {group!r}, which is no longer here."
