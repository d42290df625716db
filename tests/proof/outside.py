"""All that outlives a crash and is not Sayso's database: Slack, the clock, and a ledger of what really happened."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from bot.sandbox.harness import SCOPES
from bot.sandbox.limits import ApiError
from bot.sandbox.message import flatten, walk
from bot.sandbox.people import example_workspace
from bot.sandbox.web_api.methods import METHODS, InstalledApp
from bot.slack.api import SlackError
from bot.slack.listeners.payload import Click

START = datetime(2030, 1, 1, tzinfo=UTC)
BATCH_BUTTONS = ("approve_ticked", "approve_all", "decline_all")


@dataclass(frozen=True)
class Clicked:
    click: Click
    at: datetime
    running: frozenset[str]
    run_was_live: bool
    amount: int | None
    """What was typed in the modal of an Edit."""
    shown: tuple[str, ...]
    """The Requests that had a tick box in the clicked message."""


@dataclass(frozen=True)
class TurnedDown:
    """The modal of an Edit said that the new amount does not fit a budget."""

    edit: Clicked


@dataclass(frozen=True)
class Ordered:
    word: str
    """Either "freeze" or "unfreeze"."""
    user: str


@dataclass(frozen=True)
class Acknowledged:
    what: Click | str
    """A click, or a command's task."""


@dataclass(frozen=True)
class Started:
    tool: str
    label: str
    """No two calls that the model makes share it."""
    amount: int
    at: datetime
    answer: str | None
    running: frozenset[str]
    banned: frozenset[str]


@dataclass(frozen=True)
class Effect:
    label: str
    output: str


@dataclass(frozen=True)
class Dismissed:
    label: str
    declined: bool


@dataclass(frozen=True)
class ModelAsked:
    task: str
    call_ids: list[str]
    results: list[tuple[str, str]]
    """Each with the id of its call."""


class Outside:
    def __init__(self, running=frozenset, banned=frozenset):
        self.running = running
        """Gives the labels of the calls whose latest attempt is under way, in a worker that is known to be alive."""
        self.banned = banned
        """Gives the tools that a live replica's policy denies."""
        self.ledger = []
        self.first_seen = {}
        """Each message that has had buttons, as it was then."""
        self._slack = InstalledApp(example_workspace(), frozenset(SCOPES), "http://127.0.0.1")

    def note(self, entry):
        self.ledger.append(entry)
        return len(self.ledger) - 1

    def entries(self, kind, before=None):
        return [entry for entry in self.ledger[:before] if isinstance(entry, kind)]

    def call(self, workspace, method, timeout=None, **args):
        """The sandbox's Web API, without the HTTP."""
        try:
            reply = METHODS[method](self._slack, {name: value for name, value in args.items() if value is not None})
        except ApiError as refusal:
            raise SlackError(refusal.error) from None
        if "message" in reply and (message := self._slack.state.posts[reply["ts"]].message).buttons:
            self.first_seen.setdefault(message.ts, message)
        return reply

    def messages(self):
        return [post.message for post in self._slack.state.posts.values()]


class Clock:
    """Each reading is later than the last, so jobs fall due in the order in which they were enqueued."""

    def __init__(self, ahead=timedelta(0)):
        self.now = START + ahead

    def __call__(self):
        self.now += timedelta(microseconds=1)
        return self.now


def tick_boxes(message):
    """What a batch shows under each tick box, by the key of its Request."""
    pairs = pairwise(message.blocks)
    return {box["block_id"]: flatten(call) for box, call in pairs if any(n["type"] == "checkboxes" for n in walk(box))}


def buttons(message):
    """Values by action id, in the order shown."""
    return {node["action_id"]: node["value"] for node in walk(message.blocks) if node["type"] == "button"}
