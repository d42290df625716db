"""`tools.http`: requests written in the config, as tools."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from bot.config.document import Document, Place, label
from bot.config.reading.variables import Variables
from bot.config.tools.parameters import is_json, read_parameters
from bot.config.tools.written import with_written_tools
from bot.errors import SaysoError
from bot.text.durations import Duration
from bot.text.urls import web_address
from bot.tools import Tool
from bot.tools.credentials import names_a_credential
from bot.tools.http.tool import CONTROL, FORM, HttpTool
from bot.tools.template import Template, template

_SENT = ("url", "headers", "query", "body")
_FRAMING = ("content-length", "transfer-encoding", "connection", "accept-encoding")
_NOT_FOR_ARGUMENTS = ("host", "cookie", "content-type", "x-forwarded-host", "x-http-method-override")


class HttpSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    description: str = ""
    method: Annotated[
        Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
        BeforeValidator(lambda method: method.strip().upper() if isinstance(method, str) else method),
    ] = "GET"
    url: str
    headers: dict[str, str] = {}
    query: dict[str, Any] = {}
    body: Any = None
    parameters: dict[str, Any] = {}
    read_only: bool = False
    idempotent: bool = False
    timeout: Duration = timedelta(seconds=30)


def with_http_tools(document: Document, variables: Variables, others: dict[str, Tool] | None) -> dict[str, Tool] | None:
    """Add the HTTP tools to the others. Gives all by name, or None if some could not be loaded."""

    def build(at: Place, written: Any) -> Tool | None:
        return _tool(document, variables, at, HttpSection.model_validate(written))

    return with_written_tools(document, "http", build, others)


def _tool(document: Document, variables: Variables, at: Place, section: HttpSection) -> HttpTool | None:
    texts: dict[Place, Template] = {}
    sent = {key: _templates(document, (*at, key), getattr(section, key), texts) for key in _SENT}
    secrets = [value for place in texts for value in document.inserted(place)]
    credentials = [value for name, value in variables.values.items() if value in secrets and names_a_credential(name)]
    credentials += [
        value for place in texts if names_a_credential(str(place[-1])) for value in document.inserted(place)
    ]
    for place, problem in [*_url_problems(at, sent["url"]), *_content_problems(at, section, texts)]:
        document.report(place, problem)
    schema = read_parameters(document, at, section.parameters, texts, "the url, query, headers or body")
    try:
        return HttpTool(
            name=str(at[-1]),
            description=section.description,
            parameters=schema,
            read_only=section.read_only,
            idempotent=section.idempotent,
            timeout=section.timeout.total_seconds(),
            method=section.method,
            secrets=tuple(secrets),
            credentials=tuple(credentials),
            **sent,
        )
    except SaysoError as error:
        document.report(at, str(error))
        return None


def _templates(document: Document, place: Place, value: Any, found: dict[Place, Template]) -> Any:
    """Turn each string in a value into a Template, and add it to `found`."""
    if isinstance(value, dict):
        return {key: _templates(document, (*place, key), item, found) for key, item in value.items()}
    if isinstance(value, list):
        return [_templates(document, (*place, index), item, found) for index, item in enumerate(value)]
    if isinstance(value, str):
        found[place] = template(value, document.spans.get(place, ()))
        return found[place]
    if not is_json(value):
        document.report(place, f"{label(place)} is no number that JSON has. Put it in quotes.")
    return value


def _url_problems(at: Place, url: Template) -> Iterator[tuple[Place, str]]:
    """Find what is wrong with a tool's address. It is never quoted, since it may hold a variable's value."""
    place = (*at, "url")
    marked = "".join(part if isinstance(part, str) else "\0" for part in url.parts)
    if "\0" in re.split(r"(?<![:/])/|\?", marked)[0]:
        yield place, "An argument cannot choose the scheme, host or port. Put placeholders after the host and a /."
    if "#" in marked:
        yield place, "What follows # in 'url' would not be sent. Remove it, or write # as %23."
    if not (re.match(r"https?://[^/]", marked, re.IGNORECASE) and web_address(marked.replace("\0", "x"))):
        yield place, "'url' must be an http:// or https:// address, such as https://shop.example.com/orders/{id}."


def _content_problems(at: Place, section: HttpSection, texts: dict[Place, Template]) -> Iterator[tuple[Place, str]]:
    kind = "json"
    for name, value in section.headers.items():
        place = (*at, "headers", name)
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            yield place, f"{label(place)} is not a header's name. Write `Name: value`, with a space after the colon."
        elif name.lower() in _FRAMING:
            yield place, f"Sayso sets {name!r} itself. Remove it."
        elif name.lower() in _NOT_FOR_ARGUMENTS and texts[place].names:
            yield place, f"An argument cannot choose {name!r}. Write its value out."
        elif CONTROL.search(value.strip()):
            yield place, f"The header {name!r} holds a line break or a control character. Write it on one line."
        elif name.lower() == "content-type":
            kind = value.strip().lower()
    if section.body is None:
        return
    place = (*at, "body")
    if "method" not in section.model_fields_set:
        yield place, "This tool has a body but no method. Add `method: POST`, or another."
    if "json" not in kind and not kind.startswith(FORM):
        yield place, f"A body is sent as JSON or as a form. Remove Content-Type, or set it to {FORM}."
    if place in texts and not texts[place].whole:
        yield place, "'body' is one text. Write its keys and values as YAML, so that arguments are encoded."
