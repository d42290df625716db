"""Signing in to a server and out of it. How the person's browser gets there and back is the caller's business."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from mcp.client.oauth import (
    Discovery,
    OAuthError,
    OAuthSteps,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StepContext,
    StoredTokens,
    Tokens,
)

from bot.errors import SaysoError
from bot.text.literal import visible
from bot.tools import background
from bot.tools.mcp.oauth import DatabaseOAuthStore, plain_message, user_auth
from bot.tools.mcp.settings import Settings
from bot.tools.mcp.sign_ins import SignIns

REGISTERED_PORT = 8765
"""Where the redirect goes for a client that was registered by hand, whose address cannot vary."""


@dataclass(frozen=True)
class OwnClient(OAuthSteps):
    """A client that the operator registered. The SDK stores it with the tokens, so replicas need no setting."""

    id: str
    secret: str | None = field(repr=False)

    async def get_client(self, ctx: StepContext, discovery: Discovery, scopes: Sequence[str], /) -> RegisteredClient:
        issuer = discovery.authorization_server.issuer
        return RegisteredClient(issuer=issuer, client_id=self.id, client_secret=self.secret)


class Login:
    """One sign-in. `origin` is the loopback address to which the browser is sent back."""

    def __init__(
        self, server: Settings, sign_ins: SignIns, origin: str, client: OwnClient | None, scopes: Sequence[str]
    ) -> None:
        self._server, self._sign_ins = server, sign_ins
        self._session = secrets.token_hex(16)
        store = DatabaseOAuthStore(sign_ins, server.name, replace_unreadable=True)
        settings = ServerSettings(redirect_uri=origin + "/{issuer_hash}/callback", scopes=scopes or None)
        try:
            self._auth = user_auth(store, server.name, server.url, settings=settings, steps=client)
        except OAuthError as error:
            raise self._failure(error) from None

    def start(self) -> str:
        """Give the link for the person to open."""
        try:
            return background.wait(self._auth.start_authorization(session_id=self._session)).url
        except OAuthError as error:
            raise self._failure(error) from None

    def finish(self, address: str, *, by: str) -> Tokens:
        """Exchange the address at which the browser ended for tokens, and store them."""
        try:
            background.wait(self._auth.finish_authorization(address, session_id=self._session))
            tokens = background.wait(self._auth.get_tokens())
        except OAuthError as error:
            raise self._failure(error) from None
        if tokens is None:
            raise SaysoError(f"Someone signed out meanwhile. Run `{self._server.login_command}` again.")
        issuer = tokens.authorization_server.issuer
        self._sign_ins.note_login(self._server.name, issuer=issuer, scopes=tokens.scopes, by=by)
        return tokens

    def _failure(self, error: OAuthError) -> SaysoError:
        command = self._server.login_command
        if isinstance(error, PreRegistrationRequiredError):
            redirect = f"http://127.0.0.1:{REGISTERED_PORT}{urlsplit(error.redirect_uri).path}"
            return SaysoError(
                f"{visible(error.issuer)} takes only clients that are registered with it. Register one there with the "
                f"redirect URI {redirect} and run `{command} --client-id ID`. Add --client-secret if it has a secret."
            )
        if error.reason == "access_denied":
            cause, fix = "Access was declined", f"To try again, run `{command}`."
        elif error.reason == "insecure_server_url":
            cause, fix = "A token is sent only over HTTPS, or to this machine", "Give the server an https:// url."
        else:
            cause = plain_message(error)
            fix = f"Check its url, that it offers OAuth, and any client id or secret. Then run `{command}` again."
        return SaysoError(visible(f"Not signed in to {self._server.name!r}. {self._server.conceal(cause)}. {fix}"))


def logout(name: str, sign_ins: SignIns, *, by: str) -> bool:
    """Remove a server's tokens, those for its earlier URLs too. Returns whether their issuers revoked them all."""
    revoked = [_revoke(name, sign_ins, stored) for stored in sign_ins.tokens_of(name)]
    sign_ins.forget(name, by=by)
    return all(revoked)


def _revoke(name: str, sign_ins: SignIns, stored: str | None) -> bool:
    if stored:
        with suppress(OAuthError, ValueError):
            url = StoredTokens.model_validate_json(stored).context.server_url
            return background.wait(user_auth(DatabaseOAuthStore(sign_ins, name), name, url).delete_tokens())
    return False
