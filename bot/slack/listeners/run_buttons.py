"""Cancel and Retry, which are for a run's requester and for admins. A service's approvers may cancel too."""

from bot.agent import ending
from bot.approvals.settle import objection
from bot.rules.people import is_service
from bot.rules.policy import Policy
from bot.slack.blocks.text import mention
from bot.slack.connection import Slack
from bot.slack.delivery import home
from bot.slack.delivery.ephemeral import TRY_AGAIN
from bot.slack.listeners.actors import Actor, identify_actor
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.listeners.tracking import track_clicked_message
from bot.slack.views.card_state import Card
from storage.db.transaction import Tx
from storage.tables import requests, runs
from storage.tables.runs import RunRow


def on_cancel(slack: Slack, click: Click) -> None:
    """Cancel a run from its status message ("cancel") or from a list of runs ("cancel_listed")."""
    actor = identify_actor(slack, click.workspace, click.user, cancels=True)
    from_list = click.action == "cancel_listed"
    with slack.engine.database.transaction() as tx:
        run = _lock_run(tx, click.workspace, click.value)
        if run is None:
            click.reply(tx, UNKNOWN)
            return
        if not from_list:
            track_clicked_message(tx, run, click, "status", "", stale=not run.live)
        if why_not := cancel_run(tx, slack.engine.policy, run, actor):
            click.reply(tx, why_not)
        elif click.in_home:
            home.acted(tx, click.workspace, click.user, run.id)
        elif from_list:
            click.reply(tx, f"Cancelled run {run.id}.")  # The list itself cannot be updated.


def on_retry(slack: Slack, click: Click) -> None:
    """Retry a failed run. The button names the attempt that failed, so it works once."""
    run_id, _, epoch = click.value.partition(":")
    actor = identify_actor(slack, click.workspace, click.user)
    with slack.engine.database.transaction() as tx:
        run = _lock_run(tx, click.workspace, run_id)
        if run is None:
            click.reply(tx, UNKNOWN)
            return
        can_retry = run.can_retry and str(run.epoch) == epoch
        track_clicked_message(tx, run, click, "failure", epoch, stale=not can_retry)
        if not can_retry:
            click.reply(tx, "This run has already been retried, or followed up on.")
        elif why_not := _refuse_others(tx, run, actor, "retry"):
            click.reply(tx, why_not)
        elif run.trigger and run.same and (live := runs.live_with_same(tx, run.workspace, run.trigger, run.same)):
            click.reply(tx, f"Its trigger has fired again since, and run {live} has not ended. Nothing was retried.")
        else:
            ending.retry(tx, run, click.user)


def cancel_run(tx: Tx, policy: Policy, run: RunRow, actor: Actor) -> str | None:
    """Cancel a run whose lock is held, or return why not, as mrkdwn."""
    if not run.live:
        return "This run has already ended."
    if not _stands_in_for_a_service(tx, policy, run, actor) and (why_not := _refuse_others(tx, run, actor, "cancel")):
        return why_not
    ending.cancel(tx, run, actor.user)
    return None


def _stands_in_for_a_service(tx: Tx, policy: Policy, run: RunRow, actor: Actor) -> bool:
    """Whether no person asked for this run, and the actor may decline one of its open cards."""
    if actor.as_approver is None or not is_service(run.requester):
        return False
    cards = (Card.load(tx, run, request, policy.groups) for request in requests.still_open(tx, run.id))
    return any(objection(policy, run, card.requirement, actor.as_approver, yes=False) is None for card in cards)


def _lock_run(tx: Tx, workspace: str, run_id: str) -> RunRow | None:
    """Lock a run that this workspace's buttons can act on."""
    run = runs.lock(tx, run_id)
    if run is None or run.removed_at or run.workspace != workspace or run.owner != "server":
        return None
    return run


def _refuse_others(tx: Tx, run: RunRow, actor: Actor, verb: str) -> str | None:
    """Audit and word a refusal, unless the actor is the run's requester or an admin."""
    if actor.admin or actor.user == run.requester:
        return None
    tx.audit(run.workspace, f"run.{verb}_refused", run=run.id, by=actor.user)
    if actor.admin is None:
        return TRY_AGAIN
    if is_service(run.requester):
        approvers = ", or somebody who may answer one of its open cards," if verb == "cancel" else ""
        return f"Only an admin of Sayso{approvers} can {verb} this run."
    return f"Only {mention(run.requester or '')} or an admin of Sayso can {verb} this run."
