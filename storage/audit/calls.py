"""Each call's history, joined from its events and those of its run, Requests and grant.

Only the chain is read, since other tables can be changed unnoticed and lose their rows to `retention`.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from storage.audit.read import Entry

Event = dict[str, Any]

_RUN_IS_OVER = ("run.done", "run.incomplete", "run.cancelled")
"""Not `run.error`, since such a run can be retried."""
_ENDS = {"answered": "approved", "declined": "declined", "expired": "expired", "cancelled": "cancelled"}


class Named(NamedTuple):
    """Somebody, as the log knew them at the time."""

    id: str
    name: str | None = None
    email: str | None = None


@dataclass(slots=True, kw_only=True)
class DecisionRecord:
    """One decision on a call: a card that asked for approval, the use of a grant, or a rule's own word."""

    args: dict[str, Any]
    rule: int | None
    rule_id: str | None
    decision: str | None = None
    """None while its card is open."""
    at: datetime | None = None
    seq: int | None = None
    """Of the event that records the decision."""
    by: list[Named] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    request: str | None = None
    grant: str | None = None
    opened_at: datetime | None = None
    approvers: list[str] | None = None
    quorum: int = 1
    all_of: list[list[str]] | None = None
    self_approve: bool | None = None
    """None if the log is from a release that did not record it."""
    lookups: dict[str, str] | None = None
    """A digest of the definition of each looked-up group, by `@name`."""
    is_about_outcome: bool = False
    """Whether its card asked what became of a call that was cut off."""


@dataclass(slots=True, kw_only=True)
class CallHistory:
    workspace: str
    run: str
    id: str
    seq: int
    at: datetime
    tool: str
    args: dict[str, Any]
    """As the agent made the call, with secrets masked."""
    latest_args: dict[str, Any]
    defaults: dict[str, Any]
    """What the tool's server would fill in."""
    agent: str
    requester: Named | None
    key: str | None
    """The name of the key that asked."""
    on_behalf_of: Named | None
    channel: str
    membership: dict[str, Any] | None
    read_only: bool | None
    reason: str | None
    rule: int | None
    rule_id: str | None
    action: str | None
    """What the rules said. None if the call never reached them, or if events of release 0.1.0 leave it open."""
    decisions: list[DecisionRecord] = field(default_factory=list)
    asked: DecisionRecord | None = None
    """The first card that it had to wait for before its tool could start."""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    outcome: str | None = None
    cause: str | None = None
    """Why it was refused."""


def read_calls(entries: Iterable[Entry]) -> Iterator[CallHistory]:
    """One chain's calls in the order in which they were made. A call is held in memory until all before it end."""
    joiner = _Joiner()
    for entry in entries:
        # Only an altered event can lack these keys or types, and the entry's `problem` reports that.
        with suppress(KeyError, TypeError, ValueError, AttributeError, IndexError):
            if entry.event:
                joiner.take(entry.event)
        while joiner.in_order and joiner.in_order[0].ended_at:
            yield joiner.in_order.popleft()
    yield from joiner.in_order


