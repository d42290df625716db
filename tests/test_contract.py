import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from pydantic import ValidationError

from bot import Answer, Request, ToolResult


@pytest.mark.parametrize("output", ["42", "", " as typed\n"])
def test_an_output_is_kept_exactly(output):
    assert Answer.output("r1", output).model_dump() == {
        "id": "r1",
        "ok": True,
        "data": {"output": output},
        "reason": None,
    }


@pytest.mark.parametrize(("id", "output"), [(None, "x"), (1, "x"), ("r", None), ("r", 42), ("r", b"x"), ("r", ["x"])])
def test_nothing_is_coerced_into_an_output(id, output):
    with pytest.raises(TypeError, match="must be a str"):
        Answer.output(id, output)


@pytest.mark.parametrize(
    ("given", "kept"),
    [(None, "declined"), ("", "declined"), (" ", " "), ("expired", "expired"), ("Too much", "Too much")],
)
def test_a_decline_keeps_its_reason_or_says_declined(given, kept):
    assert Answer.declined("", given) == Answer(id="", ok=False, data=None, reason=kept)


@pytest.mark.parametrize("arguments", [(None,), ("r1", 0), ("r1", False)])
def test_nothing_is_coerced_into_a_decline(arguments):
    with pytest.raises(TypeError, match="must be a str"):
        Answer.declined(*arguments)


@pytest.mark.parametrize("ok", ["true", "no", 1, None])
def test_only_a_boolean_is_ok(ok):
    with pytest.raises(ValidationError):
        Answer(id="r1", ok=ok)


def test_null_and_absent_mean_the_same():
    nulls = '{"id": null, "kind": "input", "prompt": "?", "url": null, "data": null, "expiresAt": null}'
    assert Request.model_validate_json(nulls) == Request(id="", kind="input", prompt="?")
    assert Answer.model_validate({"id": "", "ok": True, "data": None, "reason": None}) == Answer(id="", ok=True)
    assert ToolResult(output=None, is_error=None, metadata=None) == ToolResult(output="", is_error=False, metadata={})


def test_the_deadline_is_rfc_3339_on_the_wire_and_utc_in_python():
    request = Request.model_validate({"kind": "any-kind", "prompt": "?", "expiresAt": "2030-01-01T02:00:00+02:00"})
    assert request == Request(kind="any-kind", prompt="?", expires_at=datetime(2030, 1, 1, tzinfo=UTC))
    assert json.loads(request.model_dump_json())["expiresAt"] == "2030-01-01T00:00:00Z"
    with pytest.raises(ValidationError, match="timezone"):
        Request(kind="input", prompt="?", expires_at="2030-01-01T00:00:00")


@pytest.mark.parametrize(
    ("record", "field"),
    [(Request(kind="input", prompt="?"), "id"), (Answer.declined(""), "ok"), (ToolResult(), "output")],
)
def test_records_are_frozen(record, field):
    with pytest.raises(ValidationError, match="frozen"):
        setattr(record, field, getattr(record, field))


def test_a_pending_result_carries_its_request_across_the_wire():
    request = Request(id="r1", kind="authorization", prompt="Sign in", url="https://example.com", data={"a": [None]})
    result = ToolResult.pending(request)
    assert result.metadata["pending"] == request
    assert ToolResult.model_validate_json(result.model_dump_json()) == result
    with pytest.raises(TypeError, match="takes a Request"):
        ToolResult.pending({"kind": "input", "prompt": "?"})


def test_data_is_json_from_the_start_as_the_other_side_will_get_it():
    data = {"amount": Decimal("1.50"), "on": date(2030, 1, 2), "pair": (1, 2.0)}
    as_json = {"amount": "1.50", "on": "2030-01-02", "pair": [1, 2.0]}
    assert Request(kind="input", prompt="?", data=data).data == Answer(id="", ok=True, data=data).data == as_json


@pytest.mark.parametrize("value", [{(1, 2): 3}, b"\xff", float("nan"), object()])
def test_data_that_json_cannot_carry_is_refused_without_being_quoted(value):
    with pytest.raises(ValidationError, match="only what JSON can carry") as caught:
        Answer(id="", ok=True, data={"a": "hunter2", "b": value})
    assert "hunter2" not in str(caught.value)
    with pytest.raises(ValidationError, match="only what JSON can carry"):
        Request(kind="input", prompt="?", data={"b": value})
