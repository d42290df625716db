import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.forms import Mistakes, Undrawable, form_for, form_of
from bot.slack.blocks.text import length, size
from bot.slack.listeners.inputs import form_values
from bot.slack.views.forms import block_id, blocks
from bot.tools import BadArguments
from bot.tools.builtin.question import QUESTION
from tests.support.blockkit_check import check


def form_with(**properties):
    return form_of({"schema": {"properties": properties, "required": list(properties)}})


def untouched(drawn):
    """The state that Slack sends when nobody has changed anything."""
    keys = {"value": "value", "selected_date": "date", "selected_option": "option", "selected_options": "options"}
    return {
        block["block_id"]: {
            block["element"]["action_id"]: {key: block["element"].get(f"initial_{end}") for key, end in keys.items()}
        }
        for block in drawn
        if block["type"] == "input"
    }


def test_every_control_is_valid_and_reads_back_its_default():
    few, many = {"enum": [1, 2]}, {"enum": list("abcdefg")}
    properties = {
        "text": {"type": "string", "default": "<!channel> &amp;", "description": ":tada:"},
        "number": {"type": "number", "default": 1.234},
        "day": {"type": "string", "format": "date", "default": "2030-12-31"},
        "flag": {"type": "boolean", "default": False},
        "one": many | {"default": "g"},
        "few": {"type": "array", "items": few, "default": [2, 1]},
        "many": {"type": "array", "items": many, "default": ["b"]},
    }
    form = form_with(**properties)
    drawn = blocks(form, "f")
    check("form", drawn)
    assert [block["block_id"] for block in drawn] == [block_id(form, "f", name) for name in properties]
    assert form.read(form_values(form, "f", untouched(drawn))) == {
        name: each["default"] for name, each in properties.items()
    }


@pytest.mark.parametrize("entry", [None, {}, {"value": None}, {"value": {"selected_option": {"value": "7"}}}])
def test_a_missing_or_unknown_choice_is_a_mistake(entry):
    form = form_of({"questions": [{"question": "Where?", "options": ["7", "prod"]}]})
    with pytest.raises(Mistakes, match=r"Where\?: Choose one of: 7, prod, or type another answer"):
        form.read(form_values(form, "f", {"f:0": entry, "f:1": None}))


def test_an_emptied_picker_or_box_is_asked_for_without_finding_fault_with_what_was_form_values():
    schema = {"properties": {"day": {"type": "string", "format": "date"}, "tags": {"type": "object"}}}
    form = form_for(schema, ["day", "tags"], {"day": "2030-12-31", "tags": {}})
    emptied = {"f:0": {"value": {"selected_date": None}}, "f:1": {"value": {"value": " "}}}
    with pytest.raises(Mistakes, match=r"\Aday: Choose a date\.\ntags: Type JSON, .* double quotes\.\Z"):
        form.read(form_values(form, "f", emptied))


def test_options_that_would_look_alike_are_numbered_and_long_ones_shown_whole():
    long = ["😀" * 40 + "a", "😀" * 40 + "b"]
    whole, cut, alike = blocks(form_with(x={"enum": long}, y={"enum": ["&", "&amp;"]}), "f")
    assert whole["elements"][0]["elements"][0]["text"] == f"1. {long[0]}\n2. {long[1]}"
    assert [each["text"]["text"][:4] for each in cut["element"]["options"]] == ["1. 😀", "2. 😀"]
    assert [each["text"]["text"] for each in alike["element"]["options"]] == ["1. &", "2. &amp;"]


def test_a_hundred_options_are_a_menu_where_there_is_room_and_a_list_elsewhere():
    form = form_with(x={"enum": [f"region-{n}" for n in range(100)]})
    assert len(blocks(form, "f", room=7500)[0]["element"]["options"]) == 100
    listed, box = blocks(form, "f")
    assert "100. region-99" in listed["elements"][0]["elements"][0]["text"]
    assert form.read(form_values(form, "f", {box["block_id"]: {"value": {"value": "Region-99 "}}})) == {
        "x": "region-99"
    }
    with pytest.raises(Undrawable, match="“x” is the largest"):
        blocks(form, "f", room=1000)


TEXT = st.builds(str.__mul__, st.text("a é😀:\n\u202e&", min_size=1, max_size=4), st.sampled_from([1, 3, 30, 300]))
OPTIONS = st.lists(TEXT, max_size=6) | st.integers(6, 101).map(lambda count: [f"o{n}" for n in range(count)])
ASKED = st.fixed_dictionaries(
    {"question": TEXT}, optional={"header": TEXT, "options": OPTIONS, "multiple": st.booleans()}
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.builds(list.__mul__, st.lists(ASKED, min_size=1, max_size=2), st.integers(1, 6)))
def test_whatever_the_question_tool_accepts_fits_on_a_card(questions):
    try:
        form = form_of(QUESTION.validate({"questions": questions}).values)
    except BadArguments:
        return
    drawn = blocks(form, "f" * 40)
    check("form", drawn)
    assert size(drawn) <= 5500
    for block in drawn:
        labels = [each["text"]["text"] for each in block.get("element", {}).get("options", [])]
        assert len(set(labels)) == len(labels)
        assert max(map(length, labels), default=0) <= 75
