"""Slack's rate limits: each method's tier in a workspace, and about one new message a second in a channel."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable

from bot.sandbox.mrkdwn import Json
from bot.sandbox.web_api.faults import conversation

_TIER_2, _TIER_3, _TIER_4 = 20, 50, 100
_CALLS_A_MINUTE = {
    "apps.connections.open": _TIER_3,
    "chat.postEphemeral": _TIER_4,
    "chat.postMessage": 300,  # Slack says only "several hundred".
    "chat.update": _TIER_3,
    "conversations.info": _TIER_3,
    "conversations.members": _TIER_4,
    "files.completeUploadExternal": _TIER_4,
    "files.getUploadURLExternal": _TIER_4,
    "files.info": _TIER_4,
    "conversations.replies": _TIER_3,
    "usergroups.list": _TIER_2,
    "usergroups.users.list": _TIER_2,
    "users.conversations": _TIER_3,
    "users.info": _TIER_4,
    "users.lookupByEmail": _TIER_3,
    "views.open": _TIER_4,
    "views.publish": _TIER_4,
    "views.update": _TIER_4,
}
_BURST = 3
"""How many messages a quiet channel takes at once. Slack says only that short bursts are allowed."""


class RateLimits:
    """Counts the calls of every workspace. A shorter `minute`, in seconds, scales all limits but the channel's."""

    def __init__(self, minute: float = 60) -> None:
        self.clock: Callable[[], float] = time.monotonic
        self.refused = 0
        self._minute = minute
        self._calls: dict[tuple[str, str], deque[float]] = defaultdict(deque)
        self._next_post: dict[tuple[str, str], float] = {}

    def admit(self, team: str, method: str, args: Json) -> int:
        """Count a call and return 0, or return the seconds for its `Retry-After`."""
        if method not in _CALLS_A_MINUTE:
            return 0
        now, recent = self.clock(), self._calls[team, method]
        while recent and recent[0] <= now - self._minute:
            recent.popleft()
        allowed_at = recent[0] + self._minute if len(recent) >= _CALLS_A_MINUTE[method] else now

        channel = (team, conversation(str(args.get("channel"))))
        next_post = max(self._next_post.get(channel, -math.inf), now - (_BURST - 1))
        if method == "chat.postMessage":
            allowed_at = max(allowed_at, next_post)
        if allowed_at > now:
            self.refused += 1
            return math.ceil(allowed_at - now)

        recent.append(now)
        if method == "chat.postMessage":
            self._next_post[channel] = next_post + 1
        return 0
