import cProfile
import json
import re
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.slack.blocks import text
from bot.slack.blocks.markdown import markdown_parts
from bot.slack.blocks.post import Post, simplify
from bot.slack.blocks.text import context, fits
from bot.slack.views.replies import model_reply
from tests.support.blockkit_check import check
from tests.support.long_replies import SHAPES, reply_of

FOOTER = context("Part 1 of 2. " + "x" * 400)


def elements(markdown):
    """The rich_text elements of every message, having checked that Slack would take each and ping nobody."""
    found = []
    for part in markdown_parts(markdown):
        assert fits([*part, FOOTER])
        check("Answer", part)
        found += [element for block in part for element in block["elements"]]
    for span in leaves(found):
        assert span["text"]
        assert span["type"] == "text" or (span["type"] == "link" and re.match("(?i)https?://|mailto:", span["url"]))
    return found


def leaves(found):
    return [leaf for element in found for leaf in (leaves(element["elements"]) if "elements" in element else [element])]


def words(*found):
    return "".join(span["text"] for span in leaves(found))


def links(found):
    return [span["url"] for span in leaves(found) if span["type"] == "link"]


@pytest.mark.parametrize("markdown", ["", " \n\t\n"])
def test_blank_text_makes_no_message(markdown):
    assert markdown_parts(markdown) == []


def test_inline_styles_and_headings_are_kept():
    spans = leaves(elements("# Done\n**a *b*** ~~c~~ `d`\nnext"))
    assert [(span["text"], sorted(span.get("style", {}))) for span in spans] == [
        ("Done", ["bold"]),
        ("\n\n", []),
        ("a ", ["bold"]),
        ("b", ["bold", "italic"]),
        (" ", []),
        ("c", ["strike"]),
        (" ", []),
        ("d", ["code"]),
        ("\nnext", []),
    ]


def test_fences_quotes_and_rules_get_their_own_elements():
    found = elements("```sql\nSELECT *\n  FROM <t>\n```\n> one\n>\n> two\n\n---")
    assert [(element["type"], words(element)) for element in found] == [
        ("rich_text_preformatted", "SELECT *\n  FROM <t>"),
        ("rich_text_quote", "one\n\ntwo"),
        ("rich_text_section", "─" * 20),
    ]


def test_numbering_goes_on_after_a_nested_list():
    found = elements("3. a\n4. b\n\n   more\n   - c\n5. d")
    assert [(e["style"], e.get("indent", 0), e.get("offset", 0), list(map(words, e["elements"]))) for e in found] == [
        ("ordered", 0, 2, ["a", "b\nmore"]),
        ("bullet", 1, 0, ["c"]),
        ("ordered", 0, 4, ["d"]),
    ]


def test_numbering_goes_on_over_a_split():
    found = elements("\n".join(f"1. item {n}" for n in range(1, 301)))
    assert len(found) > 1
    numbered = [(n, words(item)) for e in found for n, item in enumerate(e["elements"], e.get("offset", 0) + 1)]
    assert numbered == [(n, f"item {n}") for n in range(1, 301)]


def test_a_table_is_aligned_and_keeps_stray_cells():
    (table,) = elements("| Item | Sum |\n|---|--:|\n| **注文書** | 5 |\n| tea | 1200 |\n| a | b | c |")
    assert table["type"] == "rich_text_preformatted"
    assert words(table).split("\n") == [
        "Item   |   Sum",
        "-------+------",
        "注文書 |     5",
        "tea    |  1200",
        "a      | b | c",
    ]


@pytest.mark.parametrize(
    ("markdown", "shown", "url"),
    [
        ("[docs](https://example.com/a)", "docs (example.com)", "https://example.com/a"),
        ("[https://a.example](https://b.example)", "https://a.example (b.example)", "https://b.example"),
        ("https://a.example@b.example", "https://a.example@b.example (b.example)", "https://a.example@b.example"),
        ("[x](https://bücher.example)", "x (xn--bcher-kva.example)", "https://xn--bcher-kva.example"),
        ("(https://example.com/__a__/b_(c)).", "(https://example.com/__a__/b_(c)).", "https://example.com/__a__/b_(c)"),
        ("**https://example.com/?a=1&b=2**, ok", "https://example.com/?a=1&b=2, ok", "https://example.com/?a=1&b=2"),
        ("<https://example.com>", "https://example.com", "https://example.com"),
        ("[](https://example.com)", "https://example.com", "https://example.com"),
        ("![chart](https://example.com/a.png)", "chart (example.com)", "https://example.com/a.png"),
        ("[Dee](mailto:dee@example.com)", "Dee (dee@example.com)", "mailto:dee@example.com"),
        ("<dee@example.com>", "dee@example.com", "mailto:dee@example.com"),
        ("[run](javascript:go())", "run (javascript:go())", None),
        ("[open](slack://open)", "open (slack://open)", None),
        ("[bad](https://[x)", "bad (https://[x)", None),
        ("`https://example.com`", "https://example.com", None),
    ],
)
def test_a_link_shows_where_it_leads(markdown, shown, url):
    found = elements(markdown)
    assert (words(*found), links(found)) == (shown, [url] if url else [])


