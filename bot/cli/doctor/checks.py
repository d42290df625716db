"""The checks of `sayso doctor`. One that fails does not keep the others from running."""

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import unquote

from bot.cli.doctor.lookups import check_lookups
from bot.cli.doctor.slack_names import check_rules
from bot.config import Config, Environment, load, load_environment
from bot.errors import SaysoError
from bot.models import Model
from bot.models.conversation import UserTurn
from bot.slack.doctor import Finding, check_slack
from bot.slack.settings import check_settings
from storage.db.database import Database
from storage.errors import NoTables


def examine(path: Path) -> Iterator[Finding]:
    """Check the config, the environment, looked-up groups, the database, Slack, the MCP servers and the models."""
    config, environment, already_reported = None, None, set()
    try:
        config = load(path, connect=True)
        yield Finding("ok", "config", f"{path} is valid.")
    except SaysoError as error:
        already_reported = set(str(error).splitlines())
        yield from _failures("config", error)
    try:
        environment = load_environment(path.parent)
    except SaysoError as error:
        yield from (each for each in _failures("environment", error) if each.text not in already_reported)
    emails = (yield from check_lookups(config)) if config else []
    if environment:
        with ExitStack() as stack:
            database = yield from _database(environment.database_url, stack)
            yield from _slack(config, environment, database, emails)
    else:
        yield Finding("note", "database and Slack", "Not checked until the environment is right.")
    if config:
        for server in config.servers:
            text = server.problem or f"It lists {len(server.tools)} tools."
            yield Finding("FAIL" if server.problem else "ok", f"MCP server {server.settings.name}", text)
        yield from _models(config)
    else:
        yield Finding("note", "model", "Not checked until the config is valid.")


def _database(url: str, stack: ExitStack) -> Generator[Finding, None, Database | None]:
    file = Path(unquote(url.partition(":///")[2].partition("?")[0])) if url.startswith("sqlite") else None
    if file and not os.path.exists(file) and os.access(file.parent, os.W_OK):
        yield Finding("ok", "database", f"{file} will be created when Sayso starts.")
        return stack.enter_context(closing(Database("sqlite://")))  # An empty one stands in for it.
    try:
        database = stack.enter_context(closing(Database(url, patience=5, upgrade=False)))
        if database.is_behind:
            later = "Sayso upgrades them when it starts. Until then, the tokens stored there are not checked."
            yield Finding("note", "database", f"It has an older release's tables. {later}")
            return None
        database.ping()
    except NoTables:
        yield Finding("ok", "database", f"{file or 'PostgreSQL'} answers. Sayso will make its tables when it starts.")
        return stack.enter_context(closing(Database("sqlite://")))
    except SaysoError as error:
        yield from _failures("database", error)
        return None
    yield Finding("ok", "database", f"{file or 'PostgreSQL'} answers, and its tables are up to date.")
    return database


def _slack(
    config: Config | None, environment: Environment, database: Database | None, emails: list[str]
) -> Iterator[Finding]:
    if config is None and environment.uses_oauth:
        yield Finding("note", "Slack", "Not checked until the config is valid.")
        return
    try:
        check_settings(config.workspaces if config else (), environment)
        yield from check_slack(config, environment, database)
        yield from check_rules(config, environment, database, emails) if config else ()
    except SaysoError as error:
        yield from _failures("Slack", error)


def _models(config: Config) -> Iterator[Finding]:
    asked: list[Model] = []
    for model in (agent.model for agent in config.agents):
        if model in asked:
            continue
        asked.append(model)
        users = ", ".join(agent.name for agent in config.agents if agent.model == model)
        try:
            model.complete("This is a test of the connection.", [UserTurn("Reply with the word OK.")], [])
        except SaysoError as error:
            yield Finding("FAIL", f"model of {users}", " ".join(str(error).split()))
        else:
            yield Finding("ok", f"model of {users}", f"{model.name} answers.")


def _failures(subject: str, error: SaysoError) -> list[Finding]:
    return [Finding("FAIL", subject, line) for line in str(error).splitlines()]
