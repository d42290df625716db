"""Opening App Home, and turning its pages."""

from bot.slack.connection import Slack
from bot.slack.delivery import home
from bot.slack.listeners.payload import Click


def on_opened(slack: Slack, workspace: str, user: str) -> None:
    """Show the first page."""
    with slack.engine.database.transaction() as tx:
        home.visit(tx, workspace, user, starts=[0])


def on_page(slack: Slack, click: Click) -> None:
    """Show the page that Previous or Next leads to. The button's value lists where each page up to it begins."""
    starts = [int(start) for start in click.value.split(",")]
    with slack.engine.database.transaction() as tx:
        home.visit(tx, click.workspace, click.user, starts)
