import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.text.literal import show, visible

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
FRAGMENTS = ["\\", "u202e", "\u202e", "U000e0041", "\U000e0041", '"', "\n", "n", " ", "\t", "5", "null", "[", "]", "é"]
strings = st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join) | st.text()
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=5,
)


UNSEEN = (
    "0000 000d 001b 007f 0085 00a0 00ad 034f 0378 061c 115f 180e 2003 200b 200d 2028 2029 202e 2066 2800 3164 d800 "
    "e000 fe00 fe0f feff ffa0 000e0041 000e0100 0010ffff"
)


@pytest.mark.parametrize("code", UNSEEN.split())
def test_a_character_that_cannot_be_seen_becomes_an_escape(code):
    assert visible(f"a{chr(int(code, 16))}b") == f"a\\{'u' if len(code) == 4 else 'U'}{code}b"


@pytest.mark.parametrize("text", ["a\n\tb", "café e\u0301", "注文を返金", "مرحبا", "👍🏽 ❤️ ⚠️ 1️⃣ 🇫🇷 👩‍💻 🏳️‍🌈"])
def test_ordinary_text_is_left_alone(text):
    assert visible(text) == show(text) == text


def test_an_emoji_cannot_carry_hidden_selectors():
    assert visible("❤\ufe0f\ufe0f\ufe01\u200d") == "❤\ufe0f\\ufe0f\\ufe01\\u200d"


@pytest.mark.parametrize(
    "text",
    ["refund 1042", "2026-01-02", "C:\\new\\users", "a\\nb", "SELECT \"id\"\n  FROM t\n WHERE a LIKE '\\_%'", "a*b*c"],
)
def test_an_ordinary_string_reads_as_itself(text):
    assert show(text) == text


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (50, "50"),
        (50.0, "50.0"),
        ("50", '"50"'),
        ('"50"', '""50""'),
        ("", '""'),
        (None, "null"),
        ("null", '"null"'),
        (True, "true"),
        ("[]", '"[]"'),
        (" a", '" a"'),
        ('SELECT "id"\nFROM t;\n', '"SELECT "id"\nFROM t;\n"'),
        ("rm \\ \n-rf", '"rm \\\\\\u0020\n-rf"'),
        ("a\u202e", '"a\\u202e"'),
        ("a\\u202e", '"a\\\\u202e"'),
        ({"to": ["é\u202e", 1]}, '{\n  "to": [\n    "é\\u202e",\n    1\n  ]\n}'),
    ],
)
def test_a_value_that_could_be_mistaken_is_spelled_out(value, shown):
    assert show(value) == shown


def read_back(shown):
    def unescape(match):
        pairs, odd = divmod(len(match[1]), 2)
        return "\\" * pairs + (chr(int(match[2][1:], 16)) if odd else match[2])

    if len(shown) > 1 and shown[0] == shown[-1] == '"':
        return re.sub(r"(\\+)(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})", unescape, shown[1:-1])
    try:
        return json.loads(shown)
    except ValueError:
        return shown


@quick
@given(strings | values)
def test_every_value_can_be_read_back_so_no_two_are_shown_alike(value):
    shown = show(value)
    assert repr(read_back(shown)) == repr(value)
    assert shown == shown.strip() != ""
    assert visible(shown) == shown
