"""The times that a cron line names. Pure."""

from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

_FORM = 'Write minute, hour, day, month and weekday, such as "0 2 * * *" for 02:00 each day'


def check_cron(line: str) -> str:
    """Give a cron line in its tidied form. Raises ValueError if it cannot be read, or names no time."""
    from cronsim import CronSimError

    fields = line.split()
    if len(fields) != 5:
        raise ValueError(f"this must have five fields. {_FORM}")
    try:
        first = next(times_after(line, "UTC", datetime(2000, 1, 1, tzinfo=UTC)), None)
    except CronSimError as error:
        raise ValueError(f"this has a {str(error).lower()}. {_FORM}") from None
    if first is None:
        raise ValueError("no date fits this, so it would never fire. Check its day, month and weekday")
    return " ".join(fields)


def times_after(line: str, timezone: str, after: datetime) -> Iterator[datetime]:
    """The line's times after an instant, in UTC.

    A fixed time that the clocks skip comes when they have jumped, and one that they repeat comes the first time only.
    """
    from cronsim import CronSim

    times = (time.astimezone(UTC) for time in CronSim(line, after.astimezone(ZoneInfo(timezone))))
    # In a repeated hour, cronsim begins with the times of its first pass, which are over.
    return (time for time in times if time > after)
