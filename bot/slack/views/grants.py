"""A grant's messages: one when it is made and one at each use, each with a Revoke button."""

from collections.abc import Sequence
from datetime import datetime

from bot.slack.blocks import text, values
from bot.slack.blocks.post import Post, actions, button
from bot.slack.blocks.text import Block, context, date, escape, mention, section
from bot.slack.views import card_words
from storage.tables.calls import CallRow
from storage.tables.grants import Grant
from storage.tables.runs import RunRow

_ENDED = {
    "revoked": "Revoked",
    "freeze": "Ended by a freeze",
    "rule_changed": "Ended, because its rule changed",
    "approver_left": "Ended, because whoever granted it is no longer known to be an approver",
}
_ROOM = 8000


def grant_made(grant: Grant, run: RunRow, call: CallRow, same: Sequence[str], now: datetime) -> list[Post]:
    """Say who granted what to whom. `same` names the arguments that may not vary."""
    approvers = card_words.everyone(grant.approvers)
    holder = mention(grant.requester) if run.has_model else f"*{escape(run.agent)}*"
    how_often = f"up to {grant.most_uses} more times" if grant.most_uses else "again"
    sentence = f"*Granted* by {approvers}: {holder} may run `{call.tool}` {how_often} without a card"
    if same:
        sentence += f", with the same {card_words.argument_names(same)}"
    return _posts(sentence, call, [], _footer(grant, now))


def grant_used(grant: Grant, run: RunRow, call: CallRow, use: int, now: datetime) -> list[Post]:
    """Report one use, with its arguments whole, since nobody saw them on a card.

    It mentions no approver: being left in peace is what they made the grant for.
    """
    began = "started" if run.executes else "was allowed"
    limit = f" of {grant.most_uses}" if grant.most_uses else ""
    sentence = f"`{call.tool}` {began} without a card, under a grant: use {use}{limit}"
    arguments = values.of_arguments(call.shown)
    whole = values.draw(arguments)
    parts = [whole] if text.size(whole) < _ROOM else values.in_parts(arguments)
    return _posts(sentence, call, parts, _footer(grant, now))


def _posts(sentence: str, call: CallRow, argument_parts: list[list[Block]], footer: list[Block]) -> list[Post]:
    """One message if the arguments fit in it. Otherwise they go ahead, in messages of their own."""
    body = [section(f"{sentence}."), *(argument_parts[0] if argument_parts else [])]
    if len(argument_parts) <= 1 and text.size(body) < _ROOM:
        return [Post(sentence, [*body, *footer])]
    ahead = [Post(f"`{call.tool}`", part) for part in argument_parts]
    return [*ahead, Post(sentence, [section(f"{sentence}, with the arguments above."), *footer])]


def _footer(grant: Grant, now: datetime) -> list[Block]:
    if grant.is_live(now):
        return [context(f"Until {date(grant.expires_at)}"), actions(grant.id, button("Revoke", "revoke", grant.id))]
    if grant.ended:
        by = f" by {mention(grant.ended_by)}" if grant.ended in ("revoked", "freeze") and grant.ended_by else ""
        return [context(_ENDED.get(grant.ended, "The grant is over") + by)]
    if grant.uses == grant.most_uses:
        return [context("The grant is over: it is used up")]
    return [context(f"The grant is over: it expired {date(grant.expires_at)}")]
