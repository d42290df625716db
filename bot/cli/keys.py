"""`sayso keys`: the keys with which outside agents ask."""

import json
import re
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.database import configured_url, existing, traced
from bot.cli.options import DEFAULT_CONFIG, OPERATOR, ConfigOption, JsonOption
from bot.cli.table import table
from bot.errors import SaysoError

if TYPE_CHECKING:
    from bot.config import Environment
    from storage.db.database import Database

app = typer.Typer(help="Create, list and revoke the keys of outside agents.", no_args_is_help=True)

NameArgument = Annotated[str, typer.Argument(help="The key's name, which rules match as `agent`.")]
WorkspaceOption = Annotated[str | None, typer.Option(help="The workspace's team id, where there are several.")]


@app.command()
def create(
    name: NameArgument,
    channel: Annotated[str, typer.Option(help="The id of the channel where its cards go.")],
    owner: Annotated[
        str | None, typer.Option(help="The member id of whoever answers for it. They are its requester.")
    ] = None,
    service: Annotated[bool, typer.Option("--service", help="It has no owner, and asks as service:NAME.")] = False,
    tools: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Tools that it may use through /mcp. Repeat it for more.")
    ] = None,
    hold: Annotated[
        str | None, typer.Option(metavar="DURATION", help="How long /mcp holds a call for people. [default: 45s]")
    ] = None,
    workspace: WorkspaceOption = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Create a key and print it. It is shown only this once."""
    from bot.config import load_environment
    from storage.db.database import Database
    from storage.tables import keys

    name, channel = name.strip().lower(), channel.strip()
    _check_name_and_channel(name, channel, config)
    owner = _requester(name, owner, service=service)
    globs = _globs(tools or [])
    hold_time = None if hold is None else _hold(hold, globs)
    environment = load_environment(config.parent.resolve())
    with closing(Database(environment.database_url)) as database:
        team = _choose_workspace(_workspaces(environment, database), workspace, "Sayso is installed in")
        with database.transaction() as tx:
            secret = keys.create(tx, team, name, owner, channel, OPERATOR, tools=globs, hold=hold_time)
    if secret is None:
        raise SaysoError(f"There is a key named {name} already. Choose another name, or `sayso keys revoke {name}`.")
    typer.echo(f"Created the key {name} in {team}. Copy it now: only its hash is kept.", err=True)
    typer.echo(secret)


@app.command("list")
def list_(as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """List the keys, revoked ones too."""
    from storage.tables import keys

    columns = ("name", "workspace", "owner", "channel", "id", "tools", "created_at", "revoked_at")
    with existing(configured_url(config)) as database, database.transaction(write=False) as tx:
        found = [{name: getattr(key, name) for name in columns} for key in keys.every(tx)]
    for key in found:
        for name in ("created_at", "revoked_at"):
            key[name] = key[name] and key[name].isoformat(timespec="seconds")
    if as_json:
        typer.echo(json.dumps(found, indent=2))
        return
    spelled = [key | {"tools": ",".join(key["tools"] or ())} for key in found]
    rows = [[value or "-" for value in key.values()] for key in spelled]
    typer.echo(table(columns, rows) if rows else "No keys.")


@app.command()
def revoke(name: NameArgument, workspace: WorkspaceOption = None, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Revoke a key, and cancel its open Requests, calls and runs."""
    from bot.agent import external
    from storage.tables import keys

    name = name.strip().lower()
    with traced(config) as database, database.transaction() as tx:
        having = [key.workspace for key in keys.every(tx) if key.name == name and not key.revoked_at]
        if not having:
            raise SaysoError(f"No key named {name!r} is in use. `sayso keys list` shows them.")
        cancelled = external.revoke(
            tx, _choose_workspace(having, workspace, f"A key named {name} is in"), name, OPERATOR
        )
    typer.echo(f"Revoked the key {name}, and cancelled {cancelled} that it had open.")


def _requester(name: str, owner: str | None, *, service: bool) -> str:
    from bot.rules.people import SERVICE, is_user_id

    if service == (owner is not None):
        raise SaysoError("Give either --owner USER, for a person's own key, or --service, for a pipeline's.")
    if owner is None:
        return SERVICE + name
    if not is_user_id(owner.strip()):
        raise SaysoError(f"{owner!r} is not a member id such as U012AB3CD. In their profile, choose Copy member ID.")
    return owner.strip()


def _globs(written: list[str]) -> list[str]:
    globs = [glob.strip() for each in written for glob in each.split(",")]
    for glob in globs:
        if not re.fullmatch(r"[\w*?!\[\]-]{1,128}", glob, re.ASCII):
            raise SaysoError(
                f"--tools: {glob!r} matches no tool's name. Write a name, or a quoted glob such as 'fs_*'."
            )
    return list(dict.fromkeys(globs))


def _hold(written: str, globs: list[str]) -> timedelta:
    from bot.text.durations import parse_duration

    if not globs:
        raise SaysoError("--hold is for calls through /mcp, where this key would have no tools. Add --tools.")
    try:
        hold = parse_duration(f"{written}s" if written.strip().isdigit() else written)
    except ValueError as error:
        raise SaysoError(f"--hold: {error}.") from None
    if hold > timedelta(days=1):
        raise SaysoError("--hold may be at most 24h. After its hold, a call can still be waited for with sayso_wait.")
    return hold


def _check_name_and_channel(name: str, channel: str, config: Path) -> None:
    from bot.config.checks.references import agent_names
    from bot.config.reading.parser import parse
    from bot.config.reading.variables import read_variables
    from bot.rules.channels import is_channel_id
    from bot.rules.people import SERVICE_NAME

    if not re.fullmatch(SERVICE_NAME, name):
        raise SaysoError(f"{name!r} cannot name a key. Use up to 64 ASCII letters, digits, _ and -, such as deploy-ci.")
    if not is_channel_id(channel):
        raise SaysoError(f"{channel!r} is not a channel's id such as C012AB3CD. It is at the foot of its About tab.")
    # Parsed and not loaded, so that this needs no model key and imports no tools.
    document = parse(config, read_variables(config.parent))
    if any(document.find("triggers", name)):
        raise SaysoError(f"{name} is a trigger in {config}, and the key would get its rules. Choose another name.")
    if name in map(str.casefold, agent_names(document)):
        raise SaysoError(f"{name} is an agent in {config}, and the key would get its rules. Choose another name.")


def _workspaces(environment: "Environment", database: "Database") -> list[str]:
    from bot.slack.install.tokens import OneToken
    from storage.tables import installations

    if environment.slack_bot_token:
        token = OneToken(environment, database)
        token.api.close()
        return [token.workspace]
    with database.transaction(write=False) as tx:
        if installed := [row.workspace for row in installations.every(tx)]:
            return installed
    raise SaysoError("Sayso is in no workspace yet. Set SLACK_BOT_TOKEN, or install it by OAuth, and try again.")


def _choose_workspace(workspaces: list[str], wanted: str | None, known_as: str) -> str:
    """The workspace that is wanted, or the only one. `known_as` begins the error that lists them."""
    matching = [each for each in workspaces if wanted is None or each == wanted.strip().upper()]
    if len(matching) != 1:
        raise SaysoError(f"{known_as} {', '.join(workspaces)}. Name one of those with --workspace.")
    return matching[0]
