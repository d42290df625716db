"""POST /v1/triggers/NAME: a webhook. Whatever it causes is committed before its 200."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import Depends, FastAPI, Header, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

from bot.runs.start import Started, TooMany
from bot.triggers.definition import Webhook
from bot.triggers.firing import Triggers
from bot.triggers.webhooks import UnreadableBody, WantsCancel, WantsNothing, is_authentic, read_wish
from bot.web.api import schemas
from bot.web.api.routes import read_api_body
from bot.web.api.schemas import Refused
from storage.log import log

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(scheme_name="secret", auto_error=False))]
_Signature = Annotated[str, Header(alias="X-Hub-Signature-256", description="GitHub's, in place of a bearer token.")]
_ERRORS = {
    401: "The secret or the signature is missing or wrong.",
    404: "There is no webhook of that name.",
    413: "The body is too large.",
    422: "The body is not JSON, or one of the trigger's expressions cannot read it.",
    429: "The trigger has started too many runs in a minute. Send it again after Retry-After seconds.",
    503: "The database is unavailable, or Sayso is not installed. Send it again.",
}
_NO_SECRET = "Send the trigger's `secret` as `Authorization: Bearer SECRET`, or sign with it as GitHub does."


class TriggerReply(BaseModel):
    outcome: Literal["started", "repeat", "cancelled", "ignored"]
    run: str | None = Field(default=None, description="The run that was started, is live already, or was cancelled.")


def add(app: FastAPI, triggers: Triggers, serves: Callable[[str], bool]) -> None:
    @app.post(
        "/v1/triggers/{name}",
        operation_id="fire_trigger",
        summary="Send a webhook to a configured trigger",
        responses={code: {"model": schemas.Error, "description": why} for code, why in _ERRORS.items()},
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}},
    )
    async def fire(name: str, request: Request, bearer: _Bearer, signature: _Signature = "") -> TriggerReply:
        webhook = triggers.named(name)
        if not isinstance(webhook, Webhook):
            raise Refused(404, "There is no webhook of that name. `sayso check` lists them.")
        triggers.engine.database.keep_to("api")
        try:
            sent = await read_api_body(request, triggers.engine.limits.api_body_bytes)
            token = bearer.credentials.strip() if bearer else ""
            if not is_authentic(webhook, sent, bearer=token, signature=signature):
                raise Refused(401, _NO_SECRET)
            reply = await run_in_threadpool(_act, triggers, serves, webhook, sent)
        except Refused as refused:  # Few senders show anybody the reply.
            log.warning("trigger.refused", trigger=name, status=refused.status, why=str(refused))
            raise
        log.info("trigger.received", trigger=name, outcome=reply.outcome, run=reply.run)
        return reply


def _act(triggers: Triggers, serves: Callable[[str], bool], webhook: Webhook, sent: bytes) -> TriggerReply:
    """Do what an authentic body asks for. Raises Refused."""
    database = triggers.engine.database
    try:
        wish = read_wish(webhook, schemas.read_any_json(sent, triggers.engine.limits), database.clock())
    except UnreadableBody as error:
        raise Refused(422, str(error)) from None
    if isinstance(wish, WantsNothing):
        return TriggerReply(outcome="ignored")
    if not serves(triggers.workspace):
        raise Refused(503, f"Sayso is not installed in {triggers.workspace}, where triggers run. Install it there.")
    with database.transaction() as tx:
        if isinstance(wish, WantsCancel):
            run = triggers.cancel(tx, webhook, wish.same)
            return TriggerReply(outcome="cancelled", run=run.id) if run else TriggerReply(outcome="ignored")
        outcome = triggers.start(tx, webhook, wish)
    if isinstance(outcome, TooMany):
        wait = outcome.wait_seconds
        why = f"This trigger has started too many runs in a minute (limits.{outcome.limit}). Send it again in {wait} s."
        raise Refused(429, why, {"Retry-After": str(wait)})
    if isinstance(outcome, Started):
        return TriggerReply(outcome="started", run=outcome.run.id)
    return TriggerReply(outcome="repeat", run=outcome.run_id)
