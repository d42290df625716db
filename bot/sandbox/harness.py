"""A real Sayso server, connected to a sandbox workspace."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

from cryptography.fernet import Fernet

from bot.config import Config, Environment, load
from bot.config.tools.sign_ins import stored_sign_ins
from bot.errors import SaysoError
from bot.models import Model
from bot.rules.people import SERVICE
from bot.sandbox.workspace import Workspace
from bot.slack.manifest import SCOPES, scopes_for
from bot.web.server import Server
from storage.db.database import utc_now
from storage.tables import keys


class Sandbox(Workspace):
    """The app that `sayso serve` runs, with your config, in a workspace of example people.

    `model` takes the place of every agent's own. The database is a temporary file unless you name one.
    With `oauth` the app starts without a token, and waits for `install()` or a browser at `install_url`.
    With `latency` each call to Slack takes 150 to 400 ms, and with `rate_limits` one too many gets a 429.
    The token has the scopes that `sayso manifest` asks for with this config, unless you name `scopes`.
    """

    def __init__(
        self,
        config: str | Path | Config,
        *,
        model: Model | None = None,
        database: str | None = None,
        transport: Literal["http", "socket"] = "http",
        oauth: bool = False,
        port: int = 0,
        notice: str | None = None,
        suggestions: Sequence[str] = (),
        viewer: str = "UANA",
        latency: bool = False,
        rate_limits: bool = False,
        scopes: Iterable[str] | None = None,
    ) -> None:
        super().__init__(
            port=port,
            scopes=SCOPES,
            notice=notice,
            suggestions=suggestions,
            viewer=viewer,
            latency=latency,
            rate_limits=rate_limits,
        )
        self._stand_in, self._database, self._transport = model, database, transport
        self._oauth, self._key = oauth, Fernet.generate_key().decode()
        self._api.oauth.clock = self._now
        if self._api.rate_limits:
            self._api.rate_limits.clock = lambda: self._now().timestamp()
        self._config = self._read(config)
        self._scopes = frozenset(scopes_for(reads_threads=self._config.reads_threads) if scopes is None else scopes)
        self._ahead = timedelta(0)
        self._resources, self._running = ExitStack(), ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            super().__enter__()
            stack.callback(super().__exit__)
            self._database = self._database or f"sqlite:///{stack.enter_context(TemporaryDirectory())}/sayso.db"
            stack.enter_context(self._running)
            self.restart()
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def restart(self, config: str | Path | Config | None = None, *, down_for: timedelta = timedelta(0)) -> None:
        """Stop the server and start another on the same database, perhaps later and with another config."""
        self._running.close()
        self._ahead += down_for
        self._config = self._read(config) if config else self._config
        variables = self.environment(self._transport, oauth=self._oauth)
        variables |= {"DATABASE_URL": self._database or "", "SAYSO_SECRET_KEY": self._key}
        sign_ins = self._running.enter_context(stored_sign_ins(self._config.directory, self._config.servers))
        server = Server(self._config, Environment.of(variables, Path.cwd()), clock=self._now, sign_ins=sign_ins)
        self._sayso = self._running.enter_context(server)
        server.database.clock_moved(down_for)
        self._api.oauth.app_url = server.url
        if self._transport == "http":
            self.connect(f"{server.url}/slack/events")
        else:
            self.wait_until(lambda: self.connections)

    @property
    def install_url(self) -> str:
        return f"{self._sayso.url}/slack/install"

    @property
    def sayso_url(self) -> str:
        """The address of Sayso itself, as `Client` and SAYSO_URL take it. It changes with `restart`."""
        return self._sayso.url

    def create_key(
        self,
        name: str,
        *,
        owner: str | None = None,
        channel: str = "CSUPPORT",
        tools: str | Sequence[str] = (),
        hold: timedelta | None = None,
    ) -> str:
        """Create a key, as `sayso keys create` does. Without an `owner` it is a service's."""
        globs = [tools] if isinstance(tools, str) else tools
        team, requester = self._state.team, owner or SERVICE + name
        with self._sayso.database.transaction() as tx:
            secret = keys.create(tx, team, name, requester, channel, "operator", tools=globs, hold=hold)
        if secret is None:
            raise SaysoError(f"There is a key named {name} already. Choose another name.")
        return secret

    def advance(self, by: timedelta) -> None:
        """Move the server's clock forward, to reach a deadline or a retry without waiting for it."""
        self._ahead += by
        self._sayso.database.clock_moved(by)

    def _now(self) -> datetime:
        return utc_now() + self._ahead

    def _read(self, config: str | Path | Config) -> Config:
        if not isinstance(config, Config):
            config = load(Path(config), model=self._stand_in)
        config = replace(config, workspaces=config.workspaces or (self._state.team,), public_url=None)
        return replace(config, agents=tuple(replace(a, model=self._stand_in or a.model) for a in config.agents))
