"""Request, Answer and ToolResult: how a tool asks for a person, and what it gets back."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    field_validator,
    model_validator,
)
from pydantic_core import to_jsonable_python


def _as_json(data: dict[str, Any]) -> Any:
    """`data` is stored and read back as JSON. Converting it now shows what the other side gets, or fails in time."""
    try:
        return json.loads(json.dumps(data, ensure_ascii=False, allow_nan=False, default=to_jsonable_python))
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"data must hold only what JSON can carry: {error}") from None


_Data = Annotated[dict[str, Any], AfterValidator(_as_json)]
_KINDS = {
    **dict.fromkeys(("approval", "approvals", "approve", "approved"), "approval"),
    **dict.fromkeys(("authorization", "authorisation"), "authorization"),
}


class _Wire(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, value: Any) -> Any:
        return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value


class Request(_Wire):
    """What a tool needs from a person. `kind` is open: `approval`, `input`, `question`, `authorization`, ..."""

    id: str = ""
    kind: str
    prompt: str
    url: str | None = None
    data: _Data | None = None
    expires_at: AwareDatetime | None = Field(default=None, alias="expiresAt")

    @field_validator("kind")
    @classmethod
    def _as_sayso_spells_it(cls, kind: str) -> str:
        """Any other kind is a question, to which even the reply "no" is an Answer with `ok`."""
        return _KINDS.get(kind.strip().casefold(), kind)

    @field_validator("expires_at", mode="before")
    @classmethod
    def _empty_is_absent(cls, value: Any) -> Any:
        return None if value == "" else value

    @field_validator("expires_at")
    @classmethod
    def _in_utc(cls, value: datetime | None) -> datetime | None:
        return value and value.astimezone(UTC)


class Answer(_Wire):
    """A person's reply to a Request. The loop branches on `ok` alone."""

    id: str
    ok: StrictBool
    data: _Data | None = None
    reason: str | None = None

    @classmethod
    def output(cls, id: str, output: str) -> Self:
        """Yes, or a value. The empty string is a valid output."""
        _require_text("id", id)
        _require_text("output", output)
        return cls(id=id, ok=True, data={"output": output})

    @classmethod
    def declined(cls, id: str, reason: str | None = None) -> Self:
        """No. Without a reason, the reason is "declined"."""
        _require_text("id", id)
        if reason is not None:
            _require_text("reason", reason)
        return cls(id=id, ok=False, reason=reason or "declined")


class ToolResult(_Wire):
    """What a tool gives the model."""

    output: str = ""
    is_error: bool = False
    metadata: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def pending(cls, request: Request) -> Self:
        """Suspend the call until a person answers `request`."""
        if not isinstance(request, Request):
            raise TypeError(f"ToolResult.pending takes a Request, not {type(request).__name__}")
        # `is_error` and `output` are for hosts that know nothing of suspension. Sayso looks at the metadata first.
        output = f"{request.prompt}\n{request.url}" if request.url else request.prompt
        return cls(output=output, is_error=True, metadata={"pending": request})

    @field_validator("metadata")
    @classmethod
    def _read_pending(cls, metadata: dict[str, Any]) -> dict[str, Any]:
        pending = metadata.get("pending")
        return metadata if pending is None else {**metadata, "pending": Request.model_validate(pending)}


def _require_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise TypeError(f"An Answer's {name} must be a str, not {type(value).__name__}")
