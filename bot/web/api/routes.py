"""The routes under /v1."""

import json
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from bot.limits import spell_size
from bot.web.api import schemas
from bot.web.api.long_poll import LONGEST_SECONDS, LongPolls
from bot.web.api.operations import Kind, Operations
from bot.web.api.schemas import NewCall, NewRequest, NewRun, Refused
from bot.web.api.status import Status
from bot.web.body import read_body
from storage.errors import Unavailable
from storage.log import log
from storage.tables.keys import KeyRow

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(scheme_name="key", auto_error=False))]
_Wait = Annotated[
    float, Query(ge=0, description=f"Seconds to wait for the end. More than {LONGEST_SECONDS} counts as that many.")
]
_Once = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="A repeat within three days gets the first one's id and state."),
]
_FileName = Annotated[str, Query(min_length=1, max_length=255, description="What approvers see it as.")]
_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
_ERRORS = {
    401: "The key is missing, unknown or revoked.",
    404: "This key has nothing with that id.",
    409: "The Idempotency-Key was sent before with other content.",
    413: "The body, the file, the arguments or the Request is too large.",
    422: "What was sent cannot be used.",
    429: "The key has sent too many. Send it again after Retry-After seconds.",
    503: "The database or Slack is unavailable. Send it again.",
}
_ONLY_POST = (409, 413, 429)


def add(app: FastAPI, operations: Operations, waiting: LongPolls) -> None:
    limits = operations.engine.limits

    async def identify(bearer: _Bearer) -> KeyRow:
        operations.engine.database.keep_to("api")  # In the request's own task, so that all its threads inherit it.
        return await run_in_threadpool(operations.identify, bearer.credentials.strip() if bearer else "")

    async def reply(key: KeyRow, kind: Kind, status: Status, wait: float) -> Response:
        if wait and not status.final:
            if not waiting.has_room(key.id):
                return _json(200, status.body, {"Retry-After": "2", "Connection": "close"})
            await waiting.until_ended(key.id, status.body["id"], wait)
            with suppress(Unavailable):  # It is saved, and the caller needs its id.
                status = await run_in_threadpool(operations.look, key, kind, status.body["id"])
        return _json(200, status.body)

    def serve(kind: Kind, new: type[NewRequest | NewCall | NewRun], shape: type[BaseModel], about: str) -> None:
        def described(verb: str, summary: str, *never: int) -> dict[str, Any]:
            errors = _errors_but(*never)
            return {"operation_id": f"{verb}_{kind}", "summary": summary, "response_model": shape, "responses": errors}

        body = {"required": True, "content": {"application/json": {"schema": new.model_json_schema()}}}

        @app.post(f"/v1/{kind}s", openapi_extra={"requestBody": body}, **described("create", about))
        async def create(
            request: Request, key: Annotated[KeyRow, Depends(identify)], wait: _Wait = 0, once: _Once = None
        ) -> Response:
            sent = await read_api_body(request, limits.api_body_bytes)
            status = await run_in_threadpool(
                lambda: operations.create(key, kind, schemas.read(sent, new, limits), once)
            )
            return await reply(key, kind, status, wait)

        @app.get(
            f"/v1/{kind}s/{{id}}", **described("get", f"See how a {kind} stands, or wait for its end", *_ONLY_POST)
        )
        async def look(id: str, key: Annotated[KeyRow, Depends(identify)], wait: _Wait = 0) -> Response:
            return await reply(key, kind, await run_in_threadpool(operations.look, key, kind, id), wait)

        @app.delete(f"/v1/{kind}s/{{id}}", **described("cancel", f"Cancel a {kind}, if it is open", *_ONLY_POST))
        def cancel(id: str, key: Annotated[KeyRow, Depends(identify)]) -> Response:
            return _json(200, operations.cancel(key, kind, id).body)

    async def upload(request: Request, key: Annotated[KeyRow, Depends(identify)], name: _FileName) -> Response:
        if request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise Refused(422, "The body is a form. Send the file's bytes alone, as `curl --data-binary @FILE` does.")
        sent = await read_api_body(request, limits.file_bytes, "The file", "file_bytes")
        return _json(200, await run_in_threadpool(operations.upload, key, name, sent))

    serve("request", NewRequest, schemas.RequestStatus, "Put a Request to a person")
    serve("call", NewCall, schemas.CallStatus, "Put a tool call to the rules")
    serve("run", NewRun, schemas.RunStatus, "Start a configured agent")
    app.post(
        "/v1/files",
        operation_id="create_file",
        summary="Upload a file for a call's approvers to read",
        response_model=schemas.StoredFile,
        responses=_errors_but(404, 409),
        openapi_extra={"requestBody": _FILE},
    )(upload)
    for failure in (Refused, Unavailable, RequestValidationError, HTTPException):
        app.add_exception_handler(failure, _error)


def _errors_but(*never: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": schemas.Error, "description": why} for code, why in _ERRORS.items() if code not in never}


async def read_api_body(request: Request, largest: int, what: str = "The body", limit: str = "api_body_bytes") -> bytes:
    try:
        sent = await read_body(request, largest)
    except ClientDisconnect:
        raise Refused(422, "The body was cut off. Send it again.") from None
    if sent is None:
        raise Refused(413, f"{what} is larger than {spell_size(largest)} (limits.{limit}). Send less.")
    return sent


async def _error(request: Request, error: Exception) -> Response:
    if isinstance(error, Refused):
        headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else error.headers
        return _json(error.status, {"error": str(error)}, headers)
    if isinstance(error, RequestValidationError):
        return _json(422, {"error": schemas.explain(error.errors())})
    if not isinstance(error, HTTPException):
        log.warning("api.unavailable", cause=str(error))
        why = "The database is unavailable. Send this again, with the same Idempotency-Key."
        return _json(503, {"error": why}, {"Retry-After": "1"})
    if not request.url.path.startswith("/v1/"):
        return await http_exception_handler(request, error)
    why = f"{error.detail}. /openapi.json lists the routes."
    return _json(error.status_code, {"error": why}, dict(error.headers or {}))


def _json(status: int, body: dict[str, Any], headers: dict[str, str] | None = None) -> Response:
    """As ASCII, since what a person or a model wrote may hold lone surrogates."""
    return Response(json.dumps(body), status, {"Cache-Control": "no-store", **(headers or {})}, "application/json")
