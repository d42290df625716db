import io
import json
import sys
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from types import SimpleNamespace
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr

from bot import Request
from bot.cli.terminal import asking
from bot.forms import Mistakes, Undrawable, form_for, form_of

QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)
TEXT = st.text("aé😀²٣ \t\r\n\0\u202e\\@")


class Size(Enum):
    SMALL = 1
    LARGE = 2


class Order(BaseModel):
    note: str
    amount: Decimal = Field(gt=0, multiple_of=0.01)
    urgent: bool
    size: Size = Size.LARGE
    tags: list[Literal["a", "b, c"]] = Field(["a"], max_length=1)
    day: date | None = None
    at: datetime | None = None
    rate: float | None = 1.234


def one(schema, **top):
    return form_of({"schema": {"properties": {"x": schema}, "required": ["x"], **top}})


def mistakes(form, typed):
    with pytest.raises(Mistakes) as raised:
        form.read(typed)
    return raised.value.by_field


ORDER = form_of({"schema": Order.model_json_schema()})
NUMBER, INTEGER = one({"type": "number"}), one({"type": "integer"})
FILLED = {"note": " <b> é\n", "amount": "$19.99", "urgent": ["No"]}
QUESTIONS = [
    {"question": "Where?", "options": ["staging", "prod"]},
    {"question": "Who?", "options": ["ana", "ben"], "multiple": True},
    {"question": "Why?"},
]


def test_a_pydantic_model_is_answered_with_typed_values_and_its_defaults():
    data = ORDER.read(FILLED | {"day": "3 March 2030", "at": "2030-03-03 9:05 UTC+01:00"})
    assert data == {
        "note": " <b> é\n",
        "amount": 19.99,
        "urgent": False,
        "size": 2,
        "tags": ["a"],
        "day": "2030-03-03",
        "at": "2030-03-03T09:05:00+01:00",
        "rate": 1.234,
    }
    assert Order.model_validate(data).amount == Decimal("19.99")
    assert ORDER.describe(data)[1:4] == [("Amount", "19.99"), ("Urgent", "No"), ("size", "2")]


def test_a_cleared_default_is_not_sent_where_it_can_be_empty():
    data = ORDER.read(FILLED | {"rate": None, "tags": []})
    assert (data["rate"], data["tags"]) == (None, [])


def test_every_mistake_is_told_at_once_and_says_what_to_type():
    assert mistakes(ORDER, {"amount": "0", "tags": "b, c\na", "size": ["3"], "at": "2030-03-03 09:05"}) == {
        "note": "Type an answer.",
        "amount": "Type more than 0.",
        "urgent": "Choose one of: Yes, No.",
        "size": "Choose one of: 1, 2.",
        "tags": "Choose at most 1.",
        "at": "Type a date, a time and a zone, such as 2030-12-31 14:30 UTC or 2030-12-31 14:30 +01:00.",
    }


def test_numbers_are_read_as_people_type_them():
    meant = {" 42 ": 42, "1,200.50": 1200.5, "1.200,50": 1200.5, "1\u202f200": 1200, "$5": 5, "\u22123": -3}
    meant |= {"-$5": -5, "5 €": 5, "1,5": 1.5, ".5": 0.5, "0.125": 0.125, "1234.567": 1234.567, "$1,200": 1200}
    meant |= {"1.200.300": 1200300, "12,34,567": 1234567, "1e3": 1000, "１２": 12, str(2**70): 2**70}
    assert {text: NUMBER.read({"x": text})["x"] for text in meant} == meant
    assert [repr(INTEGER.read({"x": text})["x"]) for text in ("$1,200", "1 000", "7.0")] == ["1200", "1000", "7"]


def test_cents_and_a_mark_before_three_digits_are_asked_about_in_any_number_field():
    for form in (NUMBER, INTEGER):
        for text in ("50¢", "￠50", "2.500", "2,500", "€2.500", "-1.000"):
            assert "two ways" in mistakes(form, {"x": text})["x"]


