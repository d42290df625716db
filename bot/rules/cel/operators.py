"""What the operators in a `when` mean.

CEL's own would open gates: to them `"900" == 900` is false and `"900" > "1000"` is true, and a Decimal argument is
stored as such text. They also refuse `2.5 * 2`. Here all numbers are one kind, and what has no sure answer is an error.
"""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

_ORDER: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}
_KINDS = {type(None): "null", bool: "true or false", str: "text", list: "a list", dict: "a map"}
_AS_DECIMALS_ARE_STORED = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(E[+-][0-9]{1,9})?")
_LARGEST = 2**63 - 1


class Unanswerable(Exception):
    """An operator has no sure answer for its operands. The message names kinds of value, never a value."""


def apply(sign: str, left: Any, right: Any) -> Any:
    """Work out `left sign right`, or raise Unanswerable."""
    if sign in ("==", "!="):
        return _equal(left, right) == (sign == "==")
    if sign == "in":
        return _contains(right, left)
    numbers = as_number(left), as_number(right)
    if numbers[0] is not None and numbers[1] is not None:
        if isinstance(left, str) and isinstance(right, str) and sign in (*_ORDER, "+"):
            raise _ambiguous(sign)
        return _ORDER[sign](*numbers) if sign in _ORDER else _narrowed(_ARITHMETIC[sign](*numbers))
    kinds = {_kind(left), _kind(right)}
    if sign in _ORDER and kinds == {"text"} and numbers != (None, None):
        raise Unanswerable(f"{sign} has a number held as text on one side only. Write a number without quotes")
    if sign in _ORDER and kinds in ({"text"}, {"a datetime"}, {"a timedelta"}):
        return _ORDER[sign](left, right)
    in_time = kinds <= {"a datetime", "a timedelta"}
    if (sign == "+" and kinds in ({"text"}, {"a list"})) or (sign in ("+", "-") and in_time):
        return _ARITHMETIC[sign](left, right)
    raise _mismatch(sign, left, right)


def exact(value: Any) -> Any:
    """A JSON value that CEL will not round: a whole number too large for it becomes text, as a Decimal is."""
    if isinstance(value, dict):
        return {name: exact(item) for name, item in value.items()}
    if isinstance(value, list):
        return [exact(item) for item in value]
    return str(value) if type(value) is int and abs(value) > _LARGEST else value


def _equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    numbers = as_number(left), as_number(right)
    if None not in numbers:
        if isinstance(left, str) and isinstance(right, str) and left != right and numbers[0] == numbers[1]:
            raise _ambiguous("==")
        return numbers[0] == numbers[1]
    if _kind(left) != _kind(right):
        raise _mismatch("==", left, right)
    if isinstance(left, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(_equal(left[name], right[name]) for name in left)
    return bool(left == right)


def _contains(items: Any, value: Any) -> bool:
    if not isinstance(items, list | dict):
        raise Unanswerable(f"`in` needs a list or a map, not {_kind(items)}. To search text, write a.contains(b)")
    doubt = None
    for item in items:
        try:
            if _equal(value, item):
                return True
        except Unanswerable as error:
            doubt = error
    if doubt:
        raise doubt
    return False


def as_number(value: Any) -> Decimal | None:
    """A value as a number, if it is one or a Decimal's text. Raises Unanswerable for infinity and NaN."""
    if type(value) not in (int, float) and not (isinstance(value, str) and _AS_DECIMALS_ARE_STORED.fullmatch(value)):
        return None
    number = Decimal(str(value))  # By way of text, so that 0.1 + 0.2 is 0.3.
    if not number.is_finite():
        raise Unanswerable("a number is infinite or NaN")
    return number


def _narrowed(number: Decimal) -> int | float | str:
    """Turn a result into an int or a float, or into text where neither would hold it exactly."""
    if abs(number) <= _LARGEST and number == int(number):
        return int(number)
    return float(number) if Decimal(str(float(number))) == number else str(number)


def _kind(value: Any) -> str:
    return "a number" if type(value) in (int, float) else _KINDS.get(type(value), f"a {type(value).__name__}")


def _ambiguous(sign: str) -> Unanswerable:
    return Unanswerable(
        f"both sides of {sign} are numbers held as text, as a Decimal is. "
        f"Write a number without quotes, or double(a) {sign} double(b)"
    )


def _mismatch(sign: str, left: Any, right: Any) -> Unanswerable:
    hint = "Write text in quotes, and numbers, true and false without"
    if left is None or right is None:
        hint = "Rule null out first, as in args.x != null && args.x > 1"
    return Unanswerable(f"{sign} cannot take {_kind(left)} on one side and {_kind(right)} on the other. {hint}")
