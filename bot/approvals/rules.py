"""Which calls run, which are refused and which wait for whom. Pure: no database, clock or network."""

from dataclasses import dataclass, field
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.approvals.people import REQUESTER, Groups, Names, Person, includes, listed, user_ids
from bot.durations import Duration
from storage.runs import RunRow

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

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def denial(self, tool: str) -> str:
        return f"Not run: rule {self.rule} does not allow {tool}."

    def barred(self, run: RunRow) -> list[str]:
        """Nobody approves a call that their own words may have led to, unless the rule says so."""
        return [] if self.admits_requester else [run.requester or "", *(run.voices or ())]

    def names(self, run: RunRow) -> list[str]:
        return [(run.requester or name) if name == REQUESTER else name for name in self.approvers]

    def named(self, run: RunRow, groups: Groups) -> list[str]:
        """Everyone who may say yes, apart from those whom only `anyone` admits."""
        return [user for user in user_ids(self.names(run), groups) if user not in self.barred(run)]

    def admits(self, person: Person, run: RunRow, groups: Groups) -> bool:
        return person.id not in self.barred(run) and includes(self.names(run), person, groups)

    @property
    def admits_requester(self) -> bool:
        return self.self_approve or REQUESTER in self.approvers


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

    def may_steer(self, person: Person, requester: str | None) -> bool:
        """Whether this person may cancel or retry a run."""
        return person.id == requester or includes(self.admins, person, self.groups)
