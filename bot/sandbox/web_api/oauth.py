"""Slack's side of an OAuth install: the consent page, codes, tokens that rotate, and revoking."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape, unescape
from urllib.parse import parse_qsl, urlencode

import httpx
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from bot.errors import SaysoError
from bot.sandbox.limits import ApiError
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import APP_ID, BOT_USER, ORGANISATION, State
from bot.sandbox.web_api.methods import InstalledApp
from storage.db.database import utc_now

_TOKEN_LASTS = timedelta(hours=12)
_CODE_LASTS = timedelta(minutes=10)
_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}
_CONSENT = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Install Sayso</title>
<style>body {{ max-width: 36em; margin: 10vh auto; padding: 0 1em }}
body, select, button {{ font: 17px/1.5 system-ui, sans-serif }} select, button {{ padding: .3em .8em }}</style>
<p>This is the sandbox's stand-in for Slack's consent page.</p>
<h1>Sayso asks for access</h1>
<ul>{scopes}</ul>
<form method="post">
<p><label for="team">Install in</label> <select id="team" name="team">{teams}</select></p>
<button name="user" value="UDEE">Allow</button> <button name="cancel" value="1">Cancel</button>
</form>
"""


@dataclass(frozen=True)
class InstallPage:
    """The page on which an install ended."""

    status: int
    text: str


@dataclass(frozen=True)
class _Authorization:
    installation: InstalledApp | None
    """None for the whole organisation."""
    user: str
    scope: str
    redirect_uri: str | None
    at: datetime


class OAuth:
    """Issues, checks and revokes tokens. `access`, `revoke` and `check` run with the state locked."""

    def __init__(self, installations: dict[str, InstalledApp]) -> None:
        self.client_id, self.client_secret = "1234.5678", secrets.token_hex(16)
        self.app_url = ""
        """Where the app's /slack/install and its one Redirect URL are."""
        self.rotating = False
        self.clock: Callable[[], datetime] = utc_now
        self.workspaces: Callable[[], list[tuple[State, str]]] = list
        """Each one's state and address."""
        self.issued: list[str] = []
        self._installations = installations
        self._codes: dict[str, _Authorization] = {}
        self._refresh_tokens: dict[str, _Authorization] = {}
        self._expiries: dict[str, datetime] = {}
        self._dead: dict[str, str] = {}  # the error that each such token gets

    async def consent(self, request: Request) -> Response:
        query, redirect = request.query_params, f"{self.app_url}/slack/oauth_redirect"
        if query.get("client_id") != self.client_id or query.get("redirect_uri", redirect) != redirect:
            return Response("The sandbox does not know this client_id or redirect_uri.", 400, media_type="text/plain")
        workspaces, scope = {each[0].team: each for each in self.workspaces()}, query.get("scope", "")
        places = {team: f"The workspace {team}" for team in workspaces} | {ORGANISATION: "The whole organisation"}
        if request.method != "POST":
            scopes = "".join(f"<li><code>{escape(each)}</code></li>" for each in scope.split(","))
            teams = "".join(f'<option value="{id}">{label}</option>' for id, label in places.items())
            return HTMLResponse(_CONSENT.format(scopes=scopes, teams=teams), headers=_HEADERS)
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        outcome = {"error": "access_denied"}
        if form.get("team") in places and "user" in form:
            installation = None
            if form["team"] in workspaces:
                state, url = workspaces[form["team"]]
                installation = InstalledApp(state, frozenset(scope.split(",")), url)
            outcome = {"code": secrets.token_hex(16)}
            authorization = _Authorization(installation, form["user"], scope, query.get("redirect_uri"), self.clock())
            self._codes[outcome["code"]] = authorization
        return RedirectResponse(f"{redirect}?{urlencode(outcome | {'state': query.get('state', '')})}", 303)

    def access(self, args: Json) -> Json:
        if args.get("client_id") != self.client_id:
            raise ApiError("invalid_client_id")
        if args.get("client_secret") != self.client_secret:
            raise ApiError("bad_client_secret")
        if args.get("grant_type") == "refresh_token":
            # Slack forgives a second use for a moment. Here there is no such grace, so that a race shows.
            if not (authorization := self._refresh_tokens.pop(str(args.get("refresh_token")), None)):
                raise ApiError("invalid_refresh_token")
            return self._issue(authorization)
        authorization = self._codes.pop(str(args.get("code")), None)
        if authorization is None or self.clock() - authorization.at > _CODE_LASTS:
            raise ApiError("invalid_code")
        if args.get("redirect_uri") != authorization.redirect_uri:
            raise ApiError("bad_redirect_uri")
        return self._issue(authorization) | {"authed_user": {"id": authorization.user}}

    def check(self, token: str) -> None:
        if token in self._dead:
            raise ApiError(self._dead[token])
        if token in self._expiries and self._expiries[token] <= self.clock():
            raise ApiError("token_expired")

    def revoke(self, token: str) -> Json:
        if token not in self.issued and token not in self._installations:
            raise ApiError("invalid_auth" if token else "not_authed")
        self._end(token, "token_revoked")
        return {"revoked": True}

    def remove(self, state: State) -> None:
        """End every token of one workspace."""
        with state.changing():
            refreshing = {token: authorization.installation for token, authorization in self._refresh_tokens.items()}
            for token, installation in (self._installations | refreshing).items():
                if installation and installation.state is state:
                    self._end(token, "account_inactive")

    def install(self, team: str, user: str) -> InstallPage:
        """Go through the whole flow, as a browser would."""
        if not self.app_url:
            raise SaysoError("No app takes installs here. Start it as Sandbox(config, oauth=True).")
        with httpx.Client(trust_env=False, verify=False, follow_redirects=True, timeout=30) as browser:
            page = browser.get(f"{self.app_url}/slack/install")
            if page.is_success:
                page = browser.post(page.url, data={"team": team, "user": user})
        words = re.sub(r"<title>.*</title>|<[^>]*>", " ", page.text)
        return InstallPage(page.status_code, " ".join(unescape(words).split()))

    def _issue(self, authorization: _Authorization) -> Json:
        state = authorization.installation.state if authorization.installation else None
        token = ("xoxe." if self.rotating else "") + "xoxb-sandbox-" + secrets.token_hex(12)
        on_grid = state is None or state.on_grid
        reply: Json = {"access_token": token, "token_type": "bot", "scope": authorization.scope}
        reply |= {"app_id": APP_ID, "bot_user_id": BOT_USER, "is_enterprise_install": state is None}
        reply["team"] = state and {"id": state.team, "name": f"Sandbox {state.team}"}
        reply["enterprise"] = {"id": ORGANISATION, "name": "Sandbox organisation"} if on_grid else None
        self.issued.append(token)
        if authorization.installation:
            with authorization.installation.state.changing():  # its page stops offering the install
                self._installations[token] = authorization.installation
        if self.rotating:
            refresh_token = "xoxe-1-" + secrets.token_hex(12)
            self.issued.append(refresh_token)
            self._refresh_tokens[refresh_token] = authorization
            self._expiries[token] = self.clock() + _TOKEN_LASTS
            reply |= {"refresh_token": refresh_token, "expires_in": int(_TOKEN_LASTS.total_seconds())}
        return reply

    def _end(self, token: str, error: str) -> None:
        self._installations.pop(token, None)
        self._refresh_tokens.pop(token, None)
        self._dead[token] = error
