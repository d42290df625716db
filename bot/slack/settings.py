"""Whether the environment and the config are enough to serve Slack."""

from bot.config import ConfigError, Environment
from bot.config.environment import MAKE_KEY


def check_settings(workspaces: tuple[str, ...], environment: Environment) -> None:
    """Raise ConfigError, with each fix, unless the settings are enough to serve Slack."""
    problems = []
    if environment.uses_oauth:
        if environment.slack_bot_token:
            raise ConfigError(
                "SLACK_BOT_TOKEN serves one workspace, and SLACK_CLIENT_ID with SLACK_CLIENT_SECRET lets workspaces "
                "install by OAuth. Set one or the other."
            )
        if not (environment.slack_client_id and environment.slack_client_secret):
            missing = "SLACK_CLIENT_SECRET" if environment.slack_client_id else "SLACK_CLIENT_ID"
            problems.append(f"{missing} is not set. Copy it from Basic Information in your Slack app's settings.")
        if not environment.secret_keys:
            problems.append(f"SAYSO_SECRET_KEY is not set, and OAuth needs a key to encrypt tokens. {MAKE_KEY}")
        if not workspaces:
            problems.append(
                "`slack.workspaces` is not set, and a workspace that installs Sayso can use your tools. "
                "Add `slack: {workspaces: [T012AB3CD]}` with your team ids to the config, or `workspaces: any`."
            )
    elif not environment.slack_bot_token:
        raise ConfigError(
            "SLACK_BOT_TOKEN is not set. Install the Slack app and put its Bot User OAuth Token (xoxb-…) in .env, "
            "or set SLACK_CLIENT_ID for installs by OAuth. To try Sayso without Slack, run `sayso demo`."
        )
    if not (environment.slack_app_token or environment.slack_signing_secret):
        problems.append(
            "Slack has no way to reach Sayso. Set SLACK_APP_TOKEN (xapp-…) for Socket Mode, "
            "or SLACK_SIGNING_SECRET for HTTP."
        )
    if problems:
        raise ConfigError(*problems)
