"""The two routes of an OAuth install, and the page that says how it ended."""

from html import escape

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from bot.slack.install.oauth import STATE_LASTS, Installer, InstallOutcome
from bot.slack.manifest import REDIRECT_PATH
from storage.errors import Unavailable

_COOKIE = "sayso_install"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",  # The address holds the code.
    "X-Content-Type-Options": "nosniff",
}
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<body style="font: 17px/1.5 system-ui, sans-serif; max-width: 36em; margin: 15vh auto; padding: 0 1em">
<h1 style="line-height: 1.2">{title}</h1>
<p>{text}</p>
<p><a href="{href}">{label}</a></p>
"""
_OUTAGE = InstallOutcome(503, "Sayso cannot reach its database", "It is not installed yet. Try again in a moment.")
_OFF = InstallOutcome(
    404,
    "This server takes no installs",
    "It serves one workspace, with SLACK_BOT_TOKEN. Whoever runs Sayso can set up installs by OAuth instead.",
    ("Your Slack apps", "https://api.slack.com/apps"),
)


def add(app: FastAPI, installer: Installer | None) -> None:
    """Add the install routes. Without an installer, they say that the server takes no installs."""

    @app.get("/slack/install", include_in_schema=False)
    def install(request: Request) -> Response:
        if installer is None:
            return _page(_OFF)
        try:
            consent, state = installer.begin()
        except Unavailable:
            return _page(_OUTAGE)
        response = RedirectResponse(consent, 302, _HEADERS)
        # Behind a proxy every request looks like plain http, so only loopback's own name turns Secure off.
        local = request.url.hostname in ("127.0.0.1", "localhost", "::1")
        secure = not local or "https" in request.headers.get("x-forwarded-proto", "").lower()
        # Without a path, the cookie is for this route's folder, whatever prefix a proxy has put before it.
        lasts = int(STATE_LASTS.total_seconds())
        response.set_cookie(_COOKIE, state, lasts, path=None, secure=secure, httponly=True, samesite="lax")
        return response

    @app.get(REDIRECT_PATH, include_in_schema=False)
    def redirect(request: Request) -> Response:
        if installer is None:
            return _page(_OFF)
        try:
            return _page(installer.finish(request.query_params, request.cookies.get(_COOKIE)))
        except Unavailable:
            return _page(_OUTAGE)


def _page(outcome: InstallOutcome) -> Response:
    """The page that shows an outcome, with all of its text escaped."""
    label, href = outcome.link
    words = {"title": outcome.title, "text": outcome.text, "label": label, "href": href}
    html = _PAGE.format(**{name: escape(value) for name, value in words.items()})
    return HTMLResponse(html.encode(errors="replace"), outcome.status, _HEADERS)
