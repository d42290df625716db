"""What a failed `tools/call` means: it was not sent, it was refused, or its outcome is unknown.

Only what is known to come before the tool starts counts as one of the first two. The SDK reports its own troubles
with a reply as JSON-RPC errors too, so an error's mere arrival proves nothing.
"""

import re
from dataclasses import dataclass
from textwrap import shorten
from typing import Literal

import httpx2
from mcp import MCPError, types
from mcp.client.oauth import OAuthError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from bot.tools.mcp.oauth import explain
from bot.tools.mcp.settings import Settings

LOST = "the connection to its server was lost"

_BEFORE_SENDING = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
# Not 302, 303, 408, 409 or any 5xx: each is also given for a request that was, or may have been, acted on.
_REFUSING_STATUSES = (301, 307, 308, 400, 401, 402, 403, 404, 405, 406, 407, 410, 411, 413, 414, 415, 421, 429, 431)
_REFUSING_CODES = (
    types.METHOD_NOT_FOUND,
    types.INVALID_PARAMS,
    types.HEADER_MISMATCH,
    types.MISSING_REQUIRED_CLIENT_CAPABILITY,
    types.UNSUPPORTED_PROTOCOL_VERSION,
)
_ABOUT_THE_RESULT = re.compile(r"output validation|output schema|structured content|tools/call result", re.IGNORECASE)
"""The TypeScript SDK also says "invalid params" of a result that it finds fault with, after the tool has run."""
_STAND_INS = ("Server returned an error response", "Session terminated", "Not Found", "Redirect to")
"""What the SDK says in the server's place. It adds nothing to the status."""
_LONGEST_QUOTE = 1000


@dataclass(frozen=True)
class Failure:
    kind: Literal["not sent", "refused", "unknown"]
    cause: str
    """A clause that may quote the server, secrets and all."""


def classify(error: BaseException, status: int | None, settings: Settings) -> Failure:
    """Class a request's failure. `status` is that of its HTTP response, if one began to arrive."""
    if isinstance(error, OAuthError):
        if status in (None, 401, 403):
            return Failure("refused" if status else "not sent", f"its server {explain(error, settings)}")
        # The server had taken the call. The token was for picking up its broken stream.
        return Failure("unknown", f"{LOST}, and that {explain(error, settings)}")
    if status is None and isinstance(error.__cause__, _BEFORE_SENDING):
        return Failure("not sent", "its server could not be reached")
    if isinstance(error, SessionNotFoundError):
        return Failure("refused", "its server had just ended its session")
    if status in _REFUSING_STATUSES and not _is_about_the_result(error):
        return Failure("refused", f"its server refused it with {_spell(status)}{_quote(error)}")
    if status is not None and status >= 300:
        return Failure("unknown", f"its server, or a gateway before it, answered {_spell(status)}{_quote(error)}")
    if isinstance(error, ConnectionClosedError):
        return Failure("unknown", LOST)
    if not isinstance(error, MCPError) or error.code == types.PARSE_ERROR:
        return Failure("unknown", "its server's reply could not be read")
    if error.code in _REFUSING_CODES and not _is_about_the_result(error):
        return Failure("refused", f"its server refused it{_quote(error)}")
    return Failure("unknown", f"it ended with an error in place of a result{_quote(error)}")


def _is_about_the_result(error: BaseException) -> bool:
    return isinstance(error, MCPError) and bool(_ABOUT_THE_RESULT.search(error.message))


def _spell(status: int) -> str:
    return f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}".strip()


def _quote(error: BaseException) -> str:
    if not isinstance(error, MCPError) or error.message.startswith(_STAND_INS):
        return ""
    # Cut between words, so that no secret is left half there, unrecognised.
    return f" ({shorten(error.message, _LONGEST_QUOTE, break_on_hyphens=False)})"
