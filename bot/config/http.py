"""`tools.http`: requests written in the config, as tools."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from bot.config.document import Document, Place, label
from bot.config.variables import Variables
from bot.errors import SaysoError
from bot.forms.checking import flaw
from bot.text.durations import Duration
from bot.text.spelling import suggest
from bot.text.urls import web_address
from bot.tools import Tool
from bot.tools.fingerprints import names_a_credential
from bot.tools.http.template import Template, template
from bot.tools.http.tool import CONTROL, FORM, HttpTool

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
    tools = dict(others or {})
    for at, written in document.find("tools", "http", "*"):
        with suppress(ValidationError):  # read_sections reports it
            tool = _tool(document, variables, at, HttpSection.model_validate(written))
            if tool and tools.setdefault(tool.name, tool) is not tool:
                document.report(at, f"Two tools are named {tool.name!r}. Rename one.")
    failed = others is None or any(place[:2] == ("tools", "http") for place in document.faulty)
    return None if failed else tools


def _tool(document: Document, variables: Variables, at: Place, section: HttpSection) -> HttpTool | None:
    texts: dict[Place, Template] = {}
    sent = {key: _templates(document, (*at, key), getattr(section, key), texts) for key in _SENT}
    secrets = [value for place in texts for value in document.inserted(place)]
    credentials = [value for name, value in variables.values.items() if value in secrets and names_a_credential(name)]
    credentials += [
        value for place in texts if names_a_credential(str(place[-1])) for value in document.inserted(place)
    ]
    schema = {"type": "object", "properties": {}, "additionalProperties": False, **section.parameters}
    problems = list(_schema_problems(document, (*at, "parameters"), schema))
    problems = problems or list(_placeholder_problems(at, texts, schema))
    for place, problem in [*_url_problems(at, sent["url"]), *_content_problems(at, section, texts), *problems]:
        document.report(place, problem)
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
    if not _is_json(value):
        document.report(place, f"{label(place)} is no number that JSON has. Put it in quotes.")
    return value


def _is_json(value: Any) -> bool:
    with suppress(ValueError):
        return bool(json.dumps(value, allow_nan=False))
    return False


def _schema_problems(document: Document, at: Place, schema: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    for place in document.lines:
        read_by_model = place[:3] == at[:3] and place[3:4] in (("description",), ("parameters",))
        if read_by_model and document.spans.get(place):
            yield place, f"The model reads {label(place)}, so it cannot hold a variable. Write the text out."
    if found := flaw(schema):
        parameter, reason = found
        place = (*at, "properties", parameter) if parameter else at
        yield place, f"{label(place)} is not a valid JSON Schema: {reason}."
        return
    if not _is_json(schema):
        yield at, f"{label(at)} is not a valid JSON Schema: it holds .inf or .nan."
        return
    if schema["type"] != "object":
        yield (*at, "type"), "The arguments are an object. Write `type: object`, and list them under `properties`."
    if schema["additionalProperties"] is not False:
        yield (*at, "additionalProperties"), "Other arguments would be sent nowhere. Remove 'additionalProperties'."
    if re.search(r'(?<!\\)"\$ref": "(?!#)', json.dumps(schema)):
        yield at, "A $ref to another document is never fetched. Copy what it points to under `$defs`."
    for name in schema.get("required", ()):
        if name not in schema["properties"]:
            hint = suggest(name, schema["properties"], "Add it there.")
            yield (*at, "required"), f"{name!r} is required, but is not under `properties`. {hint}"


def _placeholder_problems(
    at: Place, texts: dict[Place, Template], schema: dict[str, Any]
) -> Iterator[tuple[Place, str]]:
    properties = schema["properties"]
    never_absent = [*schema.get("required", ())]
    never_absent += [
        name for name, each in properties.items() if isinstance(each, dict) and each.get("default") is not None
    ]
    used = {name for text in texts.values() for name in text.names}
    for place, text in texts.items():
        for name in text.names:
            if name not in properties:
                hint = suggest(name, properties, f"Add it under `parameters: properties:`, or write {{{{{name}}}}}.")
                yield place, f"{{{name}}} is not a parameter. {hint}"
            elif name not in never_absent and not text.whole:
                yield place, f"{{{name}}} is part of a longer text, so it cannot be left out. Make it `required`."
    # A misspelt placeholder also leaves its parameter unused, and is reported above.
    if not used <= set(properties):
        return
    for name in properties:
        if name not in used:
            fix = f"Write {{{name}}}, in single braces, in the url, query, headers or body."
            yield (*at, "parameters", "properties", name), f"The parameter {name!r} is sent nowhere. {fix}"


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
