"""Opening a config's sign-ins to MCP servers, for whatever connects to them without having its database open."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from bot.config.environment import load_environment
from bot.errors import SaysoError
from bot.tools.mcp.server import McpServer
from bot.tools.mcp.sign_ins import SignIns
from storage.db.database import Database


@contextmanager
def stored_sign_ins(directory: Path, servers: Sequence[McpServer]) -> Iterator[SignIns | None]:
    """Give the sign-ins, or None if there can be none: no server that takes one, no key, or no up-to-date database.

    The database is never created or migrated. Servers that need no sign-in must work all the same. For the others,
    `sayso mcp login` names what is missing.
    """
    with ExitStack() as stack:
        sign_ins = None
        if any(server.settings.may_sign_in for server in servers):
            with suppress(SaysoError):
                environment = load_environment(directory)
                if environment.secret_keys:
                    database = Database(environment.database_url, patience=5, upgrade=False)
                    stack.enter_context(closing(database))
                    sign_ins = None if database.is_behind else SignIns(database, environment.secret_keys)
        yield sign_ins
