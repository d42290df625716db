"""The HTTP routes."""

from collections.abc import Callable

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from bot.limits import spell_size
from bot.slack.service import SlackService
from bot.triggers.firing import Triggers
from bot.web import install
from bot.web.api import routes as api
from bot.web.api import triggers as webhooks
from bot.web.api.long_poll import LongPolls
from bot.web.api.operations import Operations
from bot.web.body import read_body
from bot.web.connections import KeepRoomForSlack, Room
from bot.web.gateway.endpoint import Endpoint


def build(
    slack: SlackService, triggers: Triggers, waiting: LongPolls, room: Room, why_not_ready: Callable[[], str | None]
) -> FastAPI:
    """The app on the main port: Slack's requests, the HTTP API, the gateway, webhooks, installs and probes.

    Each route goes straight on the app. FastAPI builds an included router's a second time, during the first request.
    """
    app = FastAPI(title="Sayso", version="1", docs_url=None, redoc_url=None)
    app.add_middleware(KeepRoomForSlack, most=room.requests)
    # Threads of their own. The HTTP API and the install pages share FastAPI's.
    slack_threads, probe_threads = CapacityLimiter(40), CapacityLimiter(2)
    largest = slack.connection.engine.limits.slack_body_bytes
    trigger_names = frozenset(each.name for each in triggers.every)
    operations = Operations(slack.connection.engine, slack.connection.directory, slack.connection.serves, trigger_names)
    api.add(app, operations, waiting)
    app.add_route("/mcp", Endpoint(operations, waiting), include_in_schema=False)  # type: ignore[arg-type]
    webhooks.add(app, triggers, slack.connection.serves)
    install.add(app, slack.installer)

    @app.get("/healthz", include_in_schema=False)
    async def healthz() -> dict[str, bool]:
        return {"ok": True}

    @app.get("/readyz", include_in_schema=False)
    async def readyz() -> JSONResponse:
        why = await to_thread.run_sync(why_not_ready, limiter=probe_threads)
        return JSONResponse({"ok": False, "why": why}, 503) if why else JSONResponse({"ok": True})

    async def events(request: Request) -> Response:
        try:
            sent = await read_body(request, largest)
        except ClientDisconnect:
            return Response(status_code=400)
        if sent is None:
            return Response(f"The request is larger than {spell_size(largest)} (limits.slack_body_bytes).", 413)
        try:
            # Bolt's own ASGI adapter would run each listener on the event loop, one after another.
            status, text, media_type = await to_thread.run_sync(
                slack.dispatch, sent, request.headers, limiter=slack_threads
            )
        except RecursionError:
            return Response("The request is nested more deeply than any that Slack sends.", 400)
        return Response(text, status, media_type=media_type)

    app.add_route("/slack/events", events, ["POST"], include_in_schema=False)
    return app
