"""A tool that is one HTTP request, written in the config."""

import json
import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urlencode

import httpx

from bot.contract import ToolResult
from bot.tools import background, json_arguments
from bot.tools.credentials import surely_names_a_credential, without_credentials
from bot.tools.definition import Arguments, BadArguments, Context, NotStarted, OutcomeUnknown, Tool
from bot.tools.fingerprints import fingerprint
from bot.tools.http.exchange import MOST_BYTES, HttpResponse, NotSent, send_once
from bot.tools.outcomes import Outcome, Output, of_http_error
from bot.tools.template import Placeholder, Template, fields, fill_tree
from storage.redaction.secrets import scrub, without_half_a_secret

FORM = "application/x-www-form-urlencoded"
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")

_GATEWAY_GAVE_UP = (502, 504, 520, 524)
"""The server behind the gateway may have done the work, or still be doing it. The last two are Cloudflare's."""


@dataclass(kw_only=True, eq=False)
class HttpTool(Tool):
    method: str
    url: Template
    headers: dict[str, Template]
    query: dict[str, Any] = field(repr=False)
    body: Any = field(repr=False)
    """JSON with a Template for each text. None sends no body."""
    secrets: tuple[str, ...] = field(repr=False)
    """The values of the variables in all of these."""
    credentials: tuple[str, ...] = field(default=(), repr=False)
    """Those of them that only say who is calling."""
    stops_itself: bool = True

    @property
    def fingerprint(self) -> str:
        headers = {
            name.lower(): text.names if surely_names_a_credential(name) else self._outline(text)
            for name, text in self.headers.items()
        }
        query = {
            str(name): value.names if isinstance(value, Template) and surely_names_a_credential(str(name)) else value
            for name, value in self.query.items()
        }
        return fingerprint(self.method, headers, self._outline([self.url, query, self.body]))

    def _outline(self, tree: Any) -> Any:
        """A tree of Templates as plain JSON, without credentials."""
        if isinstance(tree, Template):
            text = "".join(f" <{part.name}> " if isinstance(part, Placeholder) else part for part in tree.parts)
            return [without_credentials(text, self.credentials), tree.names]
        if isinstance(tree, dict):
            return {str(key): self._outline(item) for key, item in tree.items()}
        return [self._outline(item) for item in tree] if isinstance(tree, list) else tree

    def validate(self, raw: dict[str, Any]) -> Arguments:
        arguments = json_arguments.validate(self.parameters, raw)
        self.request(arguments.values, Context())  # Nobody is asked to approve what could not be sent.
        return arguments

    def request(self, values: dict[str, Any], ctx: Context) -> httpx.Request:
        """Build the request for these arguments, or raise BadArguments."""
        address = self.url.fill(values, _in_url)
        if query := urlencode(list(fields(fill_tree(self.query, values))), quote_via=quote):
            address += ("&" if "?" in address else "?") + query
        try:
            url = httpx.URL(address)
        except httpx.InvalidURL:
            raise BadArguments("Invalid arguments: they are too long for a URL. Send shorter ones.") from None

        headers = self._headers(url, values, ctx)
        content = None
        if (body := fill_tree(self.body, values)) is not None:
            content = _encode_body(body, headers.setdefault("Content-Type", "application/json"))
        return httpx.Request(self.method, url, headers=headers, content=content)

    def _headers(self, url: httpx.URL, values: dict[str, Any], ctx: Context) -> httpx.Headers:
        headers = httpx.Headers(
            {"User-Agent": "sayso", "Accept": "application/json, */*", "Accept-Encoding": "gzip"}, encoding="utf-8"
        )
        if ctx.idempotency_key:
            headers["Idempotency-Key"] = ctx.idempotency_key
        if url.userinfo:
            headers["Authorization"] = f"Basic {_basic_credentials(url)}"
        for name, text in self.headers.items():
            argument_is_missing = text.whole is not None and values.get(text.whole) is None
            if not argument_is_missing:
                headers[name] = text.fill(values, _in_header).strip()
        return headers

    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        try:
            request = self.request(values, ctx)
            reply = background.wait(send_once(request, self.timeout))
        except BadArguments as error:
            return ToolResult(output=str(error), is_error=True)
        except NotSent as error:
            if not self.read_only:  # The loop knows whether an earlier attempt may have run.
                raise NotStarted(f"the request was not sent: {error}.") from None
            return ToolResult(output=f"The request was not sent: {error}.", is_error=True)
        if reply.status in _GATEWAY_GAVE_UP and not self.read_only:
            raise OutcomeUnknown(f"a gateway answered HTTP {reply.status} in the server's place")
        output = _describe(reply, self._secrets_of(request))
        return ToolResult(output=output, is_error=not httpx.codes.is_success(reply.status))

    def consult(self, values: dict[str, Any], ctx: Context) -> Outcome:
        request = self.request(values, ctx)
        try:
            reply = background.wait(send_once(request, self.timeout))
        except (NotSent, OutcomeUnknown) as error:
            return self.outage(error)
        if httpx.codes.is_success(reply.status):
            return Output(_body(reply, self._secrets_of(request)))
        return of_http_error(reply.status, _describe(reply, self._secrets_of(request)))

    def _secrets_of(self, request: httpx.Request) -> list[str]:
        return [*self.secrets, *([_basic_credentials(request.url)] if request.url.userinfo else [])]


