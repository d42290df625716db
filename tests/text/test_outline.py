import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.text.outline import ShownValue, entries

PIECES = ["a", "\n", "\r\n", " ", "\\", "u0020", "\u202e", "<<", "- ", "a: ", '"', "1"]
texts = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
values = st.recursive(
    st.none() | st.integers(0, 1) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize(
    ("text", "shown", "note"),
    [
        ("-a\n \n+b\n", "-a\n \n+b", "3 lines · trailing white space on line 2"),
        ('say "a"\r\nexit\r\n', 'say "a"\nexit', "2 lines · CRLF line ends"),
        ("a\r\nb\nc", "a\nb\nc", "3 lines · CRLF on line 1 · no final line break"),
    ],
)
def test_harmless_white_space_is_shown_as_it_is_with_a_note(text, shown, note):
    assert entries("x", text) == [ShownValue("x", shown, note)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("echo \\ \nrm -r /\n", "echo \\\\\\u0020\nrm -r /"),
        ("cat <<END\nEND \nrm -r /\n", "cat <<END\nEND\\u0020\nrm -r /"),
        ("rm -r /\r# harmless\nls\n", "rm -r /\\u000d# harmless\nls"),
        ("a\u202e\nb\n", "a\\u202e\nb"),
    ],
)
def test_what_could_deceive_is_an_escape(text, shown):
    (entry,) = entries("x", text)
    assert entry.text == shown
    assert "hidden character" in entry.note


def test_a_nested_value_is_an_outline_and_a_script_in_it_a_script():
    assert entries("spec", {"ports": [80, 443], "jobs": [{"name": "3", "run": "cd app\nmake\n"}]}) == [
        ShownValue("spec", 'ports: [80, 443]\njobs:\n  - name: "3"\n    run: (text 1, below)', "An object with 2 keys"),
        ShownValue("spec.jobs[0].run (text 1)", "cd app\nmake", "2 lines"),
    ]


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.lists(values, min_size=30, max_size=30))
def test_different_values_never_look_the_same(some):
    assert len({tuple(entries("x", value)) for value in some}) == len(set(map(json.dumps, some)))
