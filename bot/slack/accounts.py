"""Who is a person: the one reading of Slack's accounts, from a profile or from the author of a message. Pure."""

from dataclasses import dataclass
from typing import Any, Self

_SLACKS_OWN = ("USLACKBOT", "USLACK")
"""They speak for whoever set a reminder or a custom response, and their profiles look like a member's."""
_AUTOMATED = ("is_bot", "is_app_user", "is_workflow_bot", "is_connector_bot", "is_agentforce_bot")
_LIMITED = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")


def is_slacks_own(user: str) -> bool:
    """Whether this is one of Slack's own accounts, which start nothing and are never members."""
    return user in _SLACKS_OWN


def is_from_a_program(message: dict[str, Any]) -> bool:
    """Whether an app or a workflow posted this message, under its own name or a person's."""
    return bool(message.get("bot_id") or message.get("workflow_id")) or message.get("subtype") == "bot_message"


@dataclass(frozen=True)
class Account:
    """What a profile says of somebody."""

    id: str
    is_full_person: bool
    """False for guests, bots, Slack's own accounts, deactivated people, and anybody whom Slack does not know."""
    workspaces: frozenset[str]
    """On Enterprise Grid a person has one home workspace, and may belong to others."""
    organisation: str | None
    """Their Enterprise Grid, if any."""
    email: str | None
    email_unconfirmed: bool

    @classmethod
    def read(cls, profile: dict[str, Any]) -> Self:
        """Read the `user` of a reply from `users.info`. An empty one stands for nobody."""
        user, on_grid = profile.get("id", ""), profile.get("enterprise_user") or {}
        flagged = any(profile.get(flag) for flag in (*_AUTOMATED, *_LIMITED))
        return cls(
            id=user,
            is_full_person=bool(profile) and not flagged and not is_slacks_own(user),
            workspaces=frozenset(filter(None, (profile.get("team_id"), *(on_grid.get("teams") or ())))),
            organisation=on_grid.get("enterprise_id") or profile.get("enterprise_id"),
            email=((profile.get("profile") or {}).get("email") or "").lower() or None,
            email_unconfirmed=profile.get("is_email_confirmed") is False,
        )

    def is_member_of(self, workspace: str) -> bool:
        """Whether `anyone` covers them there."""
        return self.is_full_person and workspace in self.workspaces
