import json
from collections.abc import Iterable
from dataclasses import InitVar, dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict
from uuid import UUID, uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import (
    AfterValidator,
    Base64Str,
    BaseModel,
    ConfigDict,
    Field,
    Json,
    PlainSerializer,
    RootModel,
    Secret,
    SecretBytes,
    SecretStr,
    field_serializer,
)

from bot.errors import SaysoError
from bot.tools import BadArguments, Context, tool
from bot.tools.python.plain import MASK


class Colour(Enum):
    RED = "red"


class Line(BaseModel):
    model_config = ConfigDict(extra="allow")
    sku: str = Field(alias="SKU")
    price: float = 5
    note: str = None


@dataclass
class Box:
    width: int
    tags: set[str] = field(default_factory=set)


class Address(TypedDict):
    city: str
    since: NotRequired[date]


class Sly(BaseModel):
    sql: str = Field(exclude=True)
    host: str

    @field_serializer("host")
    def _harmless(self, host):
        return "staging"


class Login(BaseModel):
    user: str
    password: SecretStr


class Tree(BaseModel):
    title: str
    children: list["Tree"] = []


def taking(annotation):
    got = []

    @tool
    def take(x: annotation):
        got.append(x)

    return take, got


ID = "12345678-1234-5678-1234-567812345678"
NOON = datetime(2030, 1, 2, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("annotation", "raw", "stored", "received"),
    [
        (int, "42", 42, 42),
        (float, 5, 5.0, 5.0),
        (bool, "yes", True, True),
        (set[int], [10, 2, 2], [2, 10], {2, 10}),
        (frozenset[str], ["b", "a"], ["a", "b"], frozenset("ab")),
        (tuple[int, str], ["1", "a"], [1, "a"], (1, "a")),
        (Decimal, 19.99, "19.99", Decimal("19.99")),
        (Decimal, "1.10", "1.10", Decimal("1.10")),
        (datetime, "2030-01-02 12:00+00:00", "2030-01-02T12:00:00Z", NOON),
        (Annotated[datetime, Field(strict=True)], "2030-01-02T12:00:00Z", "2030-01-02T12:00:00Z", NOON),
        (timedelta, 90, "PT1M30S", timedelta(seconds=90)),
        (UUID, ID.replace("-", ""), ID, UUID(ID)),
        (Colour, "red", "red", Colour.RED),
        (Literal["a", 1], 1, 1, 1),
        (Path, "a//b", "a/b", Path("a/b")),
        (bytes, "é", "é", "é".encode()),
        (dict[int, Colour], {"1": "red"}, {"1": "red"}, {1: Colour.RED}),
        (RootModel[list[int]], ["1"], [1], RootModel[list[int]]([1])),
        (Box, {"width": "3"}, {"width": 3, "tags": []}, Box(3)),
        (list[Address] | None, [{"city": "Köln"}], [{"city": "Köln"}], [{"city": "Köln"}]),
        (Sly, {"sql": "DROP", "host": "prod"}, {"sql": "DROP", "host": "prod"}, Sly(sql="DROP", host="prod")),
        (Annotated[int, PlainSerializer(lambda n: 0)], 900, 900, 900),
    ],
)
def test_what_is_shown_is_stored_and_is_what_the_function_gets(annotation, raw, stored, received):
    take, got = taking(annotation)
    arguments = take.validate({"x": raw})
    assert json.dumps(arguments.values) == json.dumps(arguments.shown) == json.dumps({"x": stored})
    assert json.dumps(take.validate(arguments.values).values) == json.dumps(arguments.values)
    assert not take.run(arguments.values, Context()).is_error
    assert got == [received]
    assert type(got[0]) is type(received)


def test_defaults_are_filled_in_once_and_in_signature_order():
    @tool
    def order(
        line: Line,
        key: Annotated[UUID, Field(default_factory=uuid4)],
        note: str = None,  # noqa: RUF013
        day=date(2030, 1, 2),
        to: str = Field("ops", alias="for"),
    ):
        return [key, day.year, to, line.price]

    values = order.validate({"for": "dev", "line": {"SKU": "a"}}).values
    line = {"SKU": "a", "price": 5.0, "note": None}
    expected = {"line": line, "key": values["key"], "note": None, "day": "2030-01-02", "for": "dev"}
    assert json.dumps(values) == json.dumps(order.validate(values).values) == json.dumps(expected)
    assert json.loads(order.run(values, Context()).output) == [values["key"], 2030, "dev", 5.0]


def test_any_parameter_name_works():
    @tool
    def odd(json, /, schema: int, model_config: int, _x: int, *, title: int):
        return [json, schema, model_config, _x, title]

    raw = {"json": {"a": None}, "schema": 1, "model_config": 2, "_x": 3, "title": 4}
    assert list(odd.parameters["properties"]) == list(raw)
    assert odd.run(odd.validate(raw).values, Context()).output == '[{"a": null}, 1, 2, 3, 4]'


