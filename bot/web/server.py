"""One Sayso server: listeners and workers in one process."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from bot.agent import jobs
from bot.approvals import grants, review
from bot.config import Config, Environment
from bot.config.reload import load_policy
from bot.rules.policy import Policy
from bot.runs.engine import Engine
from bot.runs.tracing import tracing
from bot.slack.service import SlackService
from bot.slack.settings import check_settings
from bot.telemetry.metrics import RELOADS
from bot.tools.mcp.server import running
from bot.tools.mcp.sign_ins import SignIns
from bot.triggers import schedules
from bot.triggers.firing import Triggers
from bot.web import monitoring, routes
from bot.web.api.long_poll import LongPolls
from bot.web.connections import Room
from bot.web.listening import Listener
from bot.web.watch import Watch
from storage import retention
from storage.db.database import Database, utc_now
from storage.db.transaction import Clock
from storage.errors import SaysoError, Unavailable
from storage.jobs import Handler
from storage.jobs.workers import Workers
from storage.log import log

Address = tuple[str, int]

# A listener must answer Slack within three seconds, even if only to say that nothing was saved.
_PATIENCE_SECONDS = 1.2
_METRICS_CONNECTIONS = 32


class Server:
    """Serves inside a `with` block. Leaving it stops taking work, and gives running tools time to finish."""

    def __init__(
        self,
        config: Config,
        environment: Environment,
        *,
        address: Address = ("127.0.0.1", 0),
        metrics: Address | None = None,
        clock: Clock = utc_now,
        sign_ins: SignIns | None = None,
    ) -> None:
        """`sign_ins` are used for MCP servers in place of those in its own database."""
        self._sign_ins = sign_ins
        self._config, self._environment, self._clock = config, environment, clock
        self._address, self._metrics = address, metrics
        self._working = False

    def __enter__(self) -> Self:
        check_settings(self._config.workspaces, self._environment)
        with ExitStack() as stack:
            database = Database(self._environment.database_url, clock=self._clock, patience=_PATIENCE_SECONDS)
            self.database = database
            config = self._config
            engine = Engine(
                database, config.agents, config.policy, "server", config.limits, config.timezone, config.toolbox
            )
            stack.callback(engine.close)
            stack.enter_context(tracing(database))
            database.backend.claim_server()
            sign_ins = SignIns(database, self._environment.secret_keys)
            sign_ins.reencrypt()
            stack.enter_context(running(config.servers, self._sign_ins or sign_ins))
            slack = SlackService(engine, config, self._environment)
            stack.callback(slack.close)
            triggers = Triggers(config.triggers, slack.first_workspace, engine, slack.connection.directory)
            database.retry_transaction(triggers.check_names, seconds=30)
            scheduled = schedules.handlers(triggers, slack.connection.serves)
            tidy = Handler(lambda _: retention.tidy(database, config.retention), 1, finish_on_stop=False)
            shares = jobs.shares_of(config.concurrency)
            workers = Workers(database, jobs.handlers(engine, shares) | slack.handlers | scheduled | {"tidy": tidy})
            watch = Watch(engine, shares["call"])
            watch.start()
            stack.callback(watch.stop)
            self._engine, self._slack, self._workers, self._watch = engine, slack, workers, watch

            room = Room.of_this_process()
            waiting = LongPolls(database, room.long_polls)
            app = routes.build(slack, triggers, waiting, room, self._why_not_ready)
            self.url = _listen(stack, Listener(app, room.connections), self._address, "--port")
            stack.callback(waiting.stop)
            self.metrics_url: str | None = None
            if self._metrics:
                listener = Listener(monitoring.build(database, workers, shares), _METRICS_CONNECTIONS)
                self.metrics_url = _listen(stack, listener, self._metrics, "--metrics-port")
            stack.callback(slack.stop_listening)
            slack.listen()
            # Workers stop first. Until the tools have finished, clicks are still saved, for the next server to act on.
            stack.callback(self._drain, workers)
            database.retry_transaction(lambda tx: tx.enqueue(retention.JOB), seconds=30)
            if scheduled:
                database.retry_transaction(lambda tx: tx.enqueue(schedules.JOB), seconds=30)
            self._apply_to_what_is_open(config.policy)
            workers.start()
            self._working = True
            self._stack = stack.pop_all()
        log.info("serving", url=self.url, metrics=self.metrics_url, socket_mode=bool(self._environment.slack_app_token))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def reload(self, path: Path) -> None:
        """Take the policy from the config file again. If that fails, the old one stays, and the log says why."""
        before = self._engine.policy
        try:
            policy = load_policy(path, replace(self._config, policy=before))
            self._watch.change_policy(policy)
        except SaysoError as error:
            RELOADS.labels("failed").inc()
            log.error("policy.not_reloaded", why=str(error), in_force=before.hash)
            return
        except Exception:  # This runs in the main thread, where it would stop a healthy server.
            RELOADS.labels("failed").inc()
            log.exception("policy.not_reloaded", in_force=before.hash)
            return
        RELOADS.labels("succeeded").inc()
        log.info("policy.reloaded", policy=policy.hash, before=before.hash)
        try:
            self._apply_to_what_is_open(policy)
        except Unavailable:
            log.warning("policy.review_put_off", effect="Each open card is checked when it is clicked.")

    def _apply_to_what_is_open(self, policy: Policy) -> None:
        """End the grants that a new policy no longer offers, and have the open cards held to it."""
        self.database.retry_transaction(lambda tx: grants.end_outdated(tx, policy), seconds=30)
        self.database.retry_transaction(lambda tx: tx.enqueue(review.JOB), seconds=30)

    def _why_not_ready(self) -> str | None:
        """What `/readyz` reports, or None if a click could be saved and acted on."""
        if not self._working:
            return "The server is starting or stopping."
        try:
            self.database.ping()
            is_clogged = self._is_clogged()
        except Unavailable:
            return "The database is unavailable."
        except Exception:
            log.exception("database.fault")
            return "The database refuses Sayso's statements. The log says why, under database.fault."
        if not self._workers.can_fetch():
            return "No job can be fetched. The log says why, under queue.failed or queue.waiting."
        if self._slack.is_cut_off:
            return "The Socket Mode connection to Slack is down."
        if is_clogged:
            return "Long calls hold every slot for tools, and other calls wait. The log names them, under call.long."
        return None

    def _is_clogged(self) -> bool:
        """Whether long calls hold every slot here, while others wait that no replica has taken."""
        if len(self._watch.long_calls()) < self._config.concurrency:
            return False
        with self.database.transaction(write=False) as tx:
            return bool(self._workers.lag(tx)["call"])

    def _drain(self, workers: Workers) -> None:
        """Start no more jobs, and give running tools the configured time to finish."""
        self._working = False
        grace = self._config.shutdown_grace.total_seconds()
        log.info("stopping", grace_seconds=grace)
        if not workers.stop(grace):
            log.warning("stopped_with_work_running", grace_seconds=grace)


def _listen(stack: ExitStack, listener: Listener, address: Address, flag: str) -> str:
    """Serve until the stack closes, and return the URL."""
    stack.callback(listener.stop)
    return listener.start(*address, flag)
