"""What Slack knows of people, user groups and channels. Only a name is used for longer than a minute."""

import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import Any

from bot.rules.people import ANYONE, Groups, Person, is_email, leaves, open_ended
from bot.runs.directory import Directory, DirectoryUnavailable
from bot.slack.accounts import Account
from bot.slack.api import LISTENER_SECONDS, SlackApi, SlackError, within
from storage.audit.profiles import Profile, Profiles
from storage.db.precedence import stepping_aside
from storage.db.transaction import Monotonic

TRUST_EMAILS = "If single sign-on vouches for your emails, set `slack.trust_emails: true`. Otherwise write the user id."
"""The fix for an email that Slack has not confirmed."""

_FRESH_SECONDS = 60
_NAME_FRESH_SECONDS = 3600
_MOST_PAGES = 10
_MOST_CHECKED = 20
_MOST_REMEMBERED = 10_000
_NOTHING_THERE = (
    "user_not_found",
    "user_not_visible",
    "users_not_found",
    "no_such_subteam",
    "plan_upgrade_required",
    "paid_teams_only",
)


class LookupFailed(SlackError, DirectoryUnavailable):
    """Slack did not answer a question about people."""


class SlackDirectory(Directory):
    """`trust_emails` accepts an email that Slack has not confirmed, as it may not have under single sign-on.

    Each profile that Slack gives is noted in `profiles`, for the audit log.
    """

    def __init__(
        self,
        api: SlackApi,
        monotonic: Monotonic = time.monotonic,
        *,
        trust_emails: bool = False,
        profiles: Profiles | None = None,
    ) -> None:
        self._profiles = profiles or Profiles()
        self._api, self._monotonic, self._trust_emails = api, monotonic, trust_emails
        self._known: dict[tuple[str, ...], tuple[float, dict[str, Any]]] = {}
        self._groups_being_read: dict[tuple[str, str], Future[list[str]]] = {}

    def person(
        self, workspace: str, user: str, names: Iterable[str], groups: Groups, by: float | None = None
    ) -> Person:
        """Look somebody up. Slack is asked only about what it alone knows."""
        asked = set(filter(open_ended, leaves(names, groups)))
        if not asked:
            return Person(user, workspace, full_member=False)
        by = by or time.monotonic() + LISTENER_SECONDS
        readings = {name: self._start_reading(workspace, name) for name in asked if name[0] == "@"}
        account = self._account(workspace, user, by)
        if not self._is_colleague(workspace, account, by):
            return Person(user, workspace, full_member=False)
        theirs = {name for name in asked if name.lower() == self._proven_email(account)}
        theirs |= {name for name, reading in readings.items() if user in _wait_for(reading, by)}
        return Person(user, workspace, full_member=account.is_member_of(workspace), names=frozenset(theirs))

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

    def find(self, workspace: str, id_or_email: str) -> str | None:
        if is_email(id_or_email):
            reply = self._ask(workspace, "users.lookupByEmail", email=id_or_email.lower())
        else:
            reply = self._ask(workspace, "users.info", user=id_or_email)
        return Account.read(reply.get("user", {})).id or None

    def is_colleague(self, workspace: str, user: str) -> bool:
        """Whether an email or a user group can name this person: a full member here, or elsewhere on the same Grid."""
        return self._is_colleague(workspace, self._account(workspace, user, None), None)

    def email_of(self, workspace: str, user: str) -> str | None:
        """The email that names this person, if any does."""
        account = self._account(workspace, user, None)
        return self._proven_email(account) if self._is_colleague(workspace, account, None) else None

    def name_of(self, workspace: str, user: str, by: float) -> str | None:
        """What to call somebody without notifying them. None if Slack does not say in time."""
        try:
            found = self._ask(workspace, "users.info", by, max_age=_NAME_FRESH_SECONDS, user=user).get("user", {})
        except LookupFailed:
            return None
        return (found.get("profile") or {}).get("display_name") or found.get("real_name") or None

    def read_profile(self, workspace: str, user: str) -> None:
        """Ask for somebody's name and email. The reply serves the audit log alone, and admits nobody."""
        self._note_profile(workspace, user, self._call(workspace, "users.info", None, user=user).get("user", {}))

    def unconfirmed_emails(self, workspace: str, names: Iterable[str], groups: Groups) -> list[str]:
        """The emails in `names` that would name somebody, had Slack confirmed them. It leaves out any in doubt."""
        unconfirmed = []
        for email in dict.fromkeys(filter(is_email, leaves(names, groups))):
            try:
                account = self._owner_of(workspace, email)
            except LookupFailed:
                continue
            if account and account.email and not self._proven_email(account):
                unconfirmed.append(email)
        return unconfirmed

    def is_public(self, workspace: str, channel: str) -> bool:
        """Whether every member can read a channel. One that Slack cannot speak for counts as private."""
        if not channel.startswith("C"):
            return False
        try:
            about = self._ask(workspace, "conversations.info", channel=channel).get("channel", {})
        except LookupFailed:
            return False
        return about.get("is_private") is False and not about.get("is_mpim")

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

    def read_group(self, workspace: str, name: str, max_age: float = _FRESH_SECONDS) -> list[str]:
        """The ids in a user group, named by handle or by id. A group that does not exist has nobody in it."""
        listed = self._ask(workspace, "usergroups.list", max_age=max_age)
        group = _find_group(listed, name)
        if not group:
            return []
        try:
            found = self._ask(workspace, "usergroups.users.list", max_age=max_age, usergroup=group["id"])
        except LookupFailed as error:
            if error.code != "ratelimited":
                raise
            # A config may name more groups than Slack will read one by one in a minute. This is slow, but has them all.
            found = _find_group(self._ask(workspace, "usergroups.list", max_age=max_age, include_users="true"), name)
        return list(found.get("users", ()))

    def _start_reading(self, workspace: str, name: str) -> Future[list[str]]:
        """Read a user group in a thread. If a listener cannot wait for it, the person's next try finds it read."""
        key, reading = (workspace, name), Future[list[str]]()
        earlier = self._groups_being_read.setdefault(key, reading)
        if earlier is not reading:
            return earlier

        def read() -> None:
            try:
                members = self.read_group(workspace, name)
            except Exception as error:
                del self._groups_being_read[key]
                reading.set_exception(error)
            else:
                del self._groups_being_read[key]
                reading.set_result(members)

        threading.Thread(target=read, name="sayso-group", daemon=True).start()
        return reading

    def _account(self, workspace: str, user: str, by: float | None) -> Account:
        return Account.read(self._ask(workspace, "users.info", by, user=user).get("user", {}))

    def _is_colleague(self, workspace: str, account: Account, by: float | None) -> bool:
        if account.is_member_of(workspace):
            return True
        if not (account.is_full_person and account.organisation):
            return False
        return account.organisation == self._ask(workspace, "auth.test", by).get("enterprise_id")

    def _proven_email(self, account: Account) -> str | None:
        """Somebody's email. One that they have not confirmed proves nothing, unless the config says otherwise."""
        return None if account.email_unconfirmed and not self._trust_emails else account.email

    def _owner_of(self, workspace: str, email: str) -> Account | None:
        """The colleague whose profile has this email, confirmed or not."""
        account = Account.read(self._ask(workspace, "users.lookupByEmail", email=email.lower()).get("user", {}))
        return account if self._is_colleague(workspace, account, None) else None

    def _by_email(self, workspace: str, email: str) -> list[str]:
        account = self._owner_of(workspace, email)
        return [account.id] if account and self._proven_email(account) else []

    def _members(self, workspace: str, name: str) -> list[str]:
        """A group's people. Guests are left out, unless that would use up the look-ups that clicks need."""
        users = self.read_group(workspace, name)
        return [user for user in users if len(users) > _MOST_CHECKED or self.is_colleague(workspace, user)]

    def _ask(
        self, workspace: str, method: str, by: float | None = None, *, max_age: float = _FRESH_SECONDS, **args: str
    ) -> dict[str, Any]:
        """Slack's reply to a question, from memory if it was asked less than `max_age` seconds ago."""
        key, now = (workspace, method, *args.values()), self._monotonic()
        known = self._known.get(key)
        if known is None or now - known[0] >= max_age:
            reply = self._call(workspace, method, by, **args)
            if method.startswith("users.") and (found := reply.get("user")):
                self._note_profile(workspace, found.get("id", ""), found)
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            known = self._known[key] = now, reply
        return known[1]

    def _call(self, workspace: str, method: str, by: float | None, **args: str) -> dict[str, Any]:
        try:
            return self._api.call(workspace, method, timeout=within(by), token=None, **args)
        except SlackError as error:
            if error.code not in _NOTHING_THERE:
                raise LookupFailed(error.code, error.until) from None
            return {}

    def _note_profile(self, workspace: str, user: str, found: dict[str, Any]) -> None:
        profile = found.get("profile") or {}
        name = profile.get("real_name") or found.get("real_name") or profile.get("display_name")
        self._profiles.remember(workspace, user, Profile(name, self._proven_email(Account.read(found))))


def _find_group(listed: dict[str, Any], name: str) -> dict[str, Any]:
    """The user group with this handle or id in a reply from `usergroups.list`. Empty if there is none in use."""
    for group in listed.get("usergroups", ()):
        if name[1:].lower() in (group["handle"].lower(), group["id"].lower()) and not group.get("date_delete"):
            return dict(group)
    return {}


def _wait_for(reading: Future[list[str]], by: float) -> list[str]:
    try:
        with stepping_aside():
            return reading.result(timeout=max(by - time.monotonic(), 0.05))
    except TimeoutError:
        raise LookupFailed("no answer in time") from None
