"""Replies to a command or click: the body of its acknowledgement, and its response_url."""

import time
from dataclasses import dataclass, field

from bot.sandbox.limits import ApiError, check_content
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import State

USES = 5
LIFETIME = 30 * 60


@dataclass
class Responder:
    """What one response_url may do. It needs no token, and the app need not be in the channel."""

    state: State
    user: str
    channel: str
    clicked: ShownMessage | None = None
    uses: int = 0
    created: float = field(default_factory=time.monotonic)

    def use(self, body: Json) -> Json:
        if time.monotonic() - self.created > LIFETIME:
            raise ApiError("expired_url")
        if self.uses >= USES:
            raise ApiError("used_url")
        self.uses += 1
        if self.clicked and body.get("delete_original"):
            self.state.posts.pop(self.clicked.ts, None)
        elif self.clicked and body.get("replace_original", True):  # a side note must say false, or it replaces the card
            check_content(body)
            if self.clicked.ts not in self.state.posts:
                raise ApiError("message_not_found")
            self.state.update(self.clicked, body)
        else:
            self.say(body)
        return {}

    def say(self, body: Json) -> ShownMessage:
        check_content(body)
        public = body.get("response_type") == "in_channel"
        return self.state.post(self.channel, body, only_for=None if public else self.user)
