"""The card that several calls of one turn share: each call whole under its tick box, and one row of buttons."""

from dataclasses import replace

from bot.approvals import edits
from bot.slack.blocks import text, values
from bot.slack.blocks.post import Post, actions, button, line
from bot.slack.blocks.text import Block, context, date, section
from bot.slack.views import batch_words, card_context, card_words, cards, controls, remarks
from bot.slack.views.batch_state import Batch, Covered
from bot.slack.views.card_content import REASON, as_text, draw_reason, values_of
from bot.slack.views.card_state import Card
from storage.tables.outbox_bodies import BatchNotice, Notice

APPROVE_ALL, APPROVE_TICKED, DECLINE_ALL = "approve_all", "approve_ticked", "decline_all"
BUTTONS = {APPROVE_ALL: "Approve all", APPROVE_TICKED: "Approve ticked", DECLINE_ALL: "Decline"}
"""The labels, by action id."""
TICK = "tick"
"""The action id of a call's tick box. Its block's id is the key of the call's Request."""

_MOST_CALLS = 20
_LONGEST_LABEL = 75
_MOST_CAUSES = 3
# Stands for what a card may gain later, such as a link to its thread or the warning of a freeze.
_RESERVE = [context("x" * 200)]


def draw(batch: Batch, *, destination: str, copy: bool, thread_link: str | None = None) -> list[Post]:
    """Draw the card for a channel or a person, with each call as on a card of its own.

    If that is too long, the calls are drawn tightly. If verdicts have made even that too long, closed calls lose their
    arguments.
    """
    head = _heading(batch, destination=destination, copy=copy, thread_link=thread_link)
    foot = [*_why_not_run(batch), *_open_footer(batch, copy=copy)] if batch.open else _closed_footer(batch)
    blocks = [*head, *_calls(batch, batch.cards, tightly=False), *foot]
    if not text.fits(blocks):
        blocks = [*head, *_calls(batch, batch.cards, tightly=True), *foot]
    if not text.fits(blocks):
        blocks = [*head, *_calls(batch, batch.open, tightly=True), *foot]
    return [Post(_text(batch, destination), blocks)]


def fits(batch: Batch) -> bool:
    """Whether one message holds every call whole. A call with files has uploads, and so a card, of its own."""
    if len(batch.cards) > _MOST_CALLS or any(card.files for card in batch.cards):
        return False
    head = _heading(batch, destination=batch.lead.run.channel or "", copy=True)
    return text.fits([*head, *_calls(batch, batch.cards, tightly=True), *_open_footer(batch, copy=True), *_RESERVE])


def pointer(batch: Batch, link: str | None) -> list[Post]:
    """Draw what stands in the run's thread for a card that a rule's `channel` has sent elsewhere."""
    title = batch_words.title(batch)
    head = cards.draw_heading(batch.lead, destination="", copy=False, title=title)[0]
    if not batch.open:
        return [Post(title, [head, *_closed_footer(batch)])]
    where = card_words.where_routed(batch.lead, link)
    listed = text.prose("\n".join(_label(batch, card) for card in batch.open))
    decline = actions("answer", button(BUTTONS[DECLINE_ALL], DECLINE_ALL, Covered.of(batch).value))
    box = controls.draw_reason_box(batch.cards[0])
    return [Post(f"{title} {where}", [head, listed, section(where), *box, decline])]


def notice(batch: Batch, event: Notice) -> list[Post]:
    """Draw what goes under the card: a reminder, an escalation, or what one click did with what was typed."""
    if not isinstance(event, BatchNotice):
        awaited = min(batch.open or batch.cards, key=lambda card: len(card.votes))
        said = card_words.notice(awaited, event, f"Batch {batch.mark} ({batch_words.what(batch.open)})")
        return [line(said)] if said else []
    counted = [card for card in batch.cards if card.request.key in event.keys]
    if not counted:
        return []
    said = batch_words.click(batch, counted, event)
    for typed in remarks.notes(counted[0]) if event.approved else remarks.with_answer(counted[0]):
        if typed.by == event.by:
            return remarks.as_posts(f"{said} Their {'note' if event.approved else 'reason'}:", typed)
    return [line(said)]


def _heading(batch: Batch, *, destination: str, copy: bool, thread_link: str | None = None) -> list[Block]:
    """The title, who asked, the task, and the agent's reason if it gave the same for every call."""
    lead = batch.lead
    unedited = replace(lead, call=replace(lead.call, edits=None))  # An edit is told beside its own call.
    head = cards.draw_heading(
        unedited, destination=destination, copy=copy, thread_link=thread_link, title=batch_words.title(batch)
    )
    return [*head, *(draw_reason(lead) if _has_one_reason(batch) else [])]


def _has_one_reason(batch: Batch) -> bool:
    return len({card.reason for card in batch.cards}) == 1


def _calls(batch: Batch, whole: list[Card], *, tightly: bool) -> list[Block]:
    """Draw each call's tick box or verdict, and beneath it the call, if it is one of `whole`."""
    blocks = []
    for card in batch.cards:
        blocks.append(_tick_box(batch, card) if card.is_open else _verdict(batch, card))
        if card in whole:
            blocks += _call(_without_shared_reason(batch, card), tightly=tightly)
    return blocks


def _without_shared_reason(batch: Batch, card: Card) -> Card:
    """A reason that all the calls have is told once, above them."""
    return replace(card, call=replace(card.call, reason=None)) if _has_one_reason(batch) else card


