"""The SDK's OAuth client on Sayso's database, and what its errors mean to an operator."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from mcp.client.oauth import (
    AuthorizationRequiredError,
    InMemoryOAuthStore,
    OAuthApp,
    OAuthError,
    OAuthSteps,
    OAuthStore,
    OAuthUnavailableError,
    ServerSettings,
    StoreKey,
    UserAuth,
)

from bot.tools.mcp.settings import Settings
from bot.tools.mcp.sign_ins import SignIns, UnreadableSignIn

T = TypeVar("T")

_UNREADABLE = "sayso_unreadable"


class DatabaseOAuthStore:
    """One server's part of the sign-ins, as the SDK's `OAuthStore`."""

    def __init__(self, sign_ins: SignIns, server: str, *, replace_unreadable: bool = False) -> None:
        self._sign_ins, self._server, self._replace_unreadable = sign_ins, server, replace_unreadable

    async def get(self, key: StoreKey, /) -> str | None:
        try:
            return await self._in_thread(lambda: self._sign_ins.read(str(key)))
        except UnreadableSignIn:
            if self._replace_unreadable:
                return None
            raise AuthorizationRequiredError(reason=_UNREADABLE) from None

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        return await self._in_thread(lambda: self._sign_ins.swap(self._server, str(key), expected, value, ttl))

    async def _in_thread(self, work: Callable[[], T]) -> T:
        def as_a_job() -> T:
            self._sign_ins.database.keep_to("jobs")
            return work()

        return await asyncio.to_thread(as_a_job)


def user_auth(
    store: OAuthStore, name: str, url: str, *, settings: ServerSettings | None = None, steps: OAuthSteps | None = None
) -> UserAuth:
    """The sign-in to one server. Tokens are stored under its exact URL, so no other address ever gets them."""
    app = OAuthApp("Sayso", store=store, server_settings={url: settings} if settings else None, steps=steps)
    return app.auth(url, user_id="installation", account=name)


def auth_for(settings: Settings, sign_ins: SignIns | None) -> UserAuth | None:
    """What puts a token on each request to a server, once there is one. None if it cannot be signed in to."""
    if settings.may_sign_in:
        store = DatabaseOAuthStore(sign_ins, settings.name) if sign_ins else InMemoryOAuthStore()
        with suppress(OAuthError):  # The SDK takes fewer URLs for OAuth than it connects to.
            return user_auth(store, settings.name, settings.url)
    return None


def explain(error: OAuthError, settings: Settings) -> str:
    """Why a request had no token that the server takes, and what to do, as a clause that follows its subject."""
    login = f"run `{settings.login_command}`"
    if isinstance(error, OAuthUnavailableError):
        return f"needs a token that cannot be had just now ({plain_message(error)})"
    if error.reason == _UNREADABLE:
        return f"has a sign-in that no key in SAYSO_SECRET_KEY opens: put its key back, or {login}"
    if error.reason == "no_tokens":
        return f"needs a sign-in (HTTP 401): {login}{', or check its headers' if settings.headers else ''}"
    if isinstance(error, AuthorizationRequiredError) and error.challenge and error.challenge.insufficient_scope:
        wanted = " ".join(error.challenge.scopes)[:200] or "it does not say which"
        return f"needs more scopes ({wanted}): {login} with a --scope for each that is needed"
    return f"needs a new sign-in ({plain_message(error)}): {login}"


def plain_message(error: OAuthError) -> str:
    """The SDK's message on one short line, without its advice to programmers."""
    sentences = re.split(r"(?<=\.) ", " ".join(str(error).split()))
    return " ".join(each for each in sentences if "ServerSettings" not in each)[:300].rstrip(".") or error.reason
