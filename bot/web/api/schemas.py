"""What callers send and get. All of it is public, and docs/reference/api.md describes it."""

import math
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic_core import from_json

from bot import contract
from bot.errors import SaysoError
from bot.limits import Limits, too_deep
from bot.text.spelling import closest
from bot.tools.builtin.external import REQUEST
from storage.records import Cause
from storage.states import RequestState, RunState

FILES_PER_CALL = 10
M = TypeVar("M", bound=BaseModel)
_OwnId = Annotated[str, Field(max_length=256, description="Yours. The Answer echoes it. It de-duplicates nothing.")]
_OnBehalfOf = Annotated[
    str | None,
    Field(max_length=254, description="The Slack id or email of the person who set this off. They cannot approve."),
]
_ApprovedBy = Annotated[list[str], Field(description="The Slack ids of those who approved, by vote or by a grant.")]


class Refused(SaysoError):
    """Answer the HTTP request with this status and error."""

    def __init__(self, status: int, why: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(why)
        self.status, self.headers = status, headers or {}


class NewRequest(contract.Request):
    id: _OwnId = ""
    kind: Annotated[str, Field(min_length=1, max_length=64)]
    prompt: Annotated[str, Field(min_length=1)]
    on_behalf_of: _OnBehalfOf = None

    @model_validator(mode="before")
    @classmethod
    def _names_the_person_rightly(cls, sent: Any) -> Any:
        """A Request may have any other key, but to ignore this one would let somebody approve their own."""
        for name in sent if isinstance(sent, dict) else ():
            if name != "on_behalf_of" and closest(name, ["on_behalf_of"]):
                raise ValueError(f"there is no field {name[:64]!r}. Write on_behalf_of")
        return sent

    @property
    def request(self) -> contract.Request:
        return contract.Request.model_validate(self.model_dump(exclude={"on_behalf_of"}))


class NewCall(BaseModel):
    # A misspelt `args` must not become a call without arguments.
    model_config = ConfigDict(extra="forbid")

    id: _OwnId = ""
    tool: Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$")]
    args: dict[str, Any] = {}
    why: Annotated[str | None, Field(description="A sentence for the approver.")] = None
    on_behalf_of: _OnBehalfOf = None
    files: Annotated[
        list[str] | dict[str, str] | None,
        Field(description="Ids from POST /v1/files. They become `args.files`, by these keys or else by their names."),
    ] = None
    expires_at: Annotated[
        AwareDatetime | None,
        Field(alias="expiresAt", description="When you stop waiting. Its card expires then, unless it has before."),
    ] = None

    @field_validator("expires_at")
    @classmethod
    def _in_utc(cls, value: datetime | None) -> datetime | None:
        return value and value.astimezone(UTC)

    @field_validator("files", mode="before")
    @classmethod
    def _are_a_few_ids(cls, files: Any) -> Any:
        ids = list(files.values()) if isinstance(files, dict) else files
        if not isinstance(ids, list) or not all(isinstance(id, str) for id in ids):
            raise ValueError('send the ids from POST /v1/files, as ["ID"] or {"plan": "ID"}')
        if len(ids) > FILES_PER_CALL:
            raise ValueError(f"a call takes at most {FILES_PER_CALL}. Send fewer")
        if len(set(ids)) < len(ids):
            raise ValueError("an id is there twice. Send each once")
        return files

    @model_validator(mode="after")
    def _leaves_room_for_files(self) -> Self:
        if self.files is not None and "files" in self.args:
            raise ValueError("`files` becomes `args.files`. Give that argument another name")
        return self

    @field_validator("tool")
    @classmethod
    def _is_not_a_request(cls, name: str) -> str:
        if name == REQUEST:
            raise ValueError("rules keep this name for /v1/requests. Send it there, or give the tool another name")
        return name


class NewRun(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    agent: Annotated[str | None, Field(description="Without one, the first in the config.")] = None
    task: Annotated[str, Field(min_length=1)]
    on_behalf_of: _OnBehalfOf = None


class RequestStatus(BaseModel):
    id: Annotated[str, Field(description="The server's, for GET and DELETE.")]
    state: RequestState
    answer: Annotated[contract.Answer | None, Field(description="Null while the state is open.")]
    approved_by: _ApprovedBy


class CallStatus(RequestStatus):
    args: Annotated[dict[str, Any] | None, Field(description="What may run, edits included. Null unless answer.ok.")]


class StoredFile(BaseModel):
    id: Annotated[str, Field(description="For the `files` of one call of this key's, within an hour.")]
    name: str
    size: int
    sha256: str


class CallCount(BaseModel):
    tool: str
    outcome: Literal["succeeded", "failed", "refused", "unknown", "unfinished"]
    count: int
    why: Annotated[Cause | None, Field(description="Why they were refused.")]


class RunStatus(BaseModel):
    id: str
    status: RunState
    text: str | None
    limit: str | None
    error: str | None
    calls: Annotated[list[CallCount], Field(description="What ran and what did not, by tool and outcome.")]
    approved_by: _ApprovedBy


class Error(BaseModel):
    error: Annotated[str, Field(description="The cause and the fix.")]


def read_any_json(body: bytes, limits: Limits) -> Any:
    """Read any JSON value, whatever the Content-Type says, since curl calls everything a form."""
    try:
        value = from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        advice = "Send one object in UTF-8, without NaN or lone surrogates."
        raise Refused(422, f"The body is not valid JSON: {error}. {advice}") from None
    if too_deep(limits, value):
        advice = "Flatten it, or send a part as a string."
        raise Refused(422, f"The body is nested more than {limits.json_depth} deep (limits.json_depth). {advice}")
    _check_numbers(value)
    return value


def read_json(body: bytes, limits: Limits) -> dict[str, Any]:
    value = read_any_json(body, limits)
    if not isinstance(value, dict):
        raise Refused(422, "The body is not a JSON object. Send one, in braces.")
    return value


def read(body: bytes, shape: type[M], limits: Limits) -> M:
    value = read_json(body, limits)
    try:
        return shape.model_validate({name: item for name, item in value.items() if item is not None})
    except ValidationError as error:
        raise Refused(422, f"{explain(error.errors())} /openapi.json lists the fields.") from None
    except OverflowError:
        raise Refused(422, "expiresAt is out of range. Send a time such as 2030-12-31T14:30:00Z.") from None


def explain(problems: Any) -> str:
    """Put pydantic's problems in sentences, without the values, which may be secret."""
    sentences = []
    for each in problems[:5]:
        field = str(each["loc"][-1])[:64] if each["loc"] else "The body"
        sentences.append(f"{field}: {each['msg'].removeprefix('Value error, ')}.")
    return " ".join(sentences)


def _check_numbers(value: Any) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise Refused(422, "The body holds a number that is too large. Send it as a string.")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_numbers(item)
