"""For `sayso doctor`: whether the tools of looked-up groups answer, and whom they name."""

from collections.abc import Generator
from contextlib import closing

from bot.approvals.lookup_job import Failed, read_group
from bot.config import Config
from bot.rules.people import is_email
from bot.runs.engine import Engine
from bot.slack.doctor import Finding
from storage.db.database import Database


def check_lookups(config: Config) -> Generator[Finding, None, list[str]]:
    """Read each group that needs no call to go by. Returns the emails that they name."""
    policy, emails = config.policy, list[str]()
    if not policy.lookups:
        return emails
    local = {tool.name for toolset in config.toolbox.toolsets if not toolset.is_remote for tool in toolset.tools}
    with closing(Database("sqlite://")) as unused:
        engine = Engine(unused, config.agents, policy, "server", config.limits, config.timezone, config.toolbox)
        for name, group in policy.lookups.items():
            inputs = [*(f"args.{argument}" for argument in group.arguments), *group.variables]
            if inputs:
                yield Finding("note", f"@{name}", f"Not tried, since it depends on a call's {', '.join(inputs)}.")
                continue
            if group.tool not in local:
                yield Finding("note", f"@{name}", f"Not tried, since {group.tool} is an MCP server's.")
                continue
            found = read_group(engine, policy.lookup_calls[group.version], {"args": {}})
            if isinstance(found, Failed):
                yield Finding("FAIL", f"@{name}", " ".join(found.why.split()))
            elif found:
                yield Finding("ok", f"@{name}", f"{group.tool} names {', '.join(found)}.")
                emails += filter(is_email, found)
            else:
                yield Finding("FAIL", f"@{name}", f"{group.tool} names nobody just now. Check its `args` and `pick`.")
    return emails
