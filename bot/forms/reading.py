"""Numbers, dates and addresses as people type them. Each reader raises Unreadable, which says what to type."""

import json
import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

_SIGNS = str.maketrans(dict.fromkeys("\u2212\u2010\u2011\u2012\u2013", "-") | {"’": "'"})
_NUMBER = re.compile(r"([-+]?)(¤?) ?([-+]?)([0-9.,' ]*[0-9]\.?)(?:e([-+]?[0-9]{1,3}))? ?(¤?)", re.IGNORECASE)
# Groups of three, or India's 12,34,567.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")
_AMBIGUOUS = re.compile(r"([1-9][0-9]{0,2})([.,])([0-9]{3})")
_LONGEST_NUMBER = 400
_SMALL_CHANGE = "¢￠₥₰"
"""Signs for a part of a currency's unit. Dropping one could make 50 dollars of 50 cents."""
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_MOMENT = re.compile(
    r"(.+?)[T ]([0-9]{1,2})(:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?) ?(Z|UTC|GMT)? ?([-+][0-9]{2}(?::?[0-5][0-9])?)?",
    re.IGNORECASE,
)


class Unreadable(ValueError):
    """What was typed is no value of the field's kind. The message says what to type."""


def number(typed: str, *, whole: bool = False) -> int | float:
    """Read a number, with any grouping or currency sign. One that can be read in two ways is refused."""
    wanted = "Type a whole number, such as 42." if whole else "Type a number, such as 42 or 1200.50."
    if any(sign in typed for sign in _SMALL_CHANGE):
        raise Unreadable("An amount in cents can be read in two ways. Type the number alone, in the field's own unit.")
    match = _NUMBER.fullmatch(" ".join("".join(map(_plain, typed)).split())) if len(typed) < _LONGEST_NUMBER else None
    if not match:
        raise Unreadable(wanted)
    outer_sign, currency_before, inner_sign, digits, exponent, currency_after = match.groups()
    if (outer_sign and inner_sign) or (currency_before and currency_after):
        raise Unreadable(wanted)
    sign, digits = outer_sign or inner_sign, digits.removesuffix(".")

    if (ambiguous := _AMBIGUOUS.fullmatch(digits)) and not exponent:
        units, mark, rest = ambiguous.groups()
        in_dollars_or_pounds = typed.lstrip(" +-").startswith(("$", "£"))
        marks_thousands = mark == "," and in_dollars_or_pounds
        if not marks_thousands:
            advice = _how_to_make_clear(sign, units, rest, whole=whole)
            raise Unreadable(f"{sign}{digits} can be read in two ways. {advice}")
        units, fraction = units + rest, ""
    elif (parts := re.fullmatch(r"(.*)([.,])([0-9]+)", digits)) and parts[2] not in parts[1]:
        units, fraction = parts[1] or "0", parts[3]
    else:
        units, fraction = digits, ""
    if not units.isdigit() and not _GROUPED.fullmatch(units):
        raise Unreadable(wanted)

    exact = Decimal(f"{sign}{re.sub('[^0-9]', '', units)}.{fraction}e{exponent or 0}")
    if exact == int(exact) and (whole or not (fraction or exponent)):
        return int(exact)
    if whole:
        raise Unreadable(wanted)
    if Decimal(repr(float(exact))) != exact:
        raise Unreadable("That number cannot be kept exactly. Type one with at most 15 digits.")
    return float(exact)


def _how_to_make_clear(sign: str, units: str, rest: str, *, whole: bool) -> str:
    """Say what to type in place of a number such as 1,200, whose mark may be for thousands or for decimals."""
    if whole and rest != "000":
        return f"Type a whole number, such as {sign}{units}{rest}."
    decimal = f"{units}.{rest}".rstrip("0").rstrip(".") if rest.endswith("0") else f"{units}.{rest}0"
    return f"Type {sign}{units}{rest} or {sign}{decimal}."


def _plain(char: str) -> str:
    """A character of a number in its usual form, with ¤ for any currency sign."""
    if unicodedata.category(char) == "Sc":
        return "¤"
    if char.isdecimal():
        return str(int(char))
    # Not for every character: it would turn 5² into 52.
    return unicodedata.normalize("NFKC", char) if char in "，．－＋" else char.translate(_SIGNS)


def day(typed: str) -> str:
    """Read a date, and give it in ISO 8601."""
    if not typed.strip():
        raise Unreadable("Choose a date.")  # In Slack it is picked, not typed.
    for layout in _DAYS:
        with suppress(ValueError):
            return datetime.strptime(typed.replace(",", " ").strip(), layout).date().isoformat()  # noqa: DTZ007
    raise Unreadable("Type a date as year-month-day, such as 2030-12-31.")


def moment(typed: str) -> str:
    """Read a date and time, and give it in ISO 8601. It needs a zone: the person's and the tool's may differ."""
    match = _MOMENT.fullmatch(" ".join(typed.translate(_SIGNS).split())[:100])
    if match:
        date, hour, rest_of_time, zone, offset = match.groups()
        if zone or offset:
            with suppress(ValueError):
                return datetime.fromisoformat(f"{day(date)}T{hour:0>2}{rest_of_time}{offset or 'Z'}").isoformat()
    raise Unreadable("Type a date, a time and a zone, such as 2030-12-31 14:30 UTC or 2030-12-31 14:30 +01:00.")


def email(typed: str) -> str:
    if re.fullmatch(r"[^\s@<>,]+@[^\s@<>,.]+(?:\.[^\s@<>,.]+)*", typed.strip()):
        return typed.strip()
    raise Unreadable("Type one email address, such as ana@example.com.")


def address(typed: str) -> str:
    if re.fullmatch(r"[a-zA-Z][a-zA-Z0-9+.-]*:/*[^\s/]\S*", typed.strip()):
        return typed.strip()
    raise Unreadable("Type a whole address without spaces, such as https://example.com/page.")


def json_value(typed: str) -> Any:
    wanted = 'Type JSON, such as ["a", "b"], {"a": 1} or "text" in double quotes.'
    if not typed.strip():
        raise Unreadable(wanted)
    problem = "It is nested too deeply, or holds a number that JSON cannot carry"
    # Slack's clients curl quotes as they are typed. Curly ones inside valid JSON are left alone.
    for text in (typed, re.sub("[“”]", '"', typed)):
        try:
            value = json.loads(text, object_pairs_hook=_without_repeats)
            json.dumps(value, allow_nan=False)
            return value
        except json.JSONDecodeError as error:
            problem = f"It goes wrong at line {error.lineno}, column {error.colno}"
        except Unreadable:
            raise
        except (ValueError, RecursionError):
            break
    raise Unreadable(f"{wanted} {problem}.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise Unreadable("A key appears twice in one object. Type each key once.")
    return dict(pairs)
