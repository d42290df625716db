"""What Slack knows of people, user groups and channels. Nothing is remembered for longer than a minute."""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from bot.rules.people import ANYONE, Groups, Person, is_email, leaves, open_ended
from bot.runs.directory import Directory, DirectoryUnavailable
from bot.slack.api import LISTENER_SECONDS, SlackApi, SlackError, within
from storage.db.transaction import Clock

_FRESH = timedelta(minutes=1)
_MOST_PAGES = 10
_MOST_CHECKED = 20
_MOST_REMEMBERED = 10_000
_NOTHING_THERE = ("user_not_found", "user_not_visible", "users_not_found", "plan_upgrade_required", "paid_teams_only")


class LookupFailed(SlackError, DirectoryUnavailable):
    """Slack did not answer a question about people."""


class SlackDirectory(Directory):
    def __init__(self, api: SlackApi, clock: Clock) -> None:
        self._api, self._clock = api, clock
        self._known: dict[tuple[str, ...], tuple[datetime, dict[str, Any]]] = {}

    def person(
        self, workspace: str, user: str, names: Iterable[str], groups: Groups, by: float | None = None
    ) -> Person:
        """Look somebody up. Slack is asked only about what it alone knows."""
        asked = set(filter(open_ended, leaves(names, groups)))
        by = by or time.monotonic() + LISTENER_SECONDS
        info = self._ask(workspace, "users.info", by, user=user).get("user", {}) if asked else {}
        if not _is_full_member(info, workspace):
            return Person(user, workspace, full_member=False)
        email = _email(info)
        theirs = {name for name in asked if name.lower() == email}
        theirs |= {name for name in asked if name[0] == "@" and user in self._group(workspace, name, by)}
        return Person(user, workspace, names=frozenset(theirs))

    def roster(self, workspace: str, names: Iterable[str], groups: Groups, *, or_less: bool = False) -> Groups:
        found = dict(groups)
        for name in set(filter(open_ended, leaves(names, groups))) - {ANYONE}:
            find = self._by_email if is_email(name) else self._members
            try:
                found[name.removeprefix("@")] = find(workspace, name)
            except LookupFailed:
                if not or_less:
                    raise
        return found

    def is_full_member(self, workspace: str, user: str) -> bool:
        return _is_full_member(self._ask(workspace, "users.info", None, user=user).get("user", {}), workspace)

    def outside(self, workspace: str, channel: str, users: Sequence[str]) -> list[str]:
        """Those of `users` who were not found in the channel."""
        missing, cursor = list(users), None
        for _ in range(_MOST_PAGES):
            page = self._api.call(workspace, "conversations.members", channel=channel, limit=1000, cursor=cursor)
            missing = [user for user in missing if user not in page["members"]]
            cursor = page.get("response_metadata", {}).get("next_cursor")
            if not missing or not cursor:
                break
        return missing

    def _by_email(self, workspace: str, email: str) -> list[str]:
        info = self._ask(workspace, "users.lookupByEmail", None, email=email.lower()).get("user", {})
        return [info["id"]] if _is_full_member(info, workspace) and _email(info) else []

    def _members(self, workspace: str, name: str) -> list[str]:
        """A group's people. Guests are left out, unless that would use up the look-ups that clicks need."""
        users = self._group(workspace, name)
        return [user for user in users if len(users) > _MOST_CHECKED or self.is_full_member(workspace, user)]

    def _group(self, workspace: str, name: str, by: float | None = None) -> list[str]:
        """The ids in a user group, named by handle or by id. A group that does not exist has nobody in it."""
        every = self._ask(workspace, "usergroups.list", by, include_users="true").get("usergroups", ())
        named = (each for each in every if name[1:].lower() in (each["handle"].lower(), each["id"].lower()))
        return [user for each in named if not each.get("date_delete") for user in each.get("users", ())]

    def _ask(self, workspace: str, method: str, by: float | None, **args: str) -> dict[str, Any]:
        key, now = (workspace, method, *args.values()), self._clock()
        known = self._known.get(key)
        if known is None or now - known[0] >= _FRESH:
            try:
                reply = self._api.call(workspace, method, timeout=within(by), token=None, **args)
            except SlackError as error:
                if error.code not in _NOTHING_THERE:
                    raise LookupFailed(error.code, error.until) from None
                reply = {}
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            known = self._known[key] = now, reply
        return known[1]


def _email(info: dict[str, Any]) -> str | None:
    """Somebody's email. One that they have not confirmed proves nothing, and so is None."""
    return None if info.get("is_email_confirmed") is False else info.get("profile", {}).get("email", "").lower()


def _is_full_member(info: dict[str, Any], workspace: str) -> bool:
    # On Enterprise Grid a person has one home workspace, and may belong to others.
    belongs = workspace in (info.get("team_id"), *(info.get("enterprise_user") or {}).get("teams", ()))
    limited = ("is_restricted", "is_ultra_restricted", "is_bot", "is_app_user", "is_stranger", "deleted")
    return belongs and not any(map(info.get, limited))
