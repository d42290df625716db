"""`status` and `cancel`: finding the runs that a person means, and listing or cancelling them."""

import math

from bot.rules.policy import Policy
from bot.slack.blocks.post import Post, line
from bot.slack.connection import Slack
from bot.slack.delivery.ephemeral import TRY_AGAIN
from bot.slack.listeners.actors import Actor
from bot.slack.listeners.parsing import AgentTask, Subcommand
from bot.slack.listeners.run_buttons import cancel_run
from bot.slack.views import listings
from storage.db.transaction import Tx
from storage.tables import runs
from storage.tables.runs import RunRow

_PAGE_SIZE = 8
_MOST_CANCELLED = 50
"""In one command, which has three seconds."""
_UNMISTAKABLE = 8
"""An order's number of this length does not begin a run's id by chance."""


def resolve(slack: Slack, workspace: str, user: str, command: Subcommand | AgentTask) -> Subcommand | AgentTask:
    """Settle whether "cancel 10421042" is about a run or is a task, by whether there is such a run."""
    if not (isinstance(command, Subcommand) and command.run_id and command.or_task):
        return command
    with slack.engine.database.transaction(write=False) as tx:
        found = runs.beginning_with(tx, workspace, command.run_id)
    if len(command.run_id) < _UNMISTAKABLE:
        found = [run for run in found if run.requester == user and run.live]
    return command if found else command.or_task


def status(tx: Tx, actor: Actor, command: Subcommand, prefix: str) -> Post:
    """Show the run that was named, or a page of the actor's own. `prefix` is what is typed before a command."""
    if command.run_id is None:
        return _page_of_runs(tx, actor, command.page, prefix)
    run = _find(tx, actor, command.run_id, prefix)
    if isinstance(run, Post):
        return run
    if run.requester != actor.user and not actor.admin:
        # Its task may have been given in private.
        return line(TRY_AGAIN if actor.admin is None else "Only its requester or an admin of Sayso can see this run.")
    return listings.run_list(f"*Run {run.id}*", [run])


def cancel(tx: Tx, policy: Policy, actor: Actor, command: Subcommand, prefix: str) -> Post:
    """Cancel the run that was named, all of the actor's, or else their only live one."""
    if command.run_id:
        run = _find(tx, actor, command.run_id, prefix)
        return run if isinstance(run, Post) else _cancel_one(tx, policy, actor, run.id)
    most = _MOST_CANCELLED if command.every_run else _PAGE_SIZE
    live = runs.of_requester(tx, actor.workspace, actor.user, most, only_live=True)
    if not live:
        return line("You have no run to cancel.")
    if len(live) == 1:
        return _cancel_one(tx, policy, actor, live[0].id)
    if command.every_run:
        return _cancel_each(tx, policy, actor, live)
    total = runs.count_live(tx, actor.workspace, actor.user)
    heading = f"*Which run?* Nothing has been cancelled yet. `{prefix}cancel all` cancels all {total}."
    if total > len(live):
        heading += f" These are {len(live)} of {total}, and `{prefix}status page 2` shows more."
    return listings.run_list(heading, live)


def _page_of_runs(tx: Tx, actor: Actor, page: int, prefix: str) -> Post:
    """List a person's live runs by the page. If they fit on one, the latest that have ended fill it."""
    total = runs.count_live(tx, actor.workspace, actor.user)
    if total <= _PAGE_SIZE:
        own = runs.of_requester(tx, actor.workspace, actor.user, _PAGE_SIZE)
        return listings.run_list("*Your runs*", own) if own else line("You have no runs yet.")
    pages = math.ceil(total / _PAGE_SIZE)
    page = min(max(page, 1), pages)
    shown = runs.of_requester(tx, actor.workspace, actor.user, page * _PAGE_SIZE, only_live=True)
    shown = shown[(page - 1) * _PAGE_SIZE :]
    heading = f"*Your live runs*: {len(shown)} of {total}, page {page} of {pages}."
    if page < pages:
        heading += f" `{prefix}status page {page + 1}` shows more."
    return listings.run_list(heading, shown)


def _find(tx: Tx, actor: Actor, start: str, prefix: str) -> RunRow | Post:
    """The run whose id begins like this, or the reply that says why there is no single one."""
    found = runs.beginning_with(tx, actor.workspace, start)
    if len(found) > 1:
        found = [run for run in found if run.requester == actor.user] or found
    if len(found) > 1:
        return line(f"Several runs begin with {start}, so nothing has changed. Type more of the id.")
    if not found:
        return line(
            f"There is no run {start} in this workspace. `{prefix}status` lists yours. "
            "If that was a task, put the agent's name first."
        )
    return found[0]


def _cancel_one(tx: Tx, policy: Policy, actor: Actor, run_id: str) -> Post:
    run = runs.lock(tx, run_id)
    assert run is not None  # A run's row is never deleted.
    return line(cancel_run(tx, policy, run, actor) or f"Cancelled run {run.id}.")


def _cancel_each(tx: Tx, policy: Policy, actor: Actor, live: list[RunRow]) -> Post:
    cancelled = 0
    for run_id in sorted(run.id for run in live):  # In one order, or two of these could deadlock.
        if (run := runs.lock(tx, run_id)) and cancel_run(tx, policy, run, actor) is None:
            cancelled += 1
    left = runs.count_live(tx, actor.workspace, actor.user)
    return line(f"Cancelled {cancelled} runs." + (f" Send that again for the {left} still live." if left else ""))
