import pytest

from bot.forms.checking import flaw
from bot.tools import BadArguments
from bot.tools.json_arguments import validate
from storage.redaction.tokens import MASK

SCHEMA = {
    "type": "object",
    "properties": {
        "order": {"type": "string", "maxLength": 8},
        "amount": {"type": "number", "multipleOf": 0.01, "default": 5},
        "note": {"type": "string", "default": None},
        "pin": {"type": "string", "format": "password", "minLength": 8},
        "logins": {"type": "array", "items": {"$ref": "#/$defs/login"}},
    },
    "required": ["order"],
    "$defs": {
        "login": {
            "properties": {"user": {}, "key": {"anyOf": [{"type": "string", "writeOnly": True}, {"type": "null"}]}}
        }
    },
}


@pytest.mark.parametrize(
    ("raw", "values"),
    [
        ({"order": "A1"}, {"order": "A1", "amount": 5}),
        ({"order": "A1", "amount": 19.99}, {"order": "A1", "amount": 19.99}),
        ({"order": "A1", "amount": None, "note": None}, {"order": "A1", "amount": 5}),
    ],
)
def test_defaults_that_fit_are_filled_in_and_a_second_reading_changes_nothing(raw, values):
    assert validate(SCHEMA, raw).values == values
    assert validate(SCHEMA, values).values == values


def test_secrets_are_masked_at_any_depth():
    read = validate(SCHEMA, {"order": "A1", "pin": "open sesame", "logins": [{"user": "dee", "key": "hunter2"}]})
    assert read.shown == {"order": "A1", "amount": 5, "pin": MASK, "logins": [{"user": "dee", "key": MASK}]}
    assert (read.values["pin"], read.values["logins"][0]["key"]) == ("open sesame", "hunter2")


@pytest.mark.parametrize(
    ("raw", "advice"),
    [
        ({}, "'order' is a required property"),
        ({"order": None}, "order: None is not of type 'string'"),
        ({"order": "A1", "amont": 1}, "amont: Unknown key"),
        ({"order": "A" * 999}, "order: The value is too long"),
        ({"order": "A1", "pin": "hunter2"}, "is too short"),
        ({"order": "A1", "logins": [{"key": ["hunter2"]}]}, "logins.0.key: "),
        ({"order": "A1", "amount": float("nan")}, "finite numbers"),
        ({"order": "\ud800"}, "whole characters"),
        (["A1"], "a JSON object"),
    ],
)
def test_a_refusal_says_what_to_fix_and_quotes_no_secret(raw, advice):
    with pytest.raises(BadArguments, match=advice) as refusal:
        validate(SCHEMA, raw)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "allowing",
    [
        {"additionalProperties": True},
        {"additionalProperties": {}},
        {"patternProperties": {"^x": {}}},
        {"anyOf": [{"properties": {"x": {}}}]},
        {"$ref": "#/$defs/all", "$defs": {"all": {"properties": {"x": {}}}}},
    ],
)
def test_other_keys_pass_where_the_schema_says_so(allowing):
    assert validate({"type": "object", **allowing}, {"x": 1}).values == {"x": 1}


def test_a_reference_to_another_document_is_not_read(tmp_path):
    (tmp_path / "any.json").write_text("{}")
    with pytest.raises(BadArguments, match="another document"):
        validate({"properties": {"x": {"$ref": (tmp_path / "any.json").as_uri()}}}, {"x": 1})


MONEY = {"type": "object", "properties": {"amount": {"type": "number"}}}
TWO_SPELLINGS = {"amount": 5, "Amount": 9000}


@pytest.mark.parametrize(
    ("schema", "value", "path"),
    [
        (MONEY, TWO_SPELLINGS, "o"),
        ({"items": {"properties": {"in": {"$ref": "#/$defs/money"}}}}, [{"in": TWO_SPELLINGS}], "o.0.in"),
        ({"dependencies": {"amount": MONEY, "other": ["amount"]}}, TWO_SPELLINGS, "o"),
        ({"unevaluatedItems": MONEY}, [TWO_SPELLINGS], "o.0"),
        ({"additionalProperties": MONEY}, {"any": TWO_SPELLINGS}, "o.any"),
        ({"anyOf": [MONEY, {"additionalProperties": {"type": "string"}}]}, TWO_SPELLINGS, "o"),
        (MONEY | {"patternProperties": {"^x": {}}}, TWO_SPELLINGS, "o"),
    ],
)
def test_an_object_that_lists_properties_refuses_others_at_any_depth(schema, value, path):
    with pytest.raises(BadArguments, match=f"- {path}.Amount: Unknown key"):
        validate({"properties": {"o": schema}, "$defs": {"money": MONEY}}, {"o": value})


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object"},
        MONEY | {"additionalProperties": True},
        MONEY | {"patternProperties": {r"^\p{Lu}": {}}, "additionalProperties": False},
        {"allOf": [MONEY, {"properties": {"Amount": {}}}]},
    ],
)
def test_an_inner_object_takes_the_keys_that_its_schema_admits(schema):
    assert validate({"properties": {"o": schema}}, {"o": TWO_SPELLINGS}).values == {"o": TWO_SPELLINGS}


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^[\p{L} ]+$", "Zoë 李", "R2"),
        (r"^[a-z$]+$", "a$", "abc\n"),
        (r"^\d[\d]$", "12", "1\u0662"),
        (r"^(?<twice>\u{1F600})\k<twice>[^]\cJ$", "😀😀\n\n", "😀"),
    ],
)
def test_patterns_are_read_as_json_schema_says(pattern, good, bad):
    schema = {"properties": {"name": {"pattern": pattern}}}
    assert flaw(schema) is None and validate(schema, {"name": good}).values == {"name": good}
    with pytest.raises(BadArguments, match="does not match"):
        validate(schema, {"name": bad})


def test_a_pattern_that_would_take_for_ever_refuses_the_call(monkeypatch):
    monkeypatch.setattr("bot.forms.patterns._MOST_SECONDS", 0.01)
    with pytest.raises(BadArguments, match="took over"):
        validate({"properties": {"name": {"pattern": "^(a|aa)+$"}}}, {"name": "a" * 80 + "!"})