def test_a_filled_in_field_says_what_clearing_it_sends():
    for schema, hint, sent in [
        ({"type": "integer", "default": 50, "description": "Rows"}, "If left empty: 50 · Rows", 50),
        ({"type": "number", "default": 0}, "If left empty: 0", 0),
        ({"type": ["integer", "null"], "default": 50}, "If left empty: no value", None),
        ({"type": "string", "format": "date", "default": "2030-01-31"}, "If left empty: 2030-01-31", "2030-01-31"),
        ({"type": "string", "default": "hello"}, "", ""),
    ]:
        form = one(schema, required=[])
        assert (form.fields[0].hint, form.read({"x": None})) == (hint, {"x": sent})


def test_a_doubtful_number_is_asked_about():
    assert mistakes(NUMBER, {"x": "1,200"}) == {"x": "1,200 can be read in two ways. Type 1200 or 1.2."}
    assert mistakes(NUMBER, {"x": "3.142"}) == {"x": "3.142 can be read in two ways. Type 3142 or 3.1420."}
    for text in (
        "5k",
        "10%",
        "1,2,3",
        "1 2",
        "5²",
        "nan",
        "1e999",
        "--1",
        "1.5,5",
        "0.12345678901234567890",
        "9" * 5000,
    ):
        assert "Type" in mistakes(NUMBER, {"x": text})["x"]
    assert "whole" in mistakes(INTEGER, {"x": "1.5"})["x"]


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        ({"enum": ["s", "l"], "enumNames": ["Small", "Large"]}, "large", "l"),
        ({"type": "string", "oneOf": [{"const": "s", "title": "Same"}, {"const": "l", "title": "Same"}]}, "2", "l"),
        (
            {"type": "array", "items": {"anyOf": [{"const": 1, "title": "A"}, {"const": 2, "title": "B"}]}},
            "b,a",
            [1, 2],
        ),
        ({"enum": [1, "1", True]}, '1 ("1")', "1"),
        ({"type": ["boolean", "null"]}, "(none)", None),
        ({"const": True}, "y", True),
        ({"type": "string", "format": "email"}, " ana@example.com ", "ana@example.com"),
        ({"type": "string", "format": "uri"}, "https://example.com/?a=1&b ", "https://example.com/?a=1&b"),
    ],
)
def test_the_shapes_that_mcp_servers_write(schema, text, value):
    form = one(schema)
    assert json.dumps(form.read({"x": text})) == json.dumps({"x": value})
    assert list(mistakes(form, {"x": "no such"})) == ["x"]


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "object", "properties": {}}, "nested object"),
        ({"type": "array", "items": {"type": "string"}}, "list without options"),
        ({"enum": list(range(101))}, "101 options"),
        ({"type": ["integer", "string"]}, "several kinds"),
        ({"anyOf": [{"type": "string", "format": "password"}, {"type": "null"}]}, "secret"),
        ({"type": "string", "title": "GitHub API key"}, "secret"),
        ({"$ref": "other.json"}, "outside the schema"),
        ({"$ref": "#/properties/x"}, "refers to itself"),
        ({"type": "string", "pattern": "("}, "not valid JSON Schema"),
    ],
)
def test_what_cannot_be_asked_is_reported_with_its_field(schema, cause):
    with pytest.raises(Undrawable, match=f"“x” .*{cause}"):
        one(schema)


def test_data_without_fields_is_no_form():
    assert [form_of(data) for data in (None, {}, {"schema": {"type": "object"}}, {"questions": []})] == [None] * 4


def test_questions_take_options_or_another_answer():
    form = form_of({"questions": QUESTIONS})
    data = form.read({"1": ["prod"], "1:other": "dev", "2": ["ben"], "2:other": "cho", "3": "so"})
    assert data == {"answers": ["dev", ["ben", "cho"], "so"]}
    assert form.describe(data) == [("Where?", "dev"), ("Who?", "ben, cho"), ("Why?", "so")]
    assert list(mistakes(form, {"1": ["dev"], "3": "so"})) == ["1", "2"]


