"""For `sayso doctor`: whether Slack knows the channels, emails and user groups that the config names."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from bot.config import Config, Environment
from bot.config.checks.approvers import has_enough_people, names_known_to_slack
from bot.config.checks.outcomes import describe_approvers
from bot.rules.people import is_email
from bot.slack.api import SlackApi, SlackError
from bot.slack.directory import TRUST_EMAILS, SlackDirectory
from bot.slack.doctor import Finding
from bot.slack.install.tokens import StoredTokens, is_org_wide
from storage.db.database import Database, utc_now
from storage.tables import installations

_MOST_PAGES = 10


def check_rules(
    config: Config, environment: Environment, database: Database | None, emails: list[str]
) -> Iterator[Finding]:
    """Look up the config's names and channels, and its looked-up groups' `emails`, wherever Sayso is installed."""
    names = list(dict.fromkeys([*names_known_to_slack(config), *emails]))
    if not (names or config.triggers or any(rule.channel for rule in config.policy.rules)):
        return
    if not environment.uses_oauth:
        with closing(SlackApi(environment.slack_api_url, lambda _: environment.slack_bot_token or "", utc_now)) as api:
            yield from _check_workspace(config, api, "", names)
    elif database:
        tokens = StoredTokens(environment, config.workspaces, database)
        with database.transaction(write=False) as tx:
            rows = installations.every(tx)
        with closing(tokens.api):
            for row in rows:
                if tokens.admits(row.workspace) and tokens.can_read(row):
                    yield from _check_workspace(config, tokens.api, row.workspace, names)


def _check_workspace(config: Config, api: SlackApi, workspace: str, names: list[str]) -> Iterator[Finding]:
    policy = config.policy
    prefix = f"{workspace} " if workspace else ""
    try:
        me = api.call(workspace, "auth.test")
    except SlackError:
        me = None
    if me is None or is_org_wide(me):
        yield Finding("note", f"{prefix}rules", "Not checked until the bot token works.")
        return
    team, groups = me["team_id"], policy.groups
    directory = SlackDirectory(api, trust_emails=config.trust_emails)
    for name in names:
        try:
            groups = directory.roster(team, [name], groups)
        except SlackError as error:
            yield _unanswered(f"{prefix}{name}", error)
            continue
        if found := groups[name.removeprefix("@")]:
            yield Finding("ok", f"{prefix}{name}", f"{found[0]}." if len(found) == 1 else f"{len(found)} people.")
        elif directory.unconfirmed_emails(team, [name], policy.groups):
            yield Finding("FAIL", f"{prefix}{name}", f"Slack has not confirmed this member's email. {TRUST_EMAILS}")
        elif is_email(name):
            text = "No full member has this email. Correct it, or write their user id."
            yield Finding("FAIL", f"{prefix}{name}", text)
        else:
            text = "Slack has no such user group, or it is empty. Correct it, or define it under `groups`."
            yield Finding("FAIL", f"{prefix}{name}", text)
    for requirement in policy.every_rule:
        if requirement.action == "ask" and not has_enough_people(requirement, groups):
            needed = describe_approvers(requirement)
            text = f"It needs {needed}, and there are not that many people. Name more, or need fewer."
            yield Finding("FAIL", f"{prefix}rule {requirement.rule}", text)
    channels = [rule.channel for rule in policy.rules if rule.channel]
    if not workspace or workspace in config.workspaces[:1]:
        channels += [trigger.channel for trigger in config.triggers]
    for channel in dict.fromkeys(channels):
        try:
            yield _check_channel(api, workspace, channel, f"{prefix}{channel}")
        except SlackError as error:
            yield _unanswered(f"{prefix}{channel}", error)


def _check_channel(api: SlackApi, workspace: str, channel: str, subject: str) -> Finding:
    if channel.startswith("#"):
        if any(each["name"] == channel[1:] for each in _joined_channels(api, workspace)):
            return Finding("ok", subject, "Sayso is in it.")
        text = (
            "Sayso is in no channel of this name. Cards arrive only if it is public. To be sure, /invite Sayso there."
        )
        return Finding("note", subject, text)
    try:
        info = api.call(workspace, "conversations.info", channel=channel)["channel"]
    except SlackError as error:
        if error.code != "channel_not_found":
            raise
        return Finding("FAIL", subject, "No such channel, or it is private. Correct the id, or /invite Sayso there.")
    if info.get("is_archived"):
        return Finding("FAIL", subject, "It is archived. Unarchive it, or name another channel.")
    if info.get("is_private") and not info.get("is_member"):
        return Finding("FAIL", subject, "It is private. /invite Sayso there.")
    return Finding("ok", subject, f"Cards can go to #{info.get('name')}.")


def _joined_channels(api: SlackApi, workspace: str) -> Iterator[dict[str, Any]]:
    types, cursor = "public_channel,private_channel", None
    for _ in range(_MOST_PAGES):
        page = api.call(workspace, "users.conversations", types=types, exclude_archived=True, limit=200, cursor=cursor)
        yield from page["channels"]
        if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
            return


def _unanswered(subject: str, error: SlackError) -> Finding:
    fix = "Add the missing scopes." if error.code == "missing_scope" else "Try again in a minute."
    return Finding("FAIL", subject, f"Slack said {error}. {fix}")
