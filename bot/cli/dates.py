"""Dates and times as people type them after an option."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from bot.errors import SaysoError

_DAY = timedelta(days=1)
_INSTANT = timedelta(milliseconds=1)
# Never 01/02/2030, which is two different days.
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_MONTHS = ("%Y-%m", "%Y/%m", "%b %Y", "%B %Y")


def period(typed: str, now: datetime) -> tuple[datetime, datetime]:
    """Give the start of the month, day or instant meant, and the first moment after it. UTC unless it says."""
    from bot.text.durations import parse_duration

    text = " ".join(typed.replace(",", " ").lower().split()).removesuffix(" utc")
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)
    text = {"today": f"{now:%F}", "yesterday": f"{now - _DAY:%F}", "now": now.isoformat()}.get(text, text)
    with suppress(ValueError):
        text = date.fromisoformat(text).isoformat()
    for form in (*_DAYS, *_MONTHS):
        with suppress(ValueError, OverflowError):
            start = datetime.combine(datetime.strptime(text, form), time(), UTC)  # noqa: DTZ007
            if form in _DAYS:
                return start, start + _DAY
            return start, (start + 31 * _DAY).replace(day=1)
    with suppress(ValueError, OverflowError):
        start = datetime.fromisoformat(re.sub(r" (?=\d:)", " 0", text.upper()))
        start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
        return start, start + _INSTANT
    with suppress(ValueError):
        start = now - parse_duration(re.sub(r"(?i),|\bago\s*$", " ", typed))
        return start, start + _INSTANT
    raise SaysoError(
        f"{typed!r} is not a date that Sayso can read. Write it like 2030-01-31, 2030-01-31T14:00, yesterday or 7d."
    )


def span(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    """Read `--since` and `--until` as the first moment that counts, and the first that no longer does."""
    now = datetime.now(UTC)
    start = None if since is None else period(since, now)[0]
    end = None if until is None else period(until, now)[1]
    if start and end and start >= end:
        raise SaysoError("--since is later than --until, so nothing could match. Swap them.")
    return start, end