def _encode_body(body: Any, content_type: str) -> bytes:
    if not content_type.lower().startswith(FORM):
        return json.dumps(body, ensure_ascii=False).encode()
    if not isinstance(body, dict):
        raise BadArguments("Invalid arguments: the body is a form, so it must be an object.")
    return urlencode(list(fields(body))).encode()


def _in_url(name: str, text: str, before: str) -> str:
    """Encode an argument for the URL. In the path, refuse one that could lead to another path."""
    if "?" not in before:
        # Proxies and servers each decode a path, and some drop what follows a semicolon.
        decoded = unquote(unquote(unquote(text)))
        unsafe = re.search(r"[/\\]", decoded) or CONTROL.search(decoded) or unquote(decoded) != decoded
        if unsafe or decoded.partition(";")[0].strip() in ("", ".", ".."):
            raise BadArguments(
                f"Invalid arguments: {name} is one part of a URL's path. It cannot be empty, . or .., "
                "or hold a slash, a backslash or a control character, encoded or not."
            )
    return quote(text, safe="")


def _in_header(name: str, text: str, _: str) -> str:
    """Check that an argument can stand in a header as it is."""
    if CONTROL.search(text) or text != text.strip():
        raise BadArguments(f"Invalid arguments: {name} goes in a header. Send one line, with no space at either end.")
    return text


def _basic_credentials(url: httpx.URL) -> str:
    return b64encode(f"{url.username}:{url.password}".encode()).decode()


def _describe(reply: HttpResponse, secrets: list[str]) -> str:
    """A response as the model reads it."""
    lines = [f"HTTP {reply.status} {httpx.codes.get_reason_phrase(reply.status)}".strip()]
    if 300 <= reply.status < 400:
        lines.append("The redirect was not followed. The server got the request, and may have acted on it.")
    return "\n".join([*lines, _body(reply, secrets)]).rstrip()


def _body(reply: HttpResponse, secrets: list[str]) -> str:
    """A response's body without secrets: servers quote requests back, above all in errors."""
    # Some JSON writers escape every slash.
    secrets = [*secrets, *(secret.replace("/", "\\/") for secret in secrets)]
    text: str = scrub(reply.text, secrets)
    if reply.cut:
        text = without_half_a_secret(text, secrets)
        text += f"\n[The reply was cut at about {MOST_BYTES // 1000} kB.]"
    return text