def test_arguments_are_edited_from_their_current_values():
    class Call(BaseModel):
        count: int = Field(le=9)
        note: str
        rows: list[dict[str, int]]
        key: SecretStr

    schema, values = Call.model_json_schema(), {"count": 3, "note": "a\u202e", "rows": [{"n": 1}], "key": "k"}
    form = form_for(schema, ["count", "note", "rows"], values)
    assert [field.prefill for field in form.fields] == ["3", '"a\\u202e"', '[\n  {\n    "n": 1\n  }\n]']
    assert form.read({"rows": "[{“n”: 2}]"}) == {"count": 3, "note": "a\u202e", "rows": [{"n": 2}]}
    assert list(mistakes(form, {"count": "10", "note": "NaN", "rows": '[{"n": "x"}]'})) == ["count", "note", "rows"]
    with pytest.raises(Undrawable, match="secret"):
        form_for(schema, ["key"], values)


@pytest.mark.parametrize(
    ("script", "prefill", "edited"),
    [
        ("a\nb\n", "a\nb", "a\nc\n"),
        ("a\r\nb\r\n", "a\nb", "a\r\nc\r\n"),
        ("  a\n  b\n \n", "  a\n  b", "  a\n  c\n \n"),
        ("a\r\nb\nd", '"a\\r\\nb\\nd"', "a\r\nc\nd"),
        ("a\u202e\nb\n", '"a\\u202e\\nb\\n"', "a\u202e\nc\n"),
    ],
)
def test_a_script_is_edited_as_text_and_keeps_its_line_ends_unless_text_would_hide_something(script, prefill, edited):
    form = form_for({"properties": {"x": {"type": "string"}}}, ["x"], {"x": script})
    assert form.fields[0].prefill == prefill
    assert form.read({"x": prefill}) == form.read({"x": prefill.strip()}) == {"x": script}
    assert form.read({"x": prefill.replace("b", "c")}) == {"x": edited}


def test_json_that_a_box_holds_only_on_one_line_is_not_indented():
    (field,) = form_for({"properties": {"x": {"type": "array"}}}, ["x"], {"x": [1] * 900}).fields
    assert field.prefill == str([1] * 900)


@QUICK
@given(TEXT | st.text("019.,' -e$:TZ", max_size=9), st.booleans())
def test_reading_gives_what_the_model_accepts_or_mistakes(text, as_list):
    for field in ORDER.fields:
        try:
            Order.model_validate(ORDER.read(FILLED | {field.name: [text] if as_list else text}))
        except Mistakes as error:
            assert list(error.by_field) == [field.name]


@QUICK
@given(TEXT | st.floats(allow_nan=False, allow_infinity=False) | st.lists(st.integers()) | st.none())
def test_a_prefilled_value_reads_back_as_itself(value):
    form = form_for(
        {"properties": {"x": {"type": "string" if isinstance(value, str) else "number"}}}, "x", {"x": value}
    )
    assert repr(form.read({"x": form.fields[0].prefill or None})) == repr({"x": value})


@pytest.mark.parametrize(
    ("data", "lines", "answer"),
    [
        ({"questions": QUESTIONS}, "dev\n\n2, ana\n so\n", {"answers": ["dev", ["ana", "ben"], " so"]}),
        (
            {"schema": {"properties": {"n": {"type": "number"}, "a": {"default": "x"}, "b": {"default": "y"}}}},
            "1,200\n1200\n\n/empty\n",
            {"n": 1200, "a": "x", "b": ""},
        ),
        (
            {"schema": {"properties": {"a": {}, "b": {}}, "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}},
            "\n\n\nyes\n",
            {"b": "yes"},
        ),
        ({"questions": QUESTIONS}, "1\n/decline not now\n", "not now"),
        ({"questions": [{}]}, "", "The form cannot be shown: the field “question 1” has no text."),
    ],
)
def test_the_terminal_asks_field_by_field_and_again_after_a_mistake(monkeypatch, data, lines, answer):
    monkeypatch.setattr(sys, "stdin", io.StringIO(lines))
    request = Request(id="r1", kind="input", prompt="Well?", data=data)
    call = SimpleNamespace(tool="ask", shown={}, preview=None, path=None, command=None)
    row = SimpleNamespace(origin="tool", body={"data": data})
    got = asking.ask(SimpleNamespace(request=request, call=call, row=row))
    assert (got.data if got.ok else got.reason, sys.stdin.read()) == (answer, "")
