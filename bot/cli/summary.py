"""What a valid config means, for `sayso check`."""

from collections.abc import Iterator

from bot.approvals.rules import Facts
from bot.config import Config


def summary(config: Config) -> Iterator[str]:
    for agent in config.agents:
        yield f"{agent.name} ({agent.model.name})"
        width = max((len(tool.name) for tool in agent.tools), default=0)
        for tool in agent.tools:
            terms = config.policy.terms(Facts(tool.name, agent=agent.name), read_only=tool.read_only)
            what = {"allow": "runs unasked", "deny": "is denied", "ask": f"waits for {', '.join(terms.approvers)}"}
            yield f"  {tool.name:<{width}}  {what[terms.action]}" + (f" (rule {terms.rule})" if terms.rule else "")
