"""The parts of a timestamp or a duration, as standard CEL defines them.

The library reads a timestamp in whatever offset it was written with, which the model chooses, and knows no zones.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

_OF_A_TIMESTAMP: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda at: at.year,
    "getMonth": lambda at: at.month - 1,
    "getDate": lambda at: at.day,
    "getDayOfMonth": lambda at: at.day - 1,
    "getDayOfWeek": lambda at: at.isoweekday() % 7,
    "getDayOfYear": lambda at: at.timetuple().tm_yday - 1,
    "getHours": lambda at: at.hour,
    "getMinutes": lambda at: at.minute,
    "getSeconds": lambda at: at.second,
    "getMilliseconds": lambda at: at.microsecond // 1000,
}
_UNITS_OF_A_DURATION = {
    "getHours": timedelta(hours=1),
    "getMinutes": timedelta(minutes=1),
    "getSeconds": timedelta(seconds=1),
    "getMilliseconds": timedelta(milliseconds=1),
}
_OFFSET = re.compile(r"([+-]?)([01]?[0-9]|2[0-3]):([0-5][0-9])")


def find_zone(name: str) -> tzinfo | None:
    """The zone with an IANA name, such as Europe/Berlin, or at an offset, such as +09:00. None if there is none."""
    if offset := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-ahead if offset[1] == "-" else ahead)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _read(accessor: str, value: object, *zone_name: str) -> int:
    """A part of a timestamp, in UTC unless a zone is named, or the length of a duration in whole units."""
    if isinstance(value, timedelta) and accessor in _UNITS_OF_A_DURATION and not zone_name:
        return int(value / _UNITS_OF_A_DURATION[accessor])
    zone = find_zone(*zone_name) if zone_name else UTC
    if not isinstance(value, datetime) or zone is None:
        raise ValueError(f"{accessor} takes a timestamp and a known zone")
    return _OF_A_TIMESTAMP[accessor](value.astimezone(zone))


ACCESSORS: dict[str, Callable[..., int]] = {name: partial(_read, name) for name in _OF_A_TIMESTAMP}
