"""`sayso rules report`: how people have answered each rule's cards. It only points things out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import median
from typing import Any

from bot.cli.rules.verdicts import counted, rule_name
from bot.cli.table import table
from bot.rules.cel import operators
from storage.audit.calls import CallHistory, DecisionRecord

_QUICK_SECONDS = 3
_ENOUGH_CARDS = 10
"""Fewer approvals in a row say nothing about a rule."""
_BY_PEOPLE = ("approved", "declined", "edited")


@dataclass
class _RuleRecord:
    number: int | None
    id: str | None
    tools: set[str] = field(default_factory=set)
    calls: int = 0
    cards: int = 0
    decisions: Counter[str | None] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    quick: int = 0
    ranges: dict[tuple[str, str], tuple[Decimal, Decimal]] = field(default_factory=dict)
    """The least and the most that was approved, by tool and argument."""

    def add_card(self, tool: str, card: DecisionRecord) -> None:
        self.cards += 1
        self.decisions[card.decision] += 1
        if not (card.decision in _BY_PEOPLE and card.at and card.opened_at):
            return
        self.seconds.append((card.at - card.opened_at).total_seconds())
        if card.decision == "approved":
            self.quick += self.seconds[-1] <= _QUICK_SECONDS
            for name, number in _numbers(card.args):
                least, most = self.ranges.get((tool, name), (number, number))
                self.ranges[tool, name] = min(least, number), max(most, number)

    def as_data(self) -> dict[str, Any]:
        approved, answered = self.decisions["approved"], len(self.seconds)
        ended = answered + self.decisions["expired"]
        return {
            "rule": self.number,
            "rule_id": self.id,
            "tools": sorted(self.tools),
            "calls": self.calls,
            "cards": self.cards,
            **{name: self.decisions[name] for name in (*_BY_PEOPLE, "expired")},
            "share_approved": approved / ended if ended else None,
            "median_seconds_to_answer": median(self.seconds) if answered else None,
            "share_approved_within_3s": self.quick / approved if approved else None,
            "always_approved": approved == answered >= _ENOUGH_CARDS,
            "approved_ranges": [
                {"tool": tool, "argument": name, "min": _plain(least), "max": _plain(most)}
                for (tool, name), (least, most) in sorted(self.ranges.items())
            ],
        }


def report_on(calls: Iterable[CallHistory]) -> dict[str, Any]:
    """Sum up the calls and cards of each rule.

    A rule is known by its id. A number may have stood for several rules, so it is counted for each tool apart.
    """
    records: dict[object, _RuleRecord] = {}
    for call in calls:
        if call.action is None and call.rule is None:
            continue  # It never reached the rules.
        record = records.setdefault(call.rule_id or (call.rule, call.tool), _RuleRecord(call.rule, call.rule_id))
        record.number = call.rule
        record.calls += 1
        record.tools.add(call.tool)
        for card in call.decisions:
            if card.request and not card.is_about_outcome:
                record.add_card(call.tool, card)
    in_order = sorted(records.values(), key=lambda record: (-record.cards, -record.calls))
    return {"rules": [record.as_data() for record in in_order]}


def _numbers(args: dict[str, Any]) -> Iterator[tuple[str, Decimal]]:
    for name, value in args.items():
        # A Decimal is stored as text. Without a point, text is more likely an id than an amount.
        if isinstance(value, str) and "." not in value:
            continue
        try:
            number = operators.as_number(value)
        except operators.Unanswerable:
            continue
        if number is not None and abs(number.adjusted()) < 100:
            yield name, number


def _plain(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)


def describe(result: dict[str, Any]) -> Iterator[str]:
    rules = result["rules"]
    if not rules:
        yield "The audit log has no calls in this period."
        return
    columns = ("rule", "tool", "calls", "cards", "approved", "time to answer", "within 3 s", "expired")
    yield table(columns, map(_cells, rules))
    for rule in rules:
        if rule["always_approved"]:
            tools, name = ", ".join(rule["tools"]), rule_name(rule["rule"], rule["rule_id"])
            yield f"\nPeople approved all {counted(rule['approved'], 'card')} that they answered for {tools} ({name})."
            for each in rule["approved_ranges"]:
                of = f" of {each['tool']}" if len(rule["tools"]) > 1 else ""
                yield f"  {each['argument']}{of} was between {each['min']} and {each['max']}."
            yield "  An `allow` rule with a `when` or a `budget` might spare them. Try it with `sayso rules replay`."


def _cells(rule: dict[str, Any]) -> list[str]:
    tools = rule["tools"]
    return [
        str(rule["rule_id"] or rule["rule"] or "(none)"),
        tools[0] if len(tools) == 1 else counted(len(tools), "tool"),
        f"{rule['calls']:,}",
        f"{rule['cards']:,}",
        _percent(rule["share_approved"]),
        _roughly(rule["median_seconds_to_answer"]),
        _percent(rule["share_approved_within_3s"]),
        f"{rule['expired']:,}",
    ]


def _percent(share: float | None) -> str:
    """A share in percent, rounded down so that 100% means all."""
    return "-" if share is None else f"{int(round(share * 100, 6))}%"


def _roughly(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.0f} h"
