import pytest

from bot.rules.cel.conditions import ConditionError, check, holds, parse

FACTS = {"args": {"at": "2026-01-01T03:04:05.678+09:00", "summer": "2026-07-01T18:00:00+09:00", "zone": "Mars/Base"}}


@pytest.mark.parametrize(
    ("part", "in_utc", "in_kolkata", "in_tokyo"),
    [
        ("FullYear", 2025, 2025, 2026),
        ("Month", 11, 11, 0),
        ("Date", 31, 31, 1),
        ("DayOfMonth", 30, 30, 0),
        ("DayOfWeek", 3, 3, 4),
        ("DayOfYear", 364, 364, 0),
        ("Hours", 18, 23, 3),
        ("Minutes", 4, 34, 4),
        ("Seconds", 5, 5, 5),
        ("Milliseconds", 678, 678, 678),
    ],
)
def test_a_timestamp_is_read_in_utc_unless_a_zone_is_named(part, in_utc, in_kolkata, in_tokyo):
    for zone, value in [("", in_utc), ("'UTC'", in_utc), ("'+05:30'", in_kolkata), ("'Asia/Tokyo'", in_tokyo)]:
        assert holds(check(f"timestamp(args.at).get{part}({zone}) == {value}"), FACTS)


@pytest.mark.parametrize(
    "source",
    [
        "timestamp(args.summer).getHours() == 9 && timestamp(args.summer).getHours('Europe/Berlin') == 11",
        "timestamp(args.summer).getHours('-02:30') == 6 && timestamp('2026-07-05T12:00:00Z').getDayOfWeek() == 0",
        "(timestamp(args.summer) + duration('1h')).getHours() == 10",
        "duration('26h30m').getHours() == 26 && duration('-90s').getMinutes() == -1",
    ],
)
def test_summer_time_offsets_and_durations(source):
    assert holds(check(source), FACTS)


def test_an_unknown_zone_is_an_error_that_quotes_no_argument():
    with pytest.raises(ConditionError, match=r"^getHours\(\) cannot take"):
        holds("timestamp(args.at).getHours(args.zone) == 1", FACTS)
    assert parse("timestamp(args.at).getHours('Berlin') > timestamp(args.at).getDate('UTC')").unknown_zones == [
        "Berlin"
    ]