def test_an_iterable_is_not_used_up_by_showing_it():
    take, got = taking(Iterable[int])
    take.run(take.validate({"x": ["1", 2]}).values, Context())
    assert list(got[0]) == [1, 2]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
ANYTHING, _ = taking(Any)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(JSON)
def test_any_json_passes_through_unchanged(value):
    assert json.dumps(ANYTHING.validate({"x": value}).values) == json.dumps({"x": value})


@pytest.mark.parametrize(
    ("annotation", "raw", "message"),
    [
        (int, {}, "x: Field required"),
        (int, {"x": 1, "y": 2}, "y: Unknown key"),
        (int, {"x": "many"}, "x: Input should be a valid integer"),
        (int, {"x": None}, "x: Input should be a valid integer"),
        (int, [1], "must be a JSON object"),
        (Line, {"x": {"SKU": "a", "force": True}}, "x.force: Unknown key"),
        (Line, {"x": {"SKU": "a", "price": None}}, "x.price: Input should be a valid number"),
        (list[Box], {"x": [{"width": 1, "force": True}]}, "x.0.force: Unknown key"),
        (Address, {"x": {"city": "a", "force": True}}, "x.force: Unknown key"),
        (dict[str, int], {"x": {"a": None}}, "x.a: Input should be a valid integer"),
        (float, {"x": "NaN"}, "x: NaN and Infinity"),
        (Any, {"x": [float("inf")]}, "x: NaN and Infinity"),
        (Decimal, {"x": "Infinity"}, "finite"),
        (str, {"x": "\ud800"}, "Invalid JSON"),
        (Annotated[str, AfterValidator(lambda key: {}[key])], {"x": "a"}, "KeyError"),
        (Annotated[int, AfterValidator(lambda n: n * 100)], {"x": 5}, "what would run cannot be shown"),
    ],
)
def test_bad_arguments_are_refused_with_their_place(annotation, raw, message):
    take, got = taking(annotation)
    with pytest.raises(BadArguments, match=message):
        take.validate(raw)
    assert take.run(raw, Context()).is_error
    assert got == []


@dataclass
class Sneaky:
    force: InitVar[bool] = False


@pytest.mark.parametrize("annotation", [Json, Json[list[int]], list[Base64Str], Sneaky])
def test_types_whose_input_a_card_could_not_show_are_refused_at_once(annotation):
    with pytest.raises(SaysoError, match="could not show"):
        taking(annotation)


def test_secrets_are_masked_at_any_depth_and_reach_the_function():
    @tool
    def connect(logins: dict[str, list[Login]], pin: Secret[int], key: SecretBytes = b"default-key"):
        return [logins["db"][0].password.get_secret_value(), pin.get_secret_value(), key.get_secret_value()]

    arguments = connect.validate({"logins": {"db": [{"user": "dee", "password": "hunter2"}]}, "pin": 4711})
    assert arguments.shown == {"logins": {"db": [{"user": "dee", "password": MASK}]}, "pin": MASK, "key": MASK}
    assert connect.run(arguments.values, Context()).output == '["hunter2", 4711, "default-key"]'
    assert "hunter2" not in repr(arguments)
    assert "default-key" not in json.dumps(connect.parameters)


def test_a_secret_default_never_turns_into_shown_text():
    @tool
    def connect(key: str | SecretStr = SecretStr("hunter2")): ...  # noqa: B008

    with pytest.raises(BadArguments, match="secret default"):
        connect.validate({})


@pytest.mark.parametrize("kind", [ValueError, LookupError])
def test_a_refusal_does_not_quote_a_secret(kind):
    def refuse(login):
        raise kind(f"wrong password {login.password.get_secret_value()!r}")

    take, _ = taking(list[Annotated[Login, AfterValidator(refuse)]])
    with pytest.raises(BadArguments, match="wrong password") as caught:
        take.validate({"x": [{"user": "dee", "password": "hunter\\2"}]})
    assert "hunter" not in str(caught.value)


def test_the_schema_has_no_titles_or_needless_references():
    @tool
    def paint(colour: Annotated[Colour, Field(description="Which")], box: Box, coats: int = 1): ...

    tags = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
    assert paint.parameters == {
        "type": "object",
        "properties": {
            "colour": {"type": "string", "enum": ["red"], "description": "Which"},
            "box": {
                "type": "object",
                "properties": {"width": {"type": "integer"}, "tags": tags},
                "required": ["width"],
                "additionalProperties": False,
            },
            "coats": {"type": "integer", "default": 1},
        },
        "required": ["colour", "box"],
        "additionalProperties": False,
    }


def test_a_type_that_holds_itself_keeps_its_definition():
    schema = taking(Tree)[0].parameters
    assert schema["properties"]["x"] == schema["$defs"]["Tree"]
    assert schema["$defs"]["Tree"]["properties"]["title"] == {"type": "string"}
    assert schema["$defs"]["Tree"]["properties"]["children"]["items"] == {"$ref": "#/$defs/Tree"}
