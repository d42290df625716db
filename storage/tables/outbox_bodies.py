"""What an outbox row holds besides its subject: one record for each case, and the JSON that it is stored as."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter


@dataclass(frozen=True)
class HeldBack:
    """A status that is not to be posted, unless its run comes to need one."""


@dataclass(frozen=True)
class RoutedCard:
    """A card that a rule's `channel` has sent elsewhere. The one in the run's thread then only points to it."""


@dataclass(frozen=True)
class ApproverCopy:
    """A card in an approver's DM."""

    essential: bool
    """Nobody who may answer can see the card anywhere else, so one such copy must arrive."""


@dataclass(frozen=True)
class RunFailure:
    error: str


@dataclass(frozen=True)
class InterimReply:
    """A reply of the model that was not its last."""

    markdown: str


@dataclass(frozen=True)
class ThreadNote:
    """A line from Sayso in the run's thread."""

    mrkdwn: str


@dataclass(frozen=True)
class Denial:
    """What a `deny` rule has to say of a call that it refused."""

    tool: str
    message: str


@dataclass(frozen=True)
class LateReport:
    """A tool's result that came after its call was given up."""

    output: str
    is_error: bool
    superseded: bool = False
    """A repeat of the call had started by then."""


@dataclass(frozen=True, kw_only=True)
class CardFollowUp:
    """A message that follows a card, in each place where the card is."""

    under: str | None = None
    """Away from the run's thread, the key of the Request whose card it is posted under."""


@dataclass(frozen=True)
class VoteNotice(CardFollowUp):
    by: str
    have: int
    need: int


@dataclass(frozen=True)
class ReminderNotice(CardFollowUp):
    """The card still waits."""


@dataclass(frozen=True)
class EscalationNotice(CardFollowUp):
    """More people may answer now."""

    step: int | None = None
    """Its index, unless it is the first."""
    early: bool | None = None
    """Set if it did not wait for its time, since nobody else could approve."""


@dataclass(frozen=True)
class MembersNotice(CardFollowUp):
    """A looked-up group has other people now."""

    lapsed: list[str]
    """Those whose votes no longer count."""


@dataclass(frozen=True)
class PageNotice(CardFollowUp):
    """How the call of an escalation step went."""

    tool: str
    outcome: str
    problem: str | None = None


@dataclass(frozen=True)
class NoGrantNotice(CardFollowUp):
    """Somebody asked for a grant, but the call was approved only once."""


@dataclass(frozen=True)
class LongAnswerNotice(CardFollowUp):
    """What was typed with the answer, if the closed card has no room for all of it."""


@dataclass(frozen=True)
class BatchNotice(CardFollowUp):
    """What one click did on a card that several Requests share, and what was typed with it."""

    by: str
    keys: list[str]
    """The Requests for which it counted."""
    approved: bool
    still_open: int
    """How many of those then needed more votes."""


@dataclass(frozen=True)
class GrantMade(CardFollowUp):
    call: str
    same: tuple[str, ...]
    """The names of the arguments that may not vary."""


@dataclass(frozen=True)
class GrantUsed:
    call: str
    use: int
    """Counted from 1."""


@dataclass(frozen=True)
class PinnedCard:
    """A card on somebody's Home, which keeps its place and its height until they act."""

    key: str
    run: str
    blocks: list[dict[str, Any]] | None
    """As it was drawn. None once the person has acted on it, so that it is drawn again."""
    votes: int = 0
    """How many it had then."""


@dataclass(frozen=True)
class PinnedPage:
    """What a Home was drawn with."""

    cards: list[PinnedCard]
    turns: list[str]
    """The action ids of the pager's buttons."""
    runs: list[str]
    cancellable: list[str]
    """Those of `runs` that have a row for Cancel."""


@dataclass(frozen=True)
class HomeReply:
    """What a person is told of their last click in Home."""

    about: str
    """The Request's key, or the run's id."""
    blocks: list[dict[str, Any]]


@dataclass(frozen=True)
class HomeVisit:
    starts: list[int]
    """Its last entry is where the page begins, unless `at` says so."""
    seen: datetime
    turn: str = "page_on"
    """The action id of the button that led to this page."""
    at: str | None = None
    """The key of the Request that the button named."""
    page: PinnedPage | None = None
    """None until it is drawn."""
    reply: HomeReply | None = None


@dataclass(frozen=True)
class EphemeralMessage:
    """A message for one person, and where they acted. Without a channel it is a DM."""

    text: str
    blocks: list[dict[str, Any]]
    channel: str | None
    thread: str | None


Notice = (
    VoteNotice
    | ReminderNotice
    | EscalationNotice
    | MembersNotice
    | PageNotice
    | NoGrantNotice
    | LongAnswerNotice
    | BatchNotice
)
Body = (
    HeldBack
    | RoutedCard
    | ApproverCopy
    | RunFailure
    | InterimReply
    | ThreadNote
    | Denial
    | LateReport
    | Notice
    | GrantMade
    | GrantUsed
    | HomeVisit
    | EphemeralMessage
)

_HELD_BACK = "held_back"
_ROUTED = "routed"
_HOME_VISIT = TypeAdapter(HomeVisit)
_NOTICES: dict[str, type[Notice]] = {
    "vote": VoteNotice,
    "remind": ReminderNotice,
    "escalate": EscalationNotice,
    "members": MembersNotice,
    "page": PageNotice,
    "no_grant": NoGrantNotice,
    "long_answer": LongAnswerNotice,
    "batch": BatchNotice,
}
_NOTICE_NAMES: dict[type, str] = {notice: name for name, notice in _NOTICES.items()}


def read(kind: str, stored: Any) -> Body | None:
    """The record for the stored body of a row of this kind. None if the row has no body."""
    if stored is None:
        return None
    match kind:
        case "status":
            return HeldBack()
        case "card":
            return RoutedCard() if stored == _ROUTED else ApproverCopy(essential=stored)
        case "failure":
            return RunFailure(stored)
        case "said" | "result":
            return InterimReply(stored)
        case "note":
            return ThreadNote(stored)
        case "denial":
            return Denial(**stored)
        case "call":
            return LateReport(**stored)
        case "aside":
            fields = dict(stored)
            return _NOTICES[fields.pop("what")](**fields)
        case "grant" if "use" in stored:
            return GrantUsed(**stored)
        case "grant":
            return GrantMade(stored["call"], tuple(stored["same"]), under=stored.get("under"))
        case "home":
            return _HOME_VISIT.validate_python(stored)
        case "whisper":
            return EphemeralMessage(**stored)
    return None


def to_stored(body: Body | None) -> Any:
    """The JSON value that `read` turns back into this record."""
    match body:
        case None:
            return None
        case HeldBack():
            return _HELD_BACK
        case RoutedCard():
            return _ROUTED
        case ApproverCopy(value) | RunFailure(value) | InterimReply(value) | ThreadNote(value):
            return value
        case LateReport(superseded=False):
            return {"output": body.output, "is_error": body.is_error}
        case GrantMade():
            return _follow_up_fields(body) | {"same": list(body.same)}
        case CardFollowUp():
            return {"what": _NOTICE_NAMES[type(body)]} | _follow_up_fields(body)
        case HomeVisit():
            return _HOME_VISIT.dump_python(body, exclude_defaults=True) | {"seen": body.seen.isoformat()}
    return asdict(body)


def _follow_up_fields(body: CardFollowUp) -> dict[str, Any]:
    return {name: value for name, value in asdict(body).items() if value is not None}
