"""The card of a Request: who asks, what will run, who may answer and until when. Then, who decided what."""

from contextlib import suppress

from bot.forms import Undrawable
from bot.rules.people import is_user_id
from bot.slack.blocks import text
from bot.slack.blocks.post import Post
from bot.slack.blocks.text import Block, context, date, escape, mention, section
from bot.slack.views import card_words, controls
from bot.slack.views.card_content import Card, content, sign_in_link
from bot.slack.views.controls import KINDS, kind_of
from bot.slack.views.run import outsider
from bot.text.durations import spell

_OUTCOMES = {
    "succeeded": "ran",
    "failed": "ran and reported an error",
    "refused": "did not run",
    "unknown": "may have run",
}


def draw(card: Card, *, reader: str, copy: bool, thread: str | None = None) -> list[Post]:
    """The card comes last. Whatever is too long for it is in the messages before it.

    `reader` is its place. A copy is read away from the run, and links to its `thread`. Raises Undrawable for an open
    Request whose form Slack cannot show.
    """
    run, row, head = card.run, card.row, _head(card, copy, thread)
    if kind_of(row) == "authorization" and reader != run.requester:
        where = f"The link went to {mention(run.requester or '')} in a direct message."
        return [_stub(card, head, f"{card.call.tool if run.executes else run.agent} asked for a sign-in.", where, [])]

    ahead, body = content(card)
    if row.state != "open":
        return [*ahead, Post(_summary(card), [*head, *body, *_aftermath(card)], card.mark)]
    needs = card_words.needs(card)
    requirement = [section(f"{needs}, until {date(row.expires_at)}."), *_grant_terms(card)]
    blocks = [*head, *body, *sign_in_link(row), *requirement, *controls.draw(row, card.call)]
    return [*ahead, Post(f"{KINDS[kind_of(row)].title}: {text.fallback(card.prompt)} {needs}", blocks, card.mark)]


def pointer(card: Card, link: str | None) -> list[Post]:
    """In the run's thread, for a card that a rule's `channel` has sent elsewhere."""
    place = text.channel(card.requirement.channel or "")
    where = f"<{link}|The card> is in {place}." if link else f"The card goes to {place}."
    decline = controls.draw(card.row, card.call, only_decline=True)
    return [_stub(card, _head(card, False, None), text.shorten(card.prompt, 300), where, decline)]


def in_home(card: Card, user: str, link: str | None, *, brief: bool) -> list[Block]:
    """The same card, where it fits whole. Otherwise it points to the message, and offers no way to say yes."""
    notes = [f"Approved so far by {card_words.everyone(vote.person for vote in card.votes)}"] if card.votes else []
    notes += [f"<{link}|Open the message>"] if link else []
    with suppress(Undrawable):
        *ahead, whole = draw(card, reader=user, copy=True)
        if not ahead and not brief:
            return [*whole.blocks, *([context(" · ".join(notes))] if notes else [])]
    where = f"<{link}|its message>" if link else "its message, which is on its way"
    elsewhere = section(f"`{card.call.tool}` cannot be shown whole here. Read it and answer in {where}.")
    return [_head(card, True, None)[0], elsewhere, *controls.draw(card.row, card.call, only_decline=True)]


def _stub(card: Card, head: list[Block], what: str, where: str, buttons: list[Block]) -> Post:
    if card.row.state != "open":
        return Post(_summary(card), [*head, text.prose(what), *_aftermath(card)])
    return Post(f"{KINDS[kind_of(card.row)].title}. {where}", [*head, text.prose(what), section(where), *buttons])


def _head(card: Card, copy: bool, thread: str | None) -> list[Block]:
    run, row = card.run, card.row
    title = f"*{KINDS[kind_of(row)].title}*" if row.state == "open" else card_words.verdict(card)
    chain = ", which asked ".join(f"*{escape(agent)}*" for agent in card.call.path or [run.agent])
    asked = f"{mention(run.requester or '')} asked {chain}" if run.has_model else outsider(run)
    if copy and run.asked_in and not (run.asked_in.startswith("D") or is_user_id(run.asked_in)):
        asked += f" in {text.channel(run.asked_in)}"
    if thread:
        asked += f" (<{thread}|the run's thread>)"
    if len(card.requirement.seats(run)) > 1:
        asked += f" · {card.mark}"  # Each vote's note names it so.
    if card.call.edits and row.origin == "gate" and not row.shown:
        last = card.call.edits[-1]
        asked += f"\n{mention(last['by'])} edited {card_words.argument_names(list(last['changes']))}."
        asked += " Only approvals of this card count." if row.state == "open" else ""
    return [section(f"{title}\n{asked}"), *([text.quote(text.shorten(run.task, 150))] if copy else [])]


def _grant_terms(card: Card) -> list[Block]:
    grant = card.requirement.grant
    if grant is None:
        return []
    calls = f"up to {grant.uses} more calls" if grant.uses else "any number of further calls"
    same = f" with the same {card_words.argument_names(list(grant.same))}" if grant.same else ""
    free = [name for name in card.args if name not in grant.same]
    varying = f"*{card_words.argument_names(free)} may vary.*" if free else "Nothing may vary."
    label = f"Approve for {spell(grant.lasts)}"
    who = mention(card.run.requester or "") if card.run.has_model else f"*{escape(card.run.agent)}*"
    return [context(f"_{label}_ also lets {who} make {calls}{same}, unasked. {varying}")]


def _summary(card: Card) -> str:
    """A closed card's top-level text, which is all that is left of it if Slack refuses its blocks."""
    problem = card.row.problem
    return f"{card_words.verdict(card)}: {card.call.tool}" + (f". {escape(problem)}" if problem else "")


def _typed(card: Card) -> str:
    row, answer = card.row, card.row.answer or {}
    if row.state == "declined":
        return "" if answer["reason"] == "declined" else str(answer["reason"])
    if row.state != "answered":
        return ""
    if form := controls.form(row):
        return "\n".join(f"{label}: {value}" for label, value in form.describe(answer["data"]))
    remarks = "\n".join(vote.remark for vote in card.votes if vote.remark)
    return str(answer["data"]["output"]) if kind_of(row) == "input" else remarks


def _aftermath(card: Card) -> list[Block]:
    row, call = card.row, card.call
    blocks = [section(escape(row.problem))] if row.problem else []
    if typed := _typed(card):
        blocks.append(text.quote(text.shorten(typed, 200)))
    outcome = ""
    if row.shown:
        outcome = " · a newer card takes the place of this one"
    elif call.outcome and (row.origin == "gate" or not card.run.executes or call.outcome != "refused"):
        # Only the gate knows that the tool had not started. After a tool's own Request, it may have done anything.
        outcome = f" · `{call.tool}` {_OUTCOMES[call.outcome]}"
        if not card.run.executes:  # Sayso never learns whether it ran.
            outcome = f" · *{escape(card.run.agent)}* {'may' if call.outcome == 'succeeded' else 'may not'} go ahead"
        if row.state == "answered" and (call.output or "").startswith("Not run: "):
            blocks.append(text.prose(text.shorten((call.output or "").partition("\n")[0], 200)))
    return [*blocks, context(date(row.decided_at or row.expires_at) + outcome)]
