"""A grant in Slack: a message when it is made and at each use, and the Revoke button on them."""

from datetime import datetime
from typing import Any

from bot.approvals.people import includes
from bot.literal import show
from bot.slack import card_words, text
from bot.slack.click import UNKNOWN, Click
from bot.slack.connection import Slack
from bot.slack.post import Post, actions, button
from bot.slack.text import context, date, escape, mention, section
from storage import grants, outbox
from storage.calls import CallRow
from storage.grants import Grant
from storage.runs import RunRow

_ENDED = {"revoked": "Revoked", "freeze": "Ended by a freeze", "rule_changed": "Ended, because its rule changed"}


def draw(grant: Grant, run: RunRow, call: CallRow, note: dict[str, Any], now: datetime) -> list[Post]:
    """A use shows its arguments whole, since nobody saw them on a card."""
    use = note.get("use")
    who, limit = card_words.everyone(grant.approvers), f" of {grant.most_uses}" if grant.most_uses else ""
    if use is None:
        calls = f"up to {grant.most_uses} more times" if grant.most_uses else "again"
        holder = f"*{escape(run.agent)}*" if run.outside else mention(grant.requester)
        said = f"*Granted* by {who}: {holder} may run `{call.tool}` {calls} without a card"
        said += f", with the same {card_words.argument_names(note['same'])}" if note["same"] else ""
    else:
        # Only the making of a grant notifies its approvers. Being left in peace is what they made it for.
        began = "was allowed" if run.outside else "started"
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
    rule = [name for terms in policy.every_rule if terms.fingerprint == grant.rule for name in terms.approvers]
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
