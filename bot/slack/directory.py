"""What Slack knows of people and channels."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.approvals.people import ANYONE, Groups, Person, user_ids
from bot.slack.api import PROMPTLY, SlackApi, SlackError
from storage.transaction import Clock

_FRESH = timedelta(minutes=1)
_MOST_PAGES = 10


class Directory:
    def __init__(self, api: SlackApi, clock: Clock) -> None:
        self._api, self._clock = api, clock
        self._members: dict[tuple[str, str], tuple[datetime, bool]] = {}

    def person(self, workspace: str, user: str, names: Sequence[str], groups: Groups) -> Person:
        """Enough about someone to tell whether `names` admits them. Raises SlackError if Slack cannot say.

        Slack is asked only when the answer hangs on it, so people named by id can act while it is struggling.
        """
        matters = ANYONE in names and user not in user_ids(names, groups)
        return Person(user, workspace, full_member=matters and self._is_full_member(workspace, user))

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

    def _is_full_member(self, workspace: str, user: str) -> bool:
        now = self._clock()
        known = self._members.get((workspace, user))
        if known is None or now - known[0] >= _FRESH:
            known = self._members[workspace, user] = now, self._look_up(workspace, user)
        return known[1]

    def _look_up(self, workspace: str, user: str) -> bool:
        try:
            info = self._api.call(workspace, "users.info", user=user, timeout=PROMPTLY)["user"]
        except SlackError as error:
            if error.code in ("user_not_found", "user_not_visible"):
                return False
            raise
        # On Enterprise Grid a person has one home workspace, and may belong to others.
        belongs = workspace in (info.get("team_id"), *(info.get("enterprise_user") or {}).get("teams", ()))
        limited = ("is_restricted", "is_ultra_restricted", "is_bot", "is_app_user", "is_stranger", "deleted")
        return belongs and not any(map(info.get, limited))
