"""Request, Answer and ToolResult: how a tool asks for a person, and what it gets back."""

from datetime import UTC, datetime
from typing import Any, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StrictBool, field_validator, model_validator


class _Wire(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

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
    data: dict[str, Any] | None = None
    expires_at: AwareDatetime | None = Field(default=None, alias="expiresAt")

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
    data: dict[str, Any] | None = None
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