def _call(card: Card, *, tightly: bool) -> list[Block]:
    """Draw one call whole, in one block."""
    if tightly:
        drawn = [*_warnings(card), *values.draw_tightly(values_of(card)), *_reason(card)]
    else:
        drawn = [*_warnings(card), *values.draw(values_of(card)), *draw_reason(card)]
    elements = [element for block in drawn for element in block["elements"]]
    return [{"type": "rich_text", "elements": elements}] if elements else []


def _reason(card: Card) -> list[Block]:
    """Draw a call's own reason without styles, which would take the room of a call or two."""
    return [text.prose(" ".join([f"{REASON}:", *card.reason.split()]))] if card.reason else []


def _warnings(card: Card) -> list[Block]:
    """Say why people are asked about this call again."""
    if not card.is_open:
        return []
    warnings = [text.prose(card.requirement.warning)] if card.requirement.warning else []
    if card.call.edits and card.follows_edit:
        editor = {"type": "user", "user_id": card.call.edits[-1].by}
        warnings.append(text.paragraph({"type": "text", "text": "Edited by "}, editor))
    return warnings


def _label(batch: Batch, card: Card) -> str:
    return text.shorten(f"{batch.number(card)}. {card.call.tool}", _LONGEST_LABEL)


def _tick_box(batch: Batch, card: Card) -> Block:
    """A call's name with its tick box, and the buttons that concern it alone."""
    key = card.request.key
    option = {"text": {"type": "plain_text", "text": _label(batch, card)}, "value": "1"}
    own = [button("Edit", "edit", key)] if edits.fields(card.requirement, card.call) else []
    own += [each for row in controls.draw_show_masked(card) for each in row["elements"]]
    return actions(key, {"type": "checkboxes", "action_id": TICK, "options": [option]}, *own)


def _verdict(batch: Batch, card: Card) -> Block:
    """What takes the place of a tick box. Outcomes wait until all are in, since each update wipes people's ticks."""
    said = [f"{batch.number(card)}. `{card.call.tool}`"]
    if not batch_words.shared_verdict(batch):
        said.append(card_words.verdict(card))
    if card.edit_was_refused:
        said.append(cards.EDIT_DID_NOT_RUN)
    elif batch.is_at_rest and card.request.shown:
        said.append(cards.HAS_A_NEWER_CARD)
    elif batch.is_at_rest and card.call.outcome:
        said.append(cards.OUTCOMES[card.call.outcome])
    return context(" · ".join(said))


def _open_footer(batch: Batch, *, copy: bool) -> list[Block]:
    lead, value, votes = batch.lead, Covered.of(batch).value, batch_words.votes_so_far(batch)
    needs = f"{card_words.needs(lead, 'Each needs')}, until {date(lead.request.expires_at)}. Batch {batch.mark}."
    styles = {APPROVE_ALL: "primary"}
    return [
        *card_context.draw_steps(lead),
        *cards.draw_freeze_warning(lead),
        *card_context.draw_rule_messages(lead),
        section(needs),
        *([context(votes)] if copy and votes else []),
        *([context(batch_words.WHAT_DECLINE_COVERS)] if len(batch.open) > 1 else []),
        *controls.draw_reply_box(batch.cards[0]),
        actions("answer", *(button(label, action, value, styles.get(action)) for action, label in BUTTONS.items())),
    ]


def _closed_footer(batch: Batch) -> list[Block]:
    closed_at = max(card.request.decided_at or card.request.expires_at for card in batch.cards)
    problems = map(section, batch_words.problems(batch))
    return [*problems, *_why_not_run(batch), context(f"{date(closed_at)} · batch {batch.mark}")]


def _why_not_run(batch: Batch) -> list[Block]:
    """Say why calls did not run, each cause once. That waits for all outcomes, unless an editor is waiting for it."""
    causes = [cards.draw_why_not_run(card) if batch.is_at_rest or card.edit_was_refused else [] for card in batch.cards]
    distinct = [cause for place, cause in enumerate(causes) if cause and cause not in causes[:place]]
    blocks = []
    for cause in distinct[:_MOST_CAUSES]:
        stopped = [card for card, own in zip(batch.cards, causes, strict=True) if own == cause]
        blocks += [context(f"For {batch_words.numbers(batch, stopped)}:"), *cause]
    if len(distinct) > _MOST_CAUSES:
        blocks.append(context("The audit log has the other causes."))
    return blocks


def _text(batch: Batch, destination: str) -> str:
    """The top-level text: as much of the content as Slack takes, for notifications and screen readers."""
    title = batch_words.title(batch).replace("`", "").replace("*", "")
    if not batch.open:
        return "\n".join([title, *batch_words.problems(batch)])
    task = card_context.shown_task(batch.lead, destination)
    lines = [f"The task: {text.fallback(task)}"] if task else []
    if batch.lead.reason and _has_one_reason(batch):
        lines.append(text.fallback(f"{REASON}: {batch.lead.reason}"))
    lines += [text.fallback(part.message) for part in batch.lead.requirement.parts if part.message]
    for card in batch.open:
        lines.append(f"{_label(batch, card)}: {'; '.join(as_text(_without_shared_reason(batch, card)))}")
    return text.notification(title, lines, card_words.needs(batch.lead, "Each needs"))
