"""Durations as people write them: `30m`, `30 min`, `2 Hours`, `1h 30m`."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, TypeAdapter

_UNITS = {
    1: ("s", "sec", "secs", "second", "seconds"),
    60: ("m", "min", "mins", "minute", "minutes"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    86400: ("d", "day", "days"),
}
_SECONDS = {name: seconds for seconds, names in _UNITS.items() for name in names}
_PART = r"(\d{1,12}(?:\.\d+)?)\s*([a-z]+)\s*"
_ISO = TypeAdapter(timedelta)
_LONGEST = timedelta(days=3650)


def parse_duration(value: object) -> timedelta:
    if isinstance(value, str) and re.fullmatch(r"PT?\d[\dYDTHMS.]*", value):
        value = _ISO.validate_python(value)  # ISO 8601, which is how one is stored.
    if isinstance(value, str) and re.fullmatch(r"\s*[\d.]+\s*M\s*", value):
        raise ValueError(f"{value!r} could mean minutes or months. Write minutes as in 30m, and months as in 90d")
    if not isinstance(value, timedelta):
        text = str(value).strip().lower()
        parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text) else []
        if not parts or any(unit not in _SECONDS for _, unit in parts):
            raise ValueError(f"{value!r} is not a duration. Write a number and a unit (s, m, h or d), such as 30m")
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
        value = timedelta(seconds=min(seconds, _LONGEST.total_seconds() + 1))
    if not timedelta(0) < value <= _LONGEST:
        raise ValueError(f"A duration must be longer than zero and at most {_LONGEST.days}d")
    return value


def spell(duration: timedelta) -> str:
    """Put a duration in words, as on a button: "1 hour", "90 minutes"."""
    seconds = max(round(duration.total_seconds()), 1)
    size = next(size for size in sorted(_UNITS, reverse=True) if seconds % size == 0)
    singular, plural = _UNITS[size][-2:]
    return f"{seconds // size} {singular if seconds == size else plural}"


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
