"""A rule's `budget`: what one call would take from it, and whether that still fits. The totals are kept elsewhere."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_UP, Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from bot.rules.cel import conditions, operators
from bot.rules.people import listed
from bot.text.durations import Duration, spell

# Between these two, adding and subtracting amounts is exact, so a running total never drifts.
_LARGEST = Decimal(10) ** 15
_FINEST = Decimal(10) ** -9


def _checked(source: str) -> str:
    conditions.parse(source.strip())
    return source.strip()


_Expression = Annotated[str, AfterValidator(_checked)]


@dataclass(frozen=True)
class BudgetShare:
    """What one call takes from one total."""

    account: str
    """Names the total: the rule's id, and a hash of the values of `per`."""
    amount: Decimal
    over: timedelta


class Budget(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    sum: _Expression | None = None
    """Without it, calls are counted."""
    max: Annotated[Decimal, Field(gt=0, le=_LARGEST)]
    per: Annotated[tuple[_Expression, ...], BeforeValidator(listed)] = ()
    over: Duration

    @field_validator("sum")
    @classmethod
    def _may_be_an_amount(cls, source: str | None) -> str | None:
        if source and "args" not in conditions.parse(source).variables:
            raise ValueError("this reads no argument. Write an amount such as args.amount, or remove it to count calls")
        return source

    @property
    def expressions(self) -> tuple[str, ...]:
        return (self.sum, *self.per) if self.sum else self.per

    @property
    def described(self) -> str:
        """As in "200 of args.amount per requester in 1 day"."""
        per = f" per {' and '.join(self.per)}" if self.per else ""
        return f"{_spelt(self.max)} {f'of {self.sum}' if self.sum else 'calls'}{per} in {spell(self.over)}"

    def share_of(self, rule_id: str, variables: Mapping[str, Any]) -> BudgetShare:
        """What a call would take. Raises ConditionError, also for an amount that is not a number of zero or more."""
        values = [_as_key(_evaluate(source, variables)) for source in self.per]
        per = hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]
        amount = _amount(_evaluate(self.sum, variables)) if self.sum else Decimal(1)
        return BudgetShare(f"{rule_id}/{per}", amount, self.over)

    def why_it_does_not_fit(self, rule_id: str, share: BudgetShare, used: Decimal) -> str | None:
        """A sentence for the card that follows. None if the total would stay within `max`."""
        if used + share.amount <= self.max:
            return None
        how_much = f"{_spelt(used)} of {_spelt(self.max)}" + ("" if self.sum else " calls")
        return f"This does not fit the budget {rule_id}: {how_much} used in the last {spell(self.over)}."


def _evaluate(source: str, variables: Mapping[str, Any]) -> Any:
    return conditions.evaluate(conditions.parse(source).rewritten, variables)


def _amount(value: Any) -> Decimal:
    try:
        number = operators.as_number(value)
    except operators.Unanswerable:
        number = None
    if number is None or number < 0:
        raise conditions.ConditionError("the `sum` of its budget is not a number of zero or more")
    return number.quantize(_FINEST, ROUND_UP) if number <= _LARGEST else _LARGEST + 1


def _as_key(value: Any) -> Any:
    """7, 7.0 and a Decimal's "7.00" are equal to a condition, so they share a total."""
    with suppress(operators.Unanswerable):
        if (number := operators.as_number(value)) is not None and abs(number) <= _LARGEST:
            return str(number.normalize())
    return value


def _spelt(number: Decimal) -> str:
    return f"{number.normalize():,f}"
