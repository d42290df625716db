"""Who and what is in one workspace. Every change happens inside `changing`, which wakes whoever waits."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from bot.errors import SaysoError
from bot.sandbox.message import SharedFile, ShownMessage, flatten, links, pings, read_blocks, read_fallback, walk
from bot.sandbox.mrkdwn import BROADCASTS, Json

APP_ID = "ASANDBOX"
BOT_ID = "BSANDBOX"
BOT_USER = "UBOT"
ORGANISATION = "ESANDBOX"


@dataclass(frozen=True)
class User:
    id: str
    name: str
    team: str
    title: str = ""
    admin: bool = False
    guest: bool = False
    bot: bool = False
    deleted: bool = False
    email_confirmed: bool = True
    organisation: str | None = None
    """Their Enterprise Grid."""

    @property
    def handle(self) -> str:
        return self.name.lower().replace(" ", ".")


@dataclass
class Channel:
    id: str
    name: str
    members: list[str]
    private: bool = False
    direct: bool = False
    archived: bool = False

    def scope(self, access: str) -> str:
        """The scope that an app needs for this access here, such as "groups:history"."""
        if self.direct:
            return f"im:{access}"
        return f"groups:{access}" if self.private else f"channels:{access}"


@dataclass(frozen=True)
class Group:
    id: str
    handle: str
    members: tuple[str, ...]


@dataclass
class ModalTrigger:
    user: str
    created: float
    used: bool = False


@dataclass
class UnfinishedUpload:
    name: str
    length: int
    data: bytes | None = None


@dataclass(frozen=True)
class DrawnMessage:
    """A stored message or view: what the driver hands out, and what the page draws."""

    message: ShownMessage
    drawn: list[Json]


@dataclass(frozen=True)
class ApiCall:
    """One Web API call. `error` is None if the app was told that it worked."""

    method: str
    args: Json
    error: str | None


@dataclass
class State:
    team: str
    users: dict[str, User] = field(default_factory=dict)
    channels: dict[str, Channel] = field(default_factory=dict)
    posts: dict[str, DrawnMessage] = field(default_factory=dict)  # by ts, oldest first
    groups: dict[str, Group] = field(default_factory=dict)
    homes: dict[str, DrawnMessage] = field(default_factory=dict)  # by user
    modals: dict[str, DrawnMessage] = field(default_factory=dict)  # by user
    triggers: dict[str, ModalTrigger] = field(default_factory=dict)
    thread_statuses: dict[tuple[str, str], tuple[str, float]] = field(default_factory=dict)
    """By channel and thread: what the app says that it is doing, and until when on the monotonic clock."""
    unfinished_uploads: dict[str, UnfinishedUpload] = field(default_factory=dict)  # by the file's id
    carried: dict[str, Json] = field(default_factory=dict)
    """By ts: what a thread's history has of a message besides its text, such as attachments."""
    calls: list[ApiCall] = field(default_factory=list)
    version: int = 0
    closed: bool = False
    on_grid: bool = False
    lock: threading.Condition = field(default_factory=threading.Condition)
    watchers: set[Callable[[], object]] = field(default_factory=set)
    _last_microsecond: int = 0

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            try:
                yield
            finally:
                self.version += 1
                self.lock.notify_all()
                for watcher in self.watchers:
                    watcher()

    def user(self, id: str) -> User:
        if id not in self.users:
            raise SaysoError(f"The sandbox has no user {id!r}. Use one of {', '.join(self.users)}, or call add_user.")
        return self.users[id]

    def channel(self, id: str) -> Channel:
        """A channel by its id, or the app's DM with a person by theirs."""
        if id in self.users:
            id = direct_id(id)
        if id not in self.channels:
            known = ", ".join(channel.id for channel in self.channels.values() if not channel.direct)
            raise SaysoError(f"The sandbox has no channel {id!r}. Use one of {known}, or call add_channel.")
        return self.channels[id]

    def add_user(self, user: User) -> None:
        self.users[user.id] = user
        direct = direct_id(user.id)
        self.channels.setdefault(
            direct, Channel(direct, "directmessage", [BOT_USER, user.id], private=True, direct=True)
        )

    def is_shared(self, channel: str) -> bool:
        """Whether it has people from another organisation."""
        members = self.channels[channel].members if channel in self.channels else []
        return any(self.users[member].team != self.team for member in members)

    def names(self) -> dict[str, str]:
        """What each bare @name and #name stands for."""
        return (
            {f"@{user.handle}": f"@{user.id}" for user in self.users.values()}
            | {
                f"#{channel.name}": f"#{channel.id}|{'' if channel.private else channel.name}"
                for channel in self.channels.values()
                if not channel.direct
            }
            | {f"@{group.handle}": f"!subteam^{group.id}|@{group.handle}" for group in self.groups.values()}
            | {f"@{name}": f"!{name}" for name in BROADCASTS}
        )

    def visible(self, user: str) -> list[DrawnMessage]:
        return [
            post
            for post in self.posts.values()
            if post.message.only_for in (None, user) and user in self.channels[post.message.channel].members
        ]

    def thread_status(self, channel: str, thread: str) -> str | None:
        words, until = self.thread_statuses.get((channel, thread), ("", 0))
        return words if words and time.monotonic() < until else None

    def next_ts(self) -> str:
        with self.lock:
            self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
            seconds, microseconds = divmod(self._last_microsecond, 1_000_000)
            return f"{seconds}.{microseconds:06}"

    def post(
        self,
        channel: str,
        content: Json,
        *,
        only_for: str | None = None,
        author: str = BOT_USER,
        files: Sequence[SharedFile] = (),
    ) -> ShownMessage:
        """Add a message. `content` has chat.postMessage's arguments."""
        thread = self.thread(channel, content.get("thread_ts"))
        if thread and author == BOT_USER and only_for is None:
            self.thread_statuses.pop((channel, thread), None)
        unfurl = {key: only_for is None and content.get(key) is not False for key in ("unfurl_links", "unfurl_media")}
        return self._store(
            content,
            user=author,
            channel=channel,
            ts=self.next_ts(),
            thread_ts=thread,
            only_for=only_for,
            files=list(files),
            **unfurl,
        )

    def update(self, old: ShownMessage, content: Json) -> ShownMessage:
        unchanged = ("user", "channel", "ts", "thread_ts", "only_for", "unfurl_links", "unfurl_media", "files")
        return self._store(content, **{key: getattr(old, key) for key in unchanged})

    def thread(self, channel: str, ts: str | None) -> str | None:
        if not ts:
            return None
        # A thread outlives its deleted first message. A reply to nothing at all lands in the channel.
        for post in reversed(self.posts.values()):
            message = post.message
            if message.channel == channel and not message.only_for and ts in (message.ts, message.thread_ts):
                return message.thread_ts or ts
        return None

    def _store(self, content: Json, **place: Any) -> ShownMessage:
        post = self.draw(content, **place)
        self.posts[post.message.ts] = post
        return post.message

    def draw(self, content: Json, **place: Any) -> DrawnMessage:
        names = self.names()
        text = content.get("text") or ""
        blocks = _with_ids(content.get("blocks") or [], self.version)
        fallback = read_fallback(text, content, names)
        drawn = read_blocks(blocks, names) or [fallback]
        message = ShownMessage(
            blocks=blocks,
            fallback=text,
            text=flatten(drawn),
            buttons=[node["text"]["text"] for node in walk(drawn) if node["type"] == "button"],
            has_reply_box=any(node["type"] == "plain_text_input" for node in walk(drawn)),
            pings=pings([*drawn, fallback]),
            links=links([*drawn, fallback]),
            **place,
        )
        return DrawnMessage(message, drawn)


def direct_id(user: str) -> str:
    return "D" + user[1:]


def on_the_wire(message: ShownMessage) -> Json:
    """A message as Slack's replies and payloads carry it."""
    wire: Json = {"type": "message", "ts": message.ts, "text": message.fallback}
    wire |= {"user": BOT_USER, "bot_id": BOT_ID, "app_id": APP_ID}
    return wire | {key: value for key in ("blocks", "thread_ts") if (value := getattr(message, key))}


def _with_ids(blocks: list[Json], version: int) -> list[Json]:
    """Slack makes up the ids that an app leaves out, and new ones at each update."""
    blocks = deepcopy(blocks)
    for index, block in enumerate(blocks):
        block.setdefault("block_id", f"b{version}.{index}")
        for position, node in enumerate(walk(block)):
            if node["type"] == "button" or node is block.get("element"):
                node.setdefault("action_id", f"a{version}.{position}")
    return blocks
