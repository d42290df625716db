"""Which calls run, which are refused and which wait for whom. Pure: no database, clock or network."""

from dataclasses import dataclass, field
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.approvals.people import REQUESTER, Groups, Names, listed
from bot.durations import Duration

Globs = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(listed)]


class Rule(BaseModel):
    """One entry of `rules`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tool: Annotated[Globs, Field(min_length=1)]
    action: Literal["allow", "ask", "deny"]
    approvers: Names | None = None
    self_approve: bool = False
    expires: Duration = timedelta(hours=24)


class Terms(BaseModel):
    """What the rules said about one call. It is stored with the call, so a Request keeps the rule it opened under."""

    model_config = ConfigDict(frozen=True)

    action: Literal["allow", "ask", "deny"]
    rule: int | None = None
    """The rule's number, counted from 1, or None when no rule matched."""
    approvers: tuple[str, ...]
    self_approve: bool = False
    expires: timedelta = timedelta(hours=24)

    @property
    def source(self) -> str:
        return f"rule {self.rule}" if self.rule else "default_approvers"


@dataclass(frozen=True)
class Policy:
    rules: tuple[Rule, ...] = ()
    default_approvers: tuple[str, ...] = (REQUESTER,)
    groups: Groups = field(default_factory=dict)
    admins: tuple[str, ...] = ()

    def terms(self, tool: str, *, read_only: bool) -> Terms:
        """The first rule that matches decides. Without one, only a tool that changes nothing runs unasked."""
        for number, rule in enumerate(self.rules, 1):
            if any(fnmatchcase(tool, glob) for glob in rule.tool):
                return Terms(
                    action=rule.action,
                    rule=number,
                    approvers=rule.approvers or self.default_approvers,
                    self_approve=rule.self_approve,
                    expires=rule.expires,
                )
        return Terms(action="allow" if read_only else "ask", approvers=self.default_approvers)
