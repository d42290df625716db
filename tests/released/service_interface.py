"""The config's keys, the environment variables, the commands and the routes, in the form of `interface.py`."""

import json

import httpx
import typer

from bot import SaysoError
from bot.cli import app
from bot.config.sections import Sections
from bot.testing import Sandbox
from tests.released.command import sayso
from tests.released.installation import server_url

SMALLEST_CONFIG = {
    "model": {"name": "unused", "base_url": "http://model.invalid/v1"},
    "agents": {"support": {}},
    "default_approvers": ["UBEN"],
}

# No schema lists the names below, so each is tried. Only those that have an effect become part of the interface.
SERVER_VARIABLES = (
    "SLACK_BOT_TOKEN",
    "SLACK_APP_TOKEN",
    "SLACK_SIGNING_SECRET",
    "SLACK_CLIENT_ID",
    "SLACK_CLIENT_SECRET",
    "SLACK_API_URL",
    "SAYSO_SECRET_KEY",
    "DATABASE_URL",
)
HOOK_VARIABLES = ("SAYSO_URL", "SAYSO_KEY")
MCP_ADDRESS_KEYS = {
    "command": "never-started",
    "url": "http://mcp.invalid/mcp",
    "serverUrl": "http://mcp.invalid/mcp",
    "httpUrl": "http://mcp.invalid/mcp",
}
MCP_OTHER_KEYS = {  # A right value and a wrong one. Other programs' keys are ignored, so loading alone shows nothing.
    "args": (["--quiet"], [{}]),
    "env": ({"MODE": "test"}, "text"),
    "environment": ({"MODE": "test"}, "text"),
    "cwd": (".", "no-such-folder"),
    "headers": ({"X-Mode": "test"}, "text"),
    "type": ("stdio", "websocket"),
    "disabled": (False, "perhaps"),
    "enabled": (True, "perhaps"),
    "timeout": ("30s", "soon"),
    "trust_hints": (True, "perhaps"),
    "legacy": (True, "perhaps"),
}
UNLISTED_ROUTES = (
    "GET /healthz",
    "GET /readyz",
    "POST /slack/events",
    "GET /slack/install",
    "GET /slack/oauth_redirect",
)


def describe(folder):
    config = folder / "sayso.yml"
    config.write_text(json.dumps(SMALLEST_CONFIG))
    schema = Sections.model_json_schema()
    return {
        **describe_schema("config", schema, schema),
        "config.tools.mcp.*": offering(mcp_keys(folder / "with-mcp.yml")),
        "the environment": offering(variables(config)),
        **describe_command("sayso", typer.main.get_command(app)),
        **describe_routes(config),
    }


def offering(facts):
    return {"offers": list(facts), "requires": []}


def describe_schema(path, schema, document, *, is_reply=False):
    """Each object in a JSON Schema, by its path. The names of the classes behind it play no part."""
    things = {}
    for shape in shapes(schema, document):
        if isinstance(values := shape.get("additionalProperties"), dict):
            things |= describe_schema(f"{path}.*", values, document, is_reply=is_reply)
        # A list's entries go by the list's path, since the config lets one entry stand for a list of one.
        if "items" in shape and path not in things:
            things |= describe_schema(path, shape["items"], document, is_reply=is_reply)
        # Where a key takes several shapes of object, the first is the one that is held.
        if "properties" not in shape or path in things:
            continue
        required = shape.get("required", [])
        offers = [f"{name} is always there" for name in required] if is_reply else []
        things[path] = {"offers": offers, "requires": [] if is_reply else required}
        for name, field in shape["properties"].items():
            offers += describe_field(name, field, document)
            if not is_reply and name not in required and field.get("default") in (None, [], {}):
                offers.append(f"{name} is empty by default")
            things |= describe_schema(f"{path}.{name}", field, document, is_reply=is_reply)
    return things


