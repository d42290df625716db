"""What `sayso doctor` asks Slack. Nothing here posts a message."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

from bot.config import Config, Environment
from bot.config.definition import ANY_WORKSPACE
from bot.slack.api import BAD_TOKEN, SlackApi, SlackError
from bot.slack.install.tokens import NEEDS_REINSTALL, ORG_WIDE, StoredTokens, is_org_wide
from bot.slack.manifest import FILE_SCOPES, scopes_for
from storage.db.database import Database, utc_now
from storage.tables import installations

_MOST_PAGES = 10
_MOST_NAMED = 10


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "FAIL"]
    subject: str
    text: str
    """For a failure, the cause and the fix."""


def check_slack(config: Config | None, environment: Environment, database: Database | None) -> Iterator[Finding]:
    """Try each token in settings that have passed `check_settings`. Without a database, skip the stored ones."""
    with closing(SlackApi(environment.slack_api_url, lambda _: environment.slack_bot_token or "", utc_now)) as api:
        if environment.slack_app_token:
            yield _app_token(api, environment.slack_app_token)
        else:
            yield Finding("note", "signing secret", "Set. Only a request from Slack can show that it is right.")
        if not environment.uses_oauth:
            yield from _workspace(config, api, "", "copy SLACK_BOT_TOKEN again from OAuth & Permissions")
            return
        yield _client(api, environment)
    if config and database:
        tokens = StoredTokens(environment, config.workspaces, database)
        with closing(tokens.api):
            yield from _installations(config, tokens, database)


def _app_token(api: SlackApi, token: str) -> Finding:
    try:
        api.call("", "apps.connections.open", token=token)  # This only asks for an address, and opens nothing.
    except SlackError as error:
        fix = "make SLACK_APP_TOKEN under Basic Information, with the scope connections:write, and turn on Socket Mode"
        return _failure("app token", error, fix)
    return Finding("ok", "app token", "Socket Mode is available.")


def _client(api: SlackApi, environment: Environment) -> Finding:
    """Check the client id and secret. Slack refuses a made-up code differently if those are wrong as well."""
    client: dict[str, Any] = {
        "client_id": environment.slack_client_id,
        "client_secret": environment.slack_client_secret,
    }
    try:
        api.call("", "oauth.v2.access", token="", code="doctor", **client)
    except SlackError as error:
        if error.code != "invalid_code":
            return _failure("client", error, "copy SLACK_CLIENT_ID and SLACK_CLIENT_SECRET from Basic Information")
    return Finding("ok", "client", "Slack did not object to the client id or secret.")


def _installations(config: Config, tokens: StoredTokens, database: Database) -> Iterator[Finding]:
    with database.transaction(write=False) as tx:
        rows = installations.every(tx)
    install = f"open {config.public_url or ''}/slack/install in a browser"
    for workspace in sorted(set(config.workspaces) - {ANY_WORKSPACE} - {row.workspace for row in rows}):
        yield Finding("note", f"{workspace} bot token", f"Not installed yet. With `sayso serve` running, {install}.")
    if not rows and ANY_WORKSPACE in config.workspaces:
        yield Finding("note", "bot token", f"No workspace has installed yet. With `sayso serve` running, {install}.")
    for row in rows:
        subject = f"{row.workspace} bot token"
        if not tokens.admits(row.workspace):
            text = "Installed, but not in `slack.workspaces`: `serve` cancels its runs. Add it there to serve it."
            yield Finding("note", subject, text)
        elif not tokens.can_read(row):
            yield Finding("FAIL", subject, f"No key in SAYSO_SECRET_KEY opens it. Put its key back, or {install}.")
        else:
            try:
                if tokens.has_expired(row):
                    tokens.refresh(row.workspace)
            except SlackError as error:
                yield _failure(subject, error, install if error.code in NEEDS_REINSTALL else "check the client above")
                continue
            yield from _workspace(config, tokens.api, row.workspace, install)


def _workspace(config: Config | None, api: SlackApi, workspace: str, renew: str) -> Iterator[Finding]:
    of = f"{workspace} " if workspace else ""
    try:
        me = api.call(workspace, "auth.test")
    except SlackError as error:
        yield _failure(f"{of}bot token", error, renew if error.code in BAD_TOKEN else None)
        return
    if is_org_wide(me):
        yield Finding("FAIL", f"{of}bot token", ORG_WIDE)
        return
    yield Finding("ok", f"{of}bot token", f"@{me.get('user')} in {me.get('team')} ({me['team_id']}).")
    if "scopes" not in me:
        yield Finding("note", f"{of}scopes", "Slack did not say which the token has.")
    else:
        again = renew if workspace else "choose Reinstall under OAuth & Permissions"
        yield _scopes(f"{of}scopes", me["scopes"], again, reads_threads=bool(config and config.reads_threads))
    try:
        yield Finding("ok", f"{of}channels", _channels(api, workspace, me.get("user", "")))
    except SlackError as error:
        yield _failure(f"{of}channels", error, "add the missing scopes" if error.code == "missing_scope" else None)


def _scopes(subject: str, granted: list[str], again: str, *, reads_threads: bool) -> Finding:
    """Name the scopes that a token lacks. Without those for files alone, all else works."""
    missing = [scope for scope in scopes_for(reads_threads=reads_threads) if scope not in granted]
    if not missing:
        return Finding("ok", subject, "It has all that Sayso needs.")
    fix = f"Paste the output of `sayso manifest` under App Manifest, then {again}."
    if set(missing) <= set(FILE_SCOPES):
        explained = "; ".join(f"{scope}, for {FILE_SCOPES[scope]}" for scope in missing)
        return Finding("note", subject, f"Missing: {explained}. All else works. {fix}")
    return Finding("FAIL", subject, f"Missing: {', '.join(missing)}. {fix}")


def _channels(api: SlackApi, workspace: str, bot: str) -> str:
    names, cursor = [], None
    for _ in range(_MOST_PAGES):
        types = "public_channel,private_channel"
        page = api.call(workspace, "users.conversations", types=types, exclude_archived=True, limit=200, cursor=cursor)
        names += [f"#{channel['name']}" for channel in page["channels"]]
        if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
            break
    more = f" and {len(names) - _MOST_NAMED}{'+' if cursor else ''} more" if len(names) > _MOST_NAMED else ""
    return (
        f"In {', '.join(sorted(names)[:_MOST_NAMED]) or 'no channel'}{more}. "
        f"To use it in another private channel, or to mention it in any, type /invite @{bot} there."
    )


def _failure(subject: str, error: SlackError, fix: str | None) -> Finding:
    if error.is_unanswered:
        return Finding("FAIL", subject, f"Cannot reach Slack: {error}. Check the network, and SLACK_API_URL if set.")
    advice = "Try again in a minute." if fix is None or error.until else f"To fix it, {fix}."
    return Finding("FAIL", subject, f"Slack said {error}. {advice}")
