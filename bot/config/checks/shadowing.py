"""Finding out whether earlier rules leave a rule any call to match."""

import re
from itertools import pairwise, product
from math import prod

from bot.rules.cel import conditions
from bot.rules.rules import Rule

_THRESHOLD = re.compile(r"args\.(\w+)\s*(?:[<>]=?|[=!]=)\s*(-?\d{1,12}(?:\.\d{1,3})?)(?![\w.])")
_MOST_POINTS = 500


def is_shadowed(rule: Rule, earlier: list[Rule]) -> bool:
    """Whether it is certain that an earlier rule takes every call that this one would match."""
    earlier = [other for other in earlier if other.budget is None and other.users in (None, rule.users)]
    if rule.when == "false" or any(other.when in (None, "true", rule.when) for other in earlier):
        return True
    before = [other.when for other in earlier if other.when and _only_thresholds(other.when)]
    own = rule.when if rule.when and _only_thresholds(rule.when) else "true"
    calls = _calls_around_thresholds([*before, own])
    if not calls:
        return False
    matched = (call for call in calls if conditions.holds(own, call))
    return all(any(conditions.holds(when, call) for when in before) for call in matched)


def _calls_around_thresholds(whens: list[str]) -> list[dict[str, dict[str, float]]]:
    """Make up calls with numbers at, between and beyond each threshold. Empty if there would be too many."""
    thresholds: dict[str, set[float]] = {}
    for name, number in _THRESHOLD.findall(" ".join(whens)):
        thresholds.setdefault(name, set()).add(float(number))
    points = []
    for numbers in thresholds.values():
        between = [(low + high) / 2 for low, high in pairwise(sorted(numbers))]
        points.append([min(numbers) - 1, *numbers, max(numbers) + 1, *between])
    if not points or prod(map(len, points)) > _MOST_POINTS:
        return []
    return [{"args": dict(zip(thresholds, values, strict=True))} for values in product(*points)]


def _only_thresholds(when: str) -> bool:
    return re.fullmatch(r"[\s()&|]*", _THRESHOLD.sub("", when)) is not None