class _Joiner:
    def __init__(self) -> None:
        self.in_order: deque[CallHistory] = deque()
        self._runs: dict[str, Event] = {}
        self._calls: dict[str, CallHistory] = {}
        self._cards: dict[str, DecisionRecord] = {}
        self._grantors: dict[str, list[Named]] = {}
        self._voters: dict[str, Named] = {}
        self._delegating: str | None = None
        """The run that has just started a sub-agent. Its next event is that of the call which waits for it."""

    def take(self, event: Event) -> None:
        name = event["event"]
        if name == "run.started":
            self._runs[event["run"]] = event
            self._delegating = event.get("top")
        elif name in _RUN_IS_OVER:
            self._runs.pop(event["run"], None)
        elif name == "grant.made":
            self._grantors[event["grant"]] = [self._voters.get(user, Named(user)) for user in event["approvers"]]
        elif "call" in event:
            if call := self._calls.get(event["call"]) or self._begin(event):
                self._follow_call(call, event)
        elif card := self._cards.get(event.get("request", "")):
            self._follow_card(card, event)

    def _begin(self, event: Event) -> CallHistory | None:
        if "args" not in event:
            return None  # Something that came after the call had ended.
        run = self._runs.get(event["run"], {})
        args = dict(event["args"])
        call = CallHistory(
            workspace=event["workspace"],
            run=event["run"],
            id=event["call"],
            seq=event["seq"],
            at=_time(event),
            tool=str(event["tool"]),
            args=args,
            latest_args=args,
            defaults=dict(event.get("defaults", {})),
            agent=event.get("agent") or event.get("path", [run.get("agent", "")])[-1],
            requester=_person(event, "requester"),
            key=run.get("key_name"),
            on_behalf_of=_person(run, "on_behalf_of"),
            channel=event.get("channel") or run.get("channel", ""),
            membership=event.get("membership"),
            read_only=event.get("read_only"),
            reason=event.get("reason"),
            rule=event.get("rule"),
            rule_id=event.get("rule_id"),
            action=event.get("action"),
        )
        self._calls[call.id] = call
        self.in_order.append(call)
        return call

    def _follow_call(self, call: CallHistory, event: Event) -> None:
        name = event["event"]
        if name == "request.open":
            self._open_card(call, event)
        elif name == "call.edited":
            call.latest_args = dict(event["args"])
        elif name == "grant.used":
            call.action = call.action or "ask"
            record = _decided(call, "granted", event)
            record.grant, record.by = event["grant"], self._grantors.get(event["grant"], [])
        elif name == "call.executing":
            _start(call, event)
        elif name == "call.waiting" and call.run == self._delegating:
            self._delegating = None
            _start(call, event)
        elif name == "call.done":
            call.outcome, call.cause, call.ended_at = event.get("outcome"), event.get("cause"), _time(event)
            del self._calls[call.id]
            if call.outcome != "refused":
                _start(call, event)  # An outside agent's call ends with its verdict.
            elif call.cause in ("denied", "frozen"):
                record = _decided(call, call.cause, event)
                if call.action != "deny":
                    record.rule = record.rule_id = None  # Not the rule that it was made under.
            elif call.cause is None and not call.decisions and not call.started_at:
                _decided(call, "refused", event)  # Release 0.1.0 does not say why.

    def _open_card(self, call: CallHistory, event: Event) -> None:
        if event["kind"] not in ("approval", "uncertain"):
            return  # A question decides nothing.
        card = DecisionRecord(
            args=call.latest_args,
            rule=event.get("rule"),
            rule_id=event.get("rule_id"),
            request=event["request"],
            opened_at=_time(event),
            approvers=event.get("approvers"),
            quorum=event.get("quorum", 1),
            all_of=event.get("all_of"),
            self_approve=event.get("self_approve"),
            lookups=event.get("lookups"),
            is_about_outcome=event["kind"] == "uncertain",
        )
        if not (call.started_at or call.asked):
            call.asked, call.action = card, call.action or "ask"
        call.decisions.append(card)
        self._cards[event["request"]] = card

    def _follow_card(self, card: DecisionRecord, event: Event) -> None:
        state, who = event["event"].removeprefix("request."), _person(event, "by")
        if state == "vote" and who:
            self._voters[who.id] = who
            card.by.append(who)
            card.notes += [event["remark"]] if "remark" in event else []
        if state not in _ENDS:
            return
        card.decision, card.at, card.seq = _ENDS[state], _time(event), event["seq"]
        del self._cards[event["request"]]
        reason = event.get("reason")
        if state == "answered":
            card.by = card.by or ([who] if who else [])
            if card.is_about_outcome:
                card.decision = "run_again" if event.get("data", {}).get("output") == "retry" else "confirmed"
            return
        # Votes that fell short decided nothing.
        card.by, card.notes = [who] if who else [], []
        if state == "cancelled" and reason in ("edited", "replaced"):
            card.decision = reason
        elif note := event.get("problem") or (reason != state and reason):
            card.notes = [note]


def _start(call: CallHistory, event: Event) -> None:
    if call.started_at:
        return
    call.started_at = _time(event)
    if not call.decisions and call.action != "ask":
        call.action = "allow"
        if call.rule:
            _decided(call, "allowed", event)


def _decided(call: CallHistory, decision: str, event: Event) -> DecisionRecord:
    """Add a decision that took no card."""
    record = DecisionRecord(args=call.latest_args, rule=call.rule, rule_id=call.rule_id)
    record.decision, record.at, record.seq = decision, _time(event), event["seq"]
    call.decisions.append(record)
    return record


def _person(event: Event, role: str) -> Named | None:
    return Named(event[role], event.get(f"{role}_name"), event.get(f"{role}_email")) if role in event else None


def _time(event: Event) -> datetime:
    return datetime.fromisoformat(event["at"])
