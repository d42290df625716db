"""The keys of `sayso.yml`."""

import re
from typing import Annotated, Any
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from bot.config.definition import ANY_WORKSPACE, Config
from bot.config.public_url import public_url
from bot.config.tools.commands import CommandSection
from bot.config.tools.http import HttpSection
from bot.config.triggers import TriggerSection
from bot.limits import DEFAULTS, Limits
from bot.models import Model
from bot.rules.lookups import Lookup
from bot.rules.people import ANYONE, Members, Names, Users, listed
from bot.rules.policy import Policy
from bot.rules.rules import Globs, Rule
from bot.text.durations import Duration
from bot.text.spelling import closest


def _has_members(members: tuple[str, ...]) -> tuple[str, ...]:
    if not members:
        raise ValueError("This group is empty, so it would admit nobody. Name at least one person")
    return members


_MEMBERS: TypeAdapter[tuple[str, ...]] = TypeAdapter(Annotated[Members, AfterValidator(_has_members)])


def _group(written: object) -> tuple[str, ...] | Lookup:
    return Lookup.model_validate(written) if isinstance(written, dict) else _MEMBERS.validate_python(written)


def _workspaces(written: tuple[str, ...]) -> tuple[str, ...]:
    if [name.strip().lower() for name in written] == [ANY_WORKSPACE]:
        return (ANY_WORKSPACE,)
    # One variable may hold the whole list.
    ids = tuple(id for each in written for id in each.replace(",", " ").split())
    if not ids:
        raise ValueError("This list is empty, so no workspace could install. List team ids, or write any")
    for id in ids:
        if id.lower() == ANY_WORKSPACE:
            raise ValueError("`any` admits every workspace, so it stands alone. Remove it, or the team ids")
        if not re.fullmatch(r"T[A-Z0-9]+", id):
            raise ValueError(
                f"{id!r} is not a workspace's team id, such as T012AB3CD. Open the workspace in a browser and copy "
                "it from the address, or write any"
            )
    return ids


def _timezone(written: str) -> str:
    # "localtime" is whatever the machine has, so replicas could disagree on it.
    zones = {name.lower(): name for name in available_timezones() - {"localtime"}}
    if zone := zones.get(written.strip().lower()):
        return zone
    similar = closest(written, zones.values())
    fix = f"Write {similar}, if you meant that" if similar else "Write its IANA name, such as Europe/Berlin or UTC"
    raise ValueError(f"{written!r} is not a time zone. {fix}")


Limit = Annotated[int, Field(ge=1)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ToolsSection(_Section):
    python: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    mcp: Any = None
    """Read by `read_servers`."""
    http: dict[str, HttpSection] = {}
    commands: dict[str, CommandSection] = {}


class SlackSection(_Section):
    workspaces: Annotated[tuple[str, ...], BeforeValidator(listed), AfterValidator(_workspaces)] = ()
    url: Annotated[str, AfterValidator(public_url)] | None = None
    trust_emails: bool = False


class AgentSection(_Section):
    description: str = ""
    prompt: str = ""
    model: Model | None = None
    tools: Globs = ("*",)
    subagents: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    users: Users = (ANYONE,)
    max_turns: Limit = 10
    max_tool_calls: Limit | None = None
    token_budget: Limit | None = None
    read_threads: bool = False


class Sections(_Section):
    model: Model | None = None
    tools: ToolsSection = ToolsSection()
    agents: Annotated[dict[str, AgentSection], Field(min_length=1)]
    groups: dict[str, Annotated[tuple[str, ...] | Lookup, BeforeValidator(_group)]] = {}
    admins: Annotated[Names | None, BeforeValidator(lambda names: None if names == [] else names)] = None
    default_approvers: Names
    rules: tuple[Rule, ...] = ()
    triggers: dict[str, TriggerSection] = {}
    slack: SlackSection = SlackSection()
    concurrency: Limit = Config.concurrency
    shutdown_grace: Duration = Config.shutdown_grace
    retention: Duration | None = None
    limits: Limits = DEFAULTS
    timezone: Annotated[str, AfterValidator(_timezone)] = Config.timezone

    @property
    def policy(self) -> Policy:
        return Policy(self.rules, self.default_approvers, admins=self.admins or ()).with_groups(self.groups)
