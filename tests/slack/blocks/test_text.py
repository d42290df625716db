import json
import re
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.slack.blocks.text import (
    context,
    date,
    escape,
    fallback,
    fits,
    length,
    literal_parts,
    mention,
    prose,
    quote,
    section,
    shorten,
)
from bot.text.literal import show
from tests.support.blockkit_check import check

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)
HOSTILE = "``` <!channel> <https://example.com|ok> a*b*c \u202e"
FOOTER = context("Part 1 of 2. " + "x" * 400)
fragments = st.sampled_from(["a", " ", "\n", "😀", "注", "\u202e", "\\", '"', "&", "<!here>", "@here", "\U000e0041"])
texts = st.lists(st.tuples(fragments, st.sampled_from([1, 2, 70, 900])), max_size=6).map(
    lambda runs: "".join(fragment * count for fragment, count in runs)
)


def words(block):
    return tuple(span["text"] for element in block["elements"] for span in element["elements"])


def delivered(items):
    """Every (label, piece) in order, having checked that Slack would take each message."""
    parts = literal_parts(items)
    for part in parts:
        assert fits([*part, FOOTER])
        check("Arguments", part)
    return [words(block) for part in parts for block in part]


def test_only_slacks_three_entities_are_escaped():
    assert escape('<@U1> &amp; "*a*"') == '&lt;@U1&gt; &amp;amp; "*a*"'


def test_length_counts_utf16_units():
    assert length("aé😀\ud800") == 5


@pytest.mark.parametrize(
    ("text", "limit", "short"),
    [("abc", 3, "abc"), ("abcd", 3, "ab…"), ("😀😀😀", 4, "😀…"), ("a\\u202eb", 5, "a…"), ("ab", 1, "…"), ("a", 0, "")],
)
def test_shorten_keeps_within_its_limit_and_splits_no_character(text, limit, short):
    assert shorten(text, limit) == short


def test_a_fallback_is_one_harmless_line():
    assert fallback("hi\n <!channel> @Here\u202e a@b.c") == "hi &lt;!channel&gt; ＠Here\\u202e a@b.c"


@quick
@given(texts)
def test_a_fallback_is_short_with_whole_entities_and_no_mention(text):
    line = fallback(text)
    assert length(line) <= 750
    assert not re.search(r"[<>\n]|@here\b|&(?!amp;|lt;|gt;)", line)


def test_our_own_mrkdwn_is_verbatim():
    mrkdwn = {"type": "mrkdwn", "text": "<@U1>", "verbatim": True}
    assert section(mention("U1")) == {"type": "section", "text": mrkdwn}
    assert context(mention("U1")) == {"type": "context", "elements": [mrkdwn]}


@pytest.mark.parametrize("zone", [UTC, timezone(timedelta(hours=9))])
def test_a_date_falls_back_to_utc(zone):
    moment = datetime(2026, 1, 1, tzinfo=UTC).astimezone(zone)
    assert date(moment) == "<!date^1767225600^{date_short_pretty} at {time}|2026-01-01 00:00 UTC>"


@pytest.mark.parametrize("build", [prose, quote])
@pytest.mark.parametrize(("text", "shown"), [(HOSTILE, HOSTILE[:-1] + "\\u202e"), ("", "(empty)"), (" \n", "(empty)")])
def test_untrusted_text_is_literal_and_never_empty(build, text, shown):
    check("Text", [build(text)])
    assert words(build(text)) == (shown,)


def test_fits_counts_blocks_and_the_longest_serialization():
    assert fits([section("a")] * 50)
    assert not fits([section("a")] * 51)
    assert fits([prose("a" * 9000)])
    assert not fits([prose("a" * 10_000)])
    assert not fits([prose("注" * 2000)])
    assert not fits([section("a" * 3001)])


def test_long_sql_is_delivered_whole_and_cut_at_line_ends():
    sql = "UPDATE orders SET state = 'paid' WHERE id = 1042;\n" * 240 + "DROP TABLE users"
    items = [("database", "shop"), ("sql", sql), ("dry_run", "false")]
    labels, pieces = zip(*delivered(items), strict=True)
    assert labels == ("database", "sql (1 of 2)", "sql (2 of 2)", "dry_run")
    assert pieces[1].endswith(";\n")
    assert pieces[1] + pieces[2] == sql
    assert len(literal_parts(items)) == 2


def test_a_value_that_one_message_can_hold_is_not_cut():
    items = [("a", "x" * 6000), ("b", "y" * 6000)]
    assert delivered(items) == items


@pytest.mark.parametrize("unit", ["\\u202e", "\\U000e0041", "\\udb40\\udc41", "\\\\", "😀", "\ud83d\ude00"])
@pytest.mark.parametrize("label", ["a", "ab", "abcd"])
def test_no_cut_falls_inside_an_escape_or_a_surrogate_pair(unit, label):
    pieces = [piece for _, piece in delivered([(label, unit * 3000)])]
    assert len(pieces) > 1
    assert {piece.replace(unit, "") for piece in pieces} == {""}


def test_a_huge_name_is_delivered_whole_too():
    *name, (label, value) = delivered([("n" * 20_000, "1")])
    assert "".join(piece for _, piece in name) == "n" * 20_000
    assert (label[-2:], value) == ("n…", "1")


def test_thousands_of_tiny_arguments_share_messages():
    items = [(f"a{n}", str(n)) for n in range(3000)]
    parts = literal_parts(items)
    assert [words(block) for part in parts for block in part] == items
    assert all(fits([*part, FOOTER]) for part in parts)
    assert len(parts) < 80


def test_a_megabyte_on_one_line_fills_its_messages():
    parts = literal_parts([("blob", "x" * 1_000_000)])
    assert sum(len(words(block)[1]) for part in parts for block in part) == 1_000_000
    assert min(len(json.dumps(part)) for part in parts[:-1]) > 9000


@quick
@given(st.lists(texts.map(show), max_size=4))
def test_the_pieces_of_each_value_join_to_give_it_back(values):
    items = [(f"v{n}", value) for n, value in enumerate(values)]
    whole = {}
    for label, piece in delivered(items):
        name = label.split()[0]
        whole[name] = whole.get(name, "") + piece
    assert list(whole.items()) == items
