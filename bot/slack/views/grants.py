"""A grant in Slack: a message when it is made and at each use, and the Revoke button on them."""

from datetime import datetime

from bot.rules.people import includes
from bot.slack.blocks import text
from bot.slack.blocks.post import Post, actions, button
from bot.slack.blocks.text import context, date, escape, mention, section
from bot.slack.connection import Slack
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.views import card_words
from bot.text.literal import show
from storage.tables import grants, outbox
from storage.tables.calls import CallRow
from storage.tables.grants import Grant
from storage.tables.outbox_bodies import GrantMade, GrantUsed
from storage.tables.runs import RunRow

_ENDED = {"revoked": "Revoked", "freeze": "Ended by a freeze", "rule_changed": "Ended, because its rule changed"}


def draw(grant: Grant, run: RunRow, call: CallRow, note: GrantMade | GrantUsed, now: datetime) -> list[Post]:
    """A use shows its arguments whole, since nobody saw them on a card."""
    use = note.use if isinstance(note, GrantUsed) else None
    who, limit = card_words.everyone(grant.approvers), f" of {grant.most_uses}" if grant.most_uses else ""
    if isinstance(note, GrantMade):
        calls = f"up to {grant.most_uses} more times" if grant.most_uses else "again"
        holder = mention(grant.requester) if run.has_model else f"*{escape(run.agent)}*"
        said = f"*Granted* by {who}: {holder} may run `{call.tool}` {calls} without a card"
        said += f", with the same {card_words.argument_names(note.same)}" if note.same else ""
    else:
        # Only the making of a grant notifies its approvers. Being left in peace is what they made it for.
        began = "started" if run.executes else "was allowed"
        said = f"`{call.tool}` {began} without a card, under a grant: use {use}{limit}"
    if grant.is_live(now):
        foot = [
            context(f"Until {date(grant.expires_at)}"),
            actions(grant.id, button("Revoke", "revoke", grant.id)),
        ]
    else:
        by = f" by {mention(grant.ended_by)}" if grant.ended == "revoked" and grant.ended_by else ""
        foot = [context(_ENDED.get(grant.ended or "", "The grant is over") + by)]
    parts = text.literal_parts([(name, show(value)) for name, value in call.shown.items()] if use else [])
    body = [section(f"{said}."), *(parts[0] if parts else [])]
    if len(parts) <= 1 and text.size(body) < 8000:
        return [Post(said, [*body, *foot])]
    return [
        *(Post(f"`{call.tool}`", part) for part in parts),
        Post(said, [section(f"{said}, with the arguments above."), *foot]),
    ]


def on_revoke(slack: Slack, click: Click) -> None:
    """Whoever could have made the grant, whoever it is for, and any admin may end it."""
    database, policy = slack.engine.database, slack.engine.policy
    with database.transaction(write=False) as tx:
        grant = grants.find(tx, click.value)
    if grant is None or grant.workspace != click.workspace:
        return click.tell(slack, UNKNOWN)
    rule = [
        name
        for requirement in policy.every_rule
        if requirement.fingerprint == grant.rule
        for name in requirement.approvers
    ]
    names = [grant.requester, *grant.approvers, *policy.admins, *rule]
    person = slack.directory.admitted(click.workspace, click.user, [names], policy.groups)

    with database.transaction() as tx:
        if not includes(names, person, policy.groups):
            tx.audit(click.workspace, "grant.revoke_refused", grant=grant.id, by=click.user)
            return click.whisper(tx, f"Only {mention(grant.requester)}, an approver or an admin can revoke this grant.")
        if not grants.end(tx, "revoked", click.user, id=grant.id):
            click.whisper(tx, "This grant had already ended.")
            outbox.redraw_grant(tx, grant.workspace, grant.id)
    return None
