from datetime import timedelta

import pytest

from bot.text.durations import parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("30m", 1800),
        ("30 min", 1800),
        ("2 Hours", 7200),
        ("1h 30m", 5400),
        ("1h30m", 5400),
        (" 45S ", 45),
        ("1.5d", 129600),
        ("4\u00a0h", 14400),
        (timedelta(minutes=1), 60),
    ],
)
def test_durations_are_read_as_people_write_them(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", [30, "30", "", "soon", "1 month", "5ms", "-1h", "1,5h", "1h later", True, None])
def test_a_duration_needs_a_number_and_a_known_unit(text):
    with pytest.raises(ValueError, match="such as 30m"):
        parse_duration(text)


@pytest.mark.parametrize("text", ["0s", "3651d", "999999999999d", timedelta(seconds=-1)])
def test_a_duration_is_positive_and_bounded(text):
    with pytest.raises(ValueError, match="longer than zero and at most 3650d"):
        parse_duration(text)


def test_a_capital_m_alone_is_not_taken_for_minutes():
    assert parse_duration("1H30M") == parse_duration("PT90M") == timedelta(minutes=90)
    with pytest.raises(ValueError, match="minutes or months"):
        parse_duration("6M")
