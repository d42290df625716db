"""Opening App Home, and finding one's way in it."""

from bot.slack.connection import Slack
from bot.slack.delivery import home
from bot.slack.listeners.payload import Click
from bot.slack.views.home import OPEN_ONE, PAGER

PAGE_ACTIONS = [*PAGER, OPEN_ONE]


def on_opened(slack: Slack, workspace: str, user: str) -> None:
    """Show the first page."""
    with slack.engine.database.transaction() as tx:
        home.turn_to(tx, workspace, user)


def on_page(slack: Slack, click: Click) -> None:
    """Show the page that a button leads to.

    Its value is "key:" and the key of a Request. On a Home that release 0.1 drew, it lists where pages begin.
    """
    last = click.value.rpartition(",")[2]
    with slack.engine.database.transaction() as tx:
        if last.isdecimal():
            home.turn_to(tx, click.workspace, click.user, offset=int(last[:6]))
        else:
            home.turn_to(tx, click.workspace, click.user, click.action, at=click.value.partition(":")[2] or None)


def on_outcome(slack: Slack, click: Click) -> None:
    """Draw again, in its place, a card that has closed or a run that has ended."""
    with slack.engine.database.transaction() as tx:
        home.acted(tx, click.workspace, click.user, click.value)