@pytest.mark.parametrize(
    "markdown",
    [
        "<!channel> <!here|here> <@U1> <#C1|ops> <!subteam^S1|@ops> @everyone",
        "<https://example.com|ok> <https://example.com|two words> <mailto:a@example.com|a>",
        "<script>alert(1)</script> <!-- note -->",
        "[^1]: unconfirmed",
        "می\u200cخواهم",
        "#",
    ],
)
def test_html_slack_syntax_and_lookalikes_of_markup_stay_text(markdown):
    assert leaves(elements(markdown)) == [{"type": "text", "text": markdown}]


@pytest.mark.parametrize(
    "markdown",
    [
        "2*3*4, x**2 + y**2 and (a+b)*(c+d)*e",
        "count(*), sum(*), src/*/a/*.py and **/*.js, or *.txt and old*",
        "__init__.py",
        r"C:\Users\_x\*.txt",
        r"C:\Program Files\_x\.git and more",
        r"\\server\share\#1 and \d+\.\d+",
        "10:30:45, arn:aws:iam::1 and std::io::Read",
    ],
)
def test_sums_globs_and_paths_keep_every_character(markdown):
    assert leaves(elements(markdown)) == [{"type": "text", "text": markdown}]


def test_escapes_and_emphasis_that_were_meant_still_work():
    spans = leaves(elements(r'\*a\* b\_c C:\\x (**"d"**), **e**s, *2*3* 是**注**文 **.env**'))
    assert words(*spans).startswith(r'*a* b_c C:\x ("d"), es, ')
    assert [span["text"] for span in spans if span.get("style") == {"bold": True}] == ['"d"', "e", "注", ".env"]


def test_emoji_are_drawn_except_in_code_links_and_tables():
    [[block]] = parts = markdown_parts(":warning: **a :+1::x:** `:b:` [:c:](https://a.example)\n- :ok:\n\n:d:|e\n-|-")
    check("Answer", [block])
    emoji = [span for span in leaves([block]) if span["type"] == "emoji"]
    assert emoji == [{"type": "emoji", "name": name} for name in ("warning", "+1", "x", "ok")]
    assert simplify([Post("", parts[0])], 1)[0].text.startswith(":warning: a :+1::x: :b: :c:")


@pytest.mark.parametrize("shape", SHAPES)
def test_the_work_of_drawing_a_reply_grows_no_faster_than_the_reply(shape, monkeypatch):
    def work(size):
        """The calls that are made, and the characters that are measured or searched for tokens."""
        done = Counter()

        def counting(name, function):
            def counted(value):
                done[name] += len(result := function(value))
                return result

            return counted

        with monkeypatch.context() as patch, cProfile.Profile() as profile:
            patch.setattr(text, "json", SimpleNamespace(dumps=counting("measured", json.dumps)))
            patch.setattr(text, "mask_tokens", counting("searched", text.mask_tokens))
            model_reply(reply_of(shape, size))
        return done + Counter(calls=sum(entry.callcount for entry in profile.getstats()))

    short, long = work(12_000), work(36_000)
    assert set(short) == {"calls", "measured", "searched"}
    assert all(long[name] <= 4 * short[name] for name in short), (short, long)


def test_an_answer_that_looks_like_an_empty_list_is_shown():
    assert words(*elements("42.")).strip() == "42."


def test_invisible_characters_are_escapes_but_typeset_spaces_are_spaces():
    assert words(*elements("5\u202fkg \u202e &#x202e;")) == "5 kg \\u202e \\u202e"


@pytest.mark.parametrize(
    "markdown",
    [
        "> " * 300 + "deep",
        "- " * 300 + "deep",
        "".join("  " * depth + "- a\n" for depth in range(60)) + "  " * 60 + "- deep",
        "*" * 3000 + "deep" + "*" * 3000,
        "![" * 60 + "deep" + "](https://example.com)" * 60,
    ],
    ids=["quotes", "bullets", "indents", "emphasis", "images"],
)
def test_deep_nesting_loses_nothing(markdown):
    assert re.findall("deep|end", words(*elements(markdown + "\n\nend"))) == ["deep", "end"]


def test_long_code_is_cut_at_line_ends():
    code = "\n".join(f"print({n})" for n in range(3000))
    pieces = [words(element) for element in elements(f"```\n{code}\n```")]
    assert len(pieces) > 1
    assert all(piece.endswith("\n") for piece in pieces[:-1])
    assert "".join(pieces) == code


def test_a_long_item_gets_one_number():
    found = elements("1. " + "word " * 5000 + "\n2. last")
    assert [element.get("offset", 0) for element in found if element["type"] == "rich_text_list"] == [0, 1]
    assert words(*found).count("word") == 5000


MARKUP = [
    *["\n", "\n\n", "\n- ", "\n   1. ", "\n0. ", "\n> ", "\n# ", "\n```\n", "\n    ", "\n---\n", "\n\na|b\n-|-\n", "|"],
    *[
        "**",
        "_",
        "~~",
        "`",
        "[",
        "![",
        "]",
        "](https://example.com)",
        "](",
        ")",
        "<",
        ">",
        "\\",
        " https://example.com",
    ],
    *["<!channel>", "<@U1>", "\u202e", "\ud800", "😀" * 500, "long " * 1200],
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(MARKUP), max_size=3).map("".join), max_size=12))
def test_any_markup_keeps_every_word_in_order(markup):
    markdown = "".join(f"{marks} w{n}w " for n, marks in enumerate(markup))
    assert re.findall(r"w(\d+)w", words(*elements(markdown))) == [str(n) for n in range(len(markup))]
