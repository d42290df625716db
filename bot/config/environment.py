"""The settings that come from the environment: Slack's credentials and the database."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from os.path import expanduser
from pathlib import Path
from typing import Self

from bot.config.definition import ConfigError
from bot.config.reading.variables import read_variables
from bot.text.spelling import nearly_matches
from bot.text.urls import web_address

MAKE_KEY = "Make one with `openssl rand -base64 32`, and keep it safe: the stored tokens cannot be read without it."

_DATABASE = "sqlite:///sayso.db"
_KINDS = {
    "xoxb-": "a bot token, which belongs in SLACK_BOT_TOKEN",
    "xapp-": "an app-level token, which belongs in SLACK_APP_TOKEN",
    "xoxp-": "a user token",
}
_CREDENTIALS = {
    "SLACK_BOT_TOKEN": (r"(xoxe\.)?xoxb-[!-~]+", "the Bot User OAuth Token (xoxb-…) from OAuth & Permissions"),
    "SLACK_APP_TOKEN": (r"xapp-[!-~]+", "an App-Level Token (xapp-…) from Basic Information"),
    "SLACK_SIGNING_SECRET": (r"(?!xox.[-.]|xapp-)[!-~]+", "the Signing Secret from Basic Information"),
    "SLACK_CLIENT_ID": (r"(?!xox.[-.]|xapp-)[!-~]+", "the Client ID from Basic Information"),
    "SLACK_CLIENT_SECRET": (r"(?!xox.[-.]|xapp-)[!-~]+", "the Client Secret from Basic Information"),
}


@dataclass(frozen=True, kw_only=True)
class Environment:
    slack_bot_token: str | None = field(default=None, repr=False)
    slack_app_token: str | None = field(default=None, repr=False)
    slack_signing_secret: str | None = field(default=None, repr=False)
    slack_client_id: str | None = None
    slack_client_secret: str | None = field(default=None, repr=False)
    sayso_secret_key: str | None = field(default=None, repr=False)
    slack_api_url: str = "https://slack.com/api/"
    database_url: str = field(default=_DATABASE, repr=False)  # it may hold a password

    @property
    def uses_oauth(self) -> bool:
        return bool(self.slack_client_id or self.slack_client_secret)

    @property
    def secret_keys(self) -> list[str]:
        """The keys in SAYSO_SECRET_KEY. The first one encrypts."""
        return _keys(self.sayso_secret_key or "")

    @classmethod
    def of(cls, mapping: Mapping[str, str], directory: Path) -> Self:
        """Read variables such as SLACK_BOT_TOKEN from `mapping`. A SQLite path is relative to `directory`."""
        given = _given(mapping)
        if problems := [problem for _, problem in _problems(given)]:
            raise ConfigError(*problems)
        given["DATABASE_URL"] = _with_absolute_path(given.get("DATABASE_URL", _DATABASE), directory)
        if "SLACK_API_URL" in given:
            given["SLACK_API_URL"] = given["SLACK_API_URL"].rstrip("/") + "/"
        return cls(**{name.lower(): value for name, value in given.items()})


def load_environment(directory: Path) -> Environment:
    """Read the environment, and `.env` in `directory` for what it lacks."""
    variables = read_variables(directory)
    problems = list(variables.problems)
    for name, problem in _problems(_given(variables.values)):
        problems.append(f"{variables.file}:{variables.lines[name]}: {problem}" if name in variables.lines else problem)
    # These two have defaults, so nothing else would say that a misspelt one is not set.
    for meant in sorted({"DATABASE_URL", "SLACK_API_URL"} - set(variables.values)):
        problems += [
            f"{variables.file}:{line}: Sayso does not read {name}. Did you mean {meant}? If not, set that too."
            for name, line in variables.lines.items()
            if nearly_matches(meant, name)
        ]
    if problems:
        raise ConfigError(*problems)
    return Environment.of(variables.values, directory)


def _given(mapping: Mapping[str, str]) -> dict[str, str]:
    names = (each.name.upper() for each in fields(Environment))
    return {name: value for name in names if (value := mapping.get(name, "").strip())}


def _problems(given: dict[str, str]) -> Iterator[tuple[str, str]]:
    for name, (pattern, source) in _CREDENTIALS.items():
        if name in given and not re.fullmatch(pattern, given[name]):
            kind = _KINDS.get(given[name][:5], name)
            fault = "does not look right" if name in kind else f"holds {kind}"
            yield name, f"{name} {fault}. Copy {source} in your Slack app's settings."
    for number, key in enumerate(_keys(given.get("SAYSO_SECRET_KEY", "")), 1):
        if not re.fullmatch(r"[\w+/-]{43}=", key, re.ASCII):
            yield "SAYSO_SECRET_KEY", f"Key {number} of SAYSO_SECRET_KEY is not 32 bytes in base64. {MAKE_KEY}"
    if (api := given.get("SLACK_API_URL")) is not None and (re.search(r"[\s?#]", api) or not web_address(api)):
        yield "SLACK_API_URL", "SLACK_API_URL is not a web address. Write one such as https://slack.com/api/."
    if not re.match(r"sqlite(\+\w+)?://(/.|$)|postgres(ql)?(\+\w+)?://", given.get("DATABASE_URL", _DATABASE)):
        yield "DATABASE_URL", f"DATABASE_URL is not a SQLite or PostgreSQL URL. Write one such as {_DATABASE}."


def _keys(written: str) -> list[str]:
    return written.replace(",", " ").split()


def _with_absolute_path(url: str, directory: Path) -> str:
    scheme, _, path = url.partition(":///")
    if not re.fullmatch(r"sqlite(\+\w+)?", scheme) or path.startswith((":memory:", "file:")):
        return url
    # The folder's name is put into a URL, where these two characters have a meaning.
    folder = str(directory.resolve()).replace("%", "%25").replace("?", "%3F")
    return f"{scheme}:///{Path(folder, expanduser(path))}"