def describe_field(name, field, document):
    facts = [name]
    for shape in shapes(field, document):
        facts += [f"{name} may be {value!r}" for value in shape.get("enum", ())]
    # A section's default is those of its keys, which are held one by one.
    if field.get("default") not in (None, []) and not isinstance(field["default"], dict):
        facts.append(f"{name} defaults to {field['default']!r}")
    return facts


def shapes(schema, document):
    """The schema's alternatives, with references followed."""
    if "$ref" in schema:
        target = document
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return shapes(target, document)
    alternatives = schema.get("anyOf") or schema.get("oneOf")
    return [shape for each in alternatives for shape in shapes(each, document)] if alternatives else [schema]


def mcp_keys(config):
    def loads(server):
        config.write_text(json.dumps({**SMALLEST_CONFIG, "tools": {"mcp": {"files": server}}}))
        try:
            Sandbox(config)  # This reads the config, and starts nothing.
        except SaysoError:
            return False
        return True

    yield from (key for key, value in MCP_ADDRESS_KEYS.items() if loads({key: value}))
    for key, (right, wrong) in MCP_OTHER_KEYS.items():
        if loads({"command": "never-started", key: right}) and not loads({"command": "never-started", key: wrong}):
            yield key


def variables(config):
    """Those for which a wrong value changes what a command says. With one of its two unset, the hook sends nothing."""
    unset = dict.fromkeys((*SERVER_VARIABLES, *HOOK_VARIABLES))
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "tool_name": "Bash"}
    stdin = json.dumps(event | {"tool_input": {}})
    readers = {("keys", "list", "--config", config): SERVER_VARIABLES, ("hook", "claude-code"): HOOK_VARIABLES}
    for command, names in readers.items():
        without = sayso(*command, stdin=stdin, **unset)
        yield from (name for name in names if sayso(*command, stdin=stdin, **unset | {name: "not right"}) != without)


def describe_command(path, command):
    offers, requires = [], []
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            names = [f"argument {arguments.index(parameter) + 1}"]
            offers.append(f"{names[0]} is {parameter.name}")
        else:
            names = [*parameter.opts, *parameter.secondary_opts]
            offers += [f"{name} {'stands alone' if parameter.is_flag else 'takes a value'}" for name in names]
        if parameter.multiple or parameter.nargs == -1:
            offers.append(f"{names[0]} may be repeated")
        if parameter.required:
            requires.append(names[0])
        elif parameter.default is not None:
            offers.append(f"{names[0]} defaults to {str(parameter.default)!r}")
    things = {path: {"offers": offers, "requires": requires}}
    for name, subcommand in getattr(command, "commands", {}).items():
        things |= describe_command(f"{path} {name}", subcommand)
    return things


def describe_routes(config):
    things = {}
    with (
        Sandbox(config, oauth=True) as sandbox,
        httpx.Client(base_url=server_url(sandbox), trust_env=False, verify=False, timeout=30) as http,
    ):
        for route in UNLISTED_ROUTES:
            reply = http.request(*route.split())
            fields = reply.json() if reply.headers.get("content-type") == "application/json" else ()
            things[route] = offering([f"answers a bare request with {reply.status_code}", *fields])
        document = http.get("/openapi.json").json()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            things |= describe_operation(f"{method.upper()} {path}", operation, document)
    return things


def describe_operation(route, operation, document):
    parameters = {f"{each['name']} in the {each['in']}": each for each in operation.get("parameters", ())}
    offers = [f"operation {operation['operationId']}", *(f"status {status}" for status in operation["responses"])]
    for name, parameter in parameters.items():
        offers += describe_field(name, parameter["schema"], document)
    things = {route: {"offers": offers, "requires": [name for name, each in parameters.items() if each["required"]]}}
    if body := json_schema(operation.get("requestBody", {})):
        things |= describe_schema(f"{route} body", body, document | body)
    for status in ("200", "422"):  # Every error has the same shape.
        reply = json_schema(operation["responses"].get(status, {}))
        things |= describe_schema(f"{route} reply {status}", reply, document, is_reply=True)
    return things


def json_schema(message):
    return message.get("content", {}).get("application/json", {}).get("schema", {})
