"""`sayso mcp`: signing in to remote MCP servers, and out."""

import logging
import re
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.browser import open_in_browser
from bot.cli.database import configured_url, existing
from bot.cli.options import DEFAULT_CONFIG, OPERATOR, ConfigOption
from bot.errors import SaysoError

if TYPE_CHECKING:
    from bot.tools.mcp.settings import Settings

app = typer.Typer(help="Sign in to remote MCP servers, and out.", no_args_is_help=True)

ServerArgument = Annotated[str, typer.Argument(help="The server's name under tools.mcp.")]

_MINUTES_TO_SIGN_IN = 30  # The SDK's link lasts no longer.


@app.command()
def login(
    server: ServerArgument,
    scope: Annotated[
        list[str] | None, typer.Option(help="A scope to ask for. Repeat it. [default: those that the server suggests]")
    ] = None,
    client_id: Annotated[str | None, typer.Option(help="A client that you registered with the server.")] = None,
    client_secret: Annotated[
        bool, typer.Option("--client-secret", help="Ask for that client's secret, or read it from standard input.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The redirect's port. [default: any free one, or 8765 with --client-id]"),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the link in a browser.")] = True,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Sign in to a server by OAuth, once for the whole installation. Running servers pick it up."""
    from bot.cli.mcp.redirect import Redirect
    from bot.config import load_environment
    from bot.config.environment import MAKE_KEY
    from bot.telemetry import logs
    from bot.text.literal import visible
    from bot.tools.mcp.login import REGISTERED_PORT, Login, OwnClient
    from bot.tools.mcp.sign_ins import SignIns
    from storage.db.database import Database

    logs.configure(logging.CRITICAL)
    settings = _find(server, config)
    environment = load_environment(config.parent.resolve())
    if not environment.secret_keys:
        raise SaysoError(f"SAYSO_SECRET_KEY is not set, and a sign-in needs a key to encrypt its tokens. {MAKE_KEY}")
    if client_secret and not client_id:
        raise SaysoError("--client-secret is the secret of a client. Name that with --client-id.")
    scopes = " ".join(scope or ()).split()
    if not all(re.fullmatch(r"[!#-\[\]-~]+", each) for each in scopes):
        raise SaysoError("A --scope holds a quote, a backslash or a character outside ASCII. Remove it.")
    client = OwnClient(client_id, _read_secret() if client_secret else None) if client_id else None
    if port is None:
        port = REGISTERED_PORT if client else 0

    with closing(Database(environment.database_url)) as database, Redirect(port) as redirect:
        attempt = Login(settings, SignIns(database, environment.secret_keys), redirect.origin, client, scopes)
        link = attempt.start()
        redirect.expect(link)
        typer.echo(
            f"Open this link, and sign in with the account that every agent should use:\n\n{link}\n\n"
            "A browser on another machine ends on a page that does not load. Paste that page's address here."
        )
        if browser:
            open_in_browser(link)
        address = redirect.wait(_MINUTES_TO_SIGN_IN * 60)
        if address is None:
            raise SaysoError(f"The link has expired. Run `{settings.login_command}` again.")
        tokens = attempt.finish(address, by=OPERATOR)
    granted = f" (scopes: {' '.join(tokens.scopes)})" if tokens.scopes else ""
    typer.echo(visible(f"Signed in to {server!r}{granted}. A running Sayso needs no restart."))
    if tokens.expires_at and not tokens.refresh_token:
        typer.echo("Warning: It gave no refresh token, so you must sign in again when this one expires.", err=True)


@app.command()
def logout(server: ServerArgument, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Remove a server's tokens, and ask it to revoke them. It need not be in the config any more."""
    from bot.config import load_environment
    from bot.telemetry import logs
    from bot.tools.mcp.login import logout
    from bot.tools.mcp.sign_ins import SignIns

    logs.configure(logging.CRITICAL)
    with existing(configured_url(config)) as database:
        sign_ins = SignIns(database, load_environment(config.parent.resolve()).secret_keys)
        if server not in (names := sign_ins.servers()):
            others = f" It is signed in to: {', '.join(names)}." if names else ""
            raise SaysoError(f"Sayso is not signed in to {server!r}.{others}")
        revoked = logout(server, sign_ins, by=OPERATOR)
    fate = "and revoked" if revoked else "but the server did not revoke them. Withdraw Sayso's access there too"
    typer.echo(f"Signed out of {server!r}. Its tokens are removed, {fate}.")


def _find(name: str, config: Path) -> "Settings":
    """The settings of a server that can be signed in to."""
    from bot.config import load
    from bot.text.spelling import closest

    servers = {server.settings.name: server.settings for server in load(config).servers}
    if name not in servers:
        meant = closest(name, list(servers))
        fix = f"Did you mean {meant!r}?" if meant else "Add it under tools.mcp, with its url."
        raise SaysoError(f"{config} has no MCP server {name!r} that is enabled. {fix}")
    if not servers[name].url:
        raise SaysoError(f"{name!r} is a program, and only a server with a url is signed in to. Use its `env`.")
    if not servers[name].may_sign_in:
        raise SaysoError(f"{name!r} has an Authorization header, or a user in its url. Remove that to sign in instead.")
    return servers[name]


def _read_secret() -> str:
    secret: str = typer.prompt("Client secret", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    if not secret.strip():
        raise SaysoError("No client secret was given. Type it, or pipe it in.")
    return secret.strip()
