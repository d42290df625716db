"""The Revoke button on a grant's messages."""

from bot.approvals.grants import looked_up_approvers
from bot.rules.people import includes
from bot.rules.policy import Policy
from bot.slack.blocks.text import mention
from bot.slack.connection import Slack
from bot.slack.listeners.payload import UNKNOWN, Click
from storage.tables import grants, outbox
from storage.tables.grants import Grant


def on_revoke(slack: Slack, click: Click) -> None:
    """End a grant, if this person may."""
    database, policy = slack.engine.database, slack.engine.policy
    with database.transaction(write=False) as tx:
        grant = grants.find(tx, click.value)
        looked_up = looked_up_approvers(tx, grant) if grant else []
    if grant is None or grant.workspace != click.workspace:
        click.reply_and_commit(slack, UNKNOWN)
        return
    names = [*_who_may_revoke(policy, grant), *looked_up]
    person = slack.directory.identify(click.workspace, click.user, [names], policy.groups)

    with database.transaction() as tx:
        if not includes(names, person, policy.groups):
            tx.audit(click.workspace, "grant.revoke_refused", grant=grant.id, by=click.user)
            click.reply(tx, f"Only {mention(grant.requester)}, an approver or an admin can revoke this grant.")
        elif not grants.end(tx, "revoked", click.user, **grant.scope):
            click.reply(tx, "This grant had already ended.")
            outbox.redraw_grant(tx, grant.workspace, grant.id)


def _who_may_revoke(policy: Policy, grant: Grant) -> list[str]:
    """Whoever it is for, whoever made it or could have, and the admins."""
    names = [grant.requester, *grant.approvers, *policy.admins]
    for requirement in policy.every_rule:
        if requirement.fingerprint == grant.rule:
            names += requirement.approvers
    return names
