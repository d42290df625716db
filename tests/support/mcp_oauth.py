"""An MCP server behind the SDK's own OAuth server, on loopback. It consents at once, and refresh tokens work once."""

import secrets
import socket
import threading
import time

import pytest
import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.auth import OAuthToken


class Tracker:
    """The provider of the SDK's OAuth server, and the record of what it was asked."""

    def __init__(self, origin):
        self.origin, self.url = origin, f"{origin}/mcp"
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued, self.closed, self.requests = [], [], []
        self.refreshes, self.consents = 0, True

    def app(self, *, registers):
        auth = AuthSettings(
            issuer_url=self.origin,
            resource_server_url=self.url,
            validate_token_resource=True,
            required_scopes=["issues"],
            client_registration_options=ClientRegistrationOptions(enabled=registers, default_scopes=["issues"]),
            revocation_options=RevocationOptions(enabled=True),
        )
        server = MCPServer("tracker", auth=auth, auth_server_provider=self, log_level="WARNING")

        @server.tool()
        def close_issue(number: int) -> str:
            if number < 0:
                raise ToolError(f"{get_access_token().token} may not do that")
            if number == 999:
                return f"You are {get_access_token().token}"
            self.closed.append(number)
            return f"closed {number}"

        inner = server.streamable_http_app()

        async def recording(scope, receive, send):
            if scope["type"] == "http":
                self.requests.append((scope["path"], dict(scope["headers"]).get(b"authorization")))
            await inner(scope, receive, send)

        return recording

    def expire(self):
        for token in self.access.values():
            token.expires_at = 1

    def revoke_all(self):
        self.access.clear()
        self.refresh.clear()

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        if not self.consents:
            return construct_redirect_uri(str(params.redirect_uri), error="access_denied", state=params.state)
        code = secrets.token_hex(16)
        asked = params.model_dump(exclude={"state"})
        self.codes[code] = AuthorizationCode(code=code, client_id=client.client_id, expires_at=2e10, **asked)
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(client, authorization_code.scopes)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshes += 1
        del self.refresh[refresh_token.token]
        return self._issue(client, scopes)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.revoke_all()

    def _issue(self, client, scopes):
        access, refresh = f"a{secrets.token_hex(8)}", f"r{secrets.token_hex(8)}"
        common = {"client_id": client.client_id, "scopes": scopes, "resource": self.url}
        self.access[access] = AccessToken(token=access, expires_at=int(time.time()) + 3600, **common)
        self.refresh[refresh] = RefreshToken(token=refresh, **common)
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600, scope=" ".join(scopes))


@pytest.fixture
def tracker(request):
    """Parametrise it with False for a server that registers no clients."""
    with socket.create_server(("127.0.0.1", 0)) as bound:
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        tracker = Tracker(f"http://127.0.0.1:{bound.getsockname()[1]}")
        app = tracker.app(registers=getattr(request, "param", True))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[bound]], daemon=True)
        thread.start()
        yield tracker
        server.should_exit = True
        thread.join()
