"""One Sayso server: listeners and workers in one process."""

from contextlib import ExitStack
from typing import Self

from bot.agent import work
from bot.agent.engine import Engine
from bot.config import Config, Environment
from bot.slack.service import SlackService, check_settings
from bot.web import routes
from bot.web.listening import Listener
from storage.database import Database, utc_now
from storage.jobs.workers import Workers
from storage.log import log
from storage.transaction import Clock

_CONCURRENCY = 64
_GRACE_SECONDS = 25
# A listener must answer Slack within three seconds, even if only to say that nothing was saved.
_PATIENCE_SECONDS = 1.2


class Server:
    """Serves inside a `with` block. Leaving it stops taking work, and gives running tools time to finish."""

    def __init__(
        self,
        config: Config,
        environment: Environment,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        clock: Clock = utc_now,
    ) -> None:
        self._config, self._environment, self._address, self._clock = config, environment, (host, port), clock

    def __enter__(self) -> Self:
        check_settings(self._environment)
        with ExitStack() as stack:
            self.database = Database(self._environment.database_url, clock=self._clock, patience=_PATIENCE_SECONDS)
            stack.callback(self.database.close)
            self.database.backend.claim_server()
            engine = Engine(self.database, self._config.agents, self._config.policy, "server")
            slack = SlackService(engine, self._environment)
            stack.callback(slack.close)
            self._workers = Workers(self.database, work.handlers(engine, _CONCURRENCY) | slack.handlers)
            stack.callback(self._stop_workers)

            listener = Listener(routes.build(slack))
            self.url = listener.start(*self._address)
            stack.callback(listener.stop)
            stack.callback(slack.stop_listening)
            slack.listen()
            self._workers.start()
            self._stack = stack.pop_all()
        log.info("serving", url=self.url, socket_mode=bool(self._environment.slack_app_token))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _stop_workers(self) -> None:
        if not self._workers.stop(_GRACE_SECONDS):
            log.warning("stopped_with_work_running", grace_seconds=_GRACE_SECONDS)
