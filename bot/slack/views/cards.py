"""The card of a Request: who asks, what will run, who may answer and until when. Then, who decided what."""

from contextlib import suppress

from bot.forms import Undrawable
from bot.rules import voting
from bot.rules.people import is_service, is_user_id
from bot.slack.blocks import text
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.text import Block, context, date, escape, mention, section
from bot.slack.channels import is_dm
from bot.slack.views import card_context, card_words, controls, remarks
from bot.slack.views.card_content import as_text, draw_body, draw_link, draw_reason, has_room_for
from bot.slack.views.card_state import Card
from bot.slack.views.run import who_asked
from bot.text.durations import spell
from storage.records import WhyNot
from storage.tables.outbox_bodies import LongAnswerNotice, Notice, VoteNotice

OUTCOMES = {
    "succeeded": "ran",
    "failed": "ran and reported an error",
    "refused": "did not run",
    "unknown": "may have run",
}
HAS_A_NEWER_CARD = "a newer card takes the place of this one"
EDIT_DID_NOT_RUN = "the edited call did not run"
# Stands for the most that a closed card has besides its heading, its body and what people typed.
_REST_OF_CLOSED_CARD = [section("x" * 1300), context("x" * 200), context("x" * 200)]


def draw(card: Card, *, destination: str, copy: bool, thread_link: str | None = None) -> list[Post]:
    """Draw a card for a channel or a person. It is the last post, after whatever is too long for it.

    A `copy` is read away from the run's thread, so it says more about the run. Raises Undrawable for an open Request
    whose form Slack cannot show.
    """
    run = card.run
    head = draw_heading(card, destination=destination, copy=copy, thread_link=thread_link)
    is_private = is_user_id(destination) if is_service(run.requester) else destination == run.requester
    if card.kind == "authorization" and not is_private:
        asker = card.call.tool if run.executes else run.agent
        where = f"The link went to {card_words.answerers(card)} in a direct message."
        return [_stand_in(card, head, f"{asker} asked for a sign-in.", where, buttons=[])]

    body = draw_body(card)
    if not card.is_open:
        return body.ending_with(Post(_closed_text(card), [*head, *body.blocks, *_closed_footer(card)], card.mark))
    needs = card_words.needs(card)
    blocks = [
        *head,
        *body.blocks,
        *controls.draw_show_masked(card),
        *draw_link(card),
        *card_context.draw_steps(card),
        *card_context.draw_runs_anyway(card),
        *draw_freeze_warning(card),
        *card_context.draw_rule_messages(card),
        section(f"{needs}, until {date(card.request.expires_at)}."),
        *([context(_votes_so_far(card))] if copy and card.votes else []),
        *_grant_terms(card),
        *controls.draw(card),
    ]
    return body.ending_with(Post(_open_text(card, destination, needs), blocks, card.mark))


def draw_heading(
    card: Card, *, destination: str, copy: bool, thread_link: str | None = None, title: str | None = None
) -> list[Block]:
    """Draw the title or the verdict, who asked, and the task. `title` is mrkdwn to take the place of the first line."""
    heading = _heading(card, copy=copy, thread_link=thread_link, title=title)
    return [heading, *card_context.draw_task(card, destination)]


def pointer(card: Card, link: str | None) -> list[Post]:
    """Draw what stands in the run's thread for a card that a rule's `channel` has sent elsewhere."""
    where = card_words.where_routed(card, link)
    what = text.shorten(card.prompt, 300)
    return [_stand_in(card, [_heading(card, copy=False)], what, where, controls.draw_decline_only(card))]


def notice(card: Card, event: Notice) -> list[Post]:
    """Draw what goes under a card. A note goes there and not into the card, where others may be typing."""
    if isinstance(event, LongAnswerNotice):
        if _has_room_for_remarks(card):
            return []
        # Where there were several votes, each one's notice has its note.
        unposted = [*(remarks.notes(card) if len(card.votes) == 1 else []), *remarks.with_answer(card)]
        return [post for remark in unposted for post in remarks.as_posts(f"On {card.mark}, {remark.label}", remark)]
    said = card_words.notice(card, event)
    if said is None:
        return []
    for note in remarks.notes(card):
        if isinstance(event, VoteNotice) and note.by == event.by:
            return remarks.as_posts(f"{said} Their note:", note)
    return [line(said)]


def in_home(card: Card, user: str, link: str | None, *, brief: bool) -> list[Block]:
    """Draw a card for Home. One that does not fit whole points to its message, and offers no way to say yes."""
    has_voted = any(vote.person == user for vote in card.votes)
    heading, footer = _heading(card, copy=True, title=_home_title(card)), _home_footer(card, link)
    with suppress(Undrawable):
        *ahead, whole = draw(card, destination=user, copy=True)
        if not ahead and not whole.uploads and not brief:
            blocks = [block for block in whole.blocks if not has_voted or block["type"] not in ("input", "actions")]
            return [heading, *blocks[1:], *footer]
    if has_voted or not card.is_open:
        votes = [context(_votes_so_far(card))] if card.is_open else []
        return [heading, *([] if brief else [*votes, *footer])]
    where = f"<{link}|its message>" if link else "its message, which is on its way"
    elsewhere = section(f"`{card.call.tool}` cannot be shown whole here. Read it and answer in {where}.")
    about = [] if brief else [*card_context.draw_task(card, user), *draw_reason(card), *card_context.draw_steps(card)]
    messages = [] if brief else card_context.draw_rule_messages(card)
    return [heading, *about, *messages, elsewhere, *controls.draw_decline_only(card)]


def _home_title(card: Card) -> str | None:
    """Home rewrites a card's first line, which must not change its height. So that line has no name that could wrap."""
    return f"*{controls.LABELS[card.kind].title}*\nRun `{card.call.tool}`?" if card.is_gate and card.is_open else None


def _home_footer(card: Card, link: str | None) -> list[Block]:
    notes = remarks.whole(remarks.notes(card)) if card.is_open else []
    return [*notes, *([context(f"<{link}|Open the message>")] if link else [])]


def _votes_so_far(card: Card) -> str:
    return f"Approved so far by {card_words.everyone(vote.person for vote in card.votes)}"


def _open_text(card: Card, destination: str, needs: str) -> str:
    """An open card's top-level text: as much of its content as Slack takes, for notifications and screen readers."""
    title, lines = _title(card).replace("`", ""), as_text(card)
    if task := card_context.shown_task(card, destination):
        lines.append(f"The task: {text.fallback(task)}")
    lines += [text.fallback(part.message) for part in card.requirement.parts if part.message]
    return text.notification(title, lines, needs)


def _stand_in(card: Card, head: list[Block], what: str, where: str, buttons: list[Block]) -> Post:
    """A short message in place of a card, which says what it is about and, while it is open, where it is."""
    if not card.is_open:
        return Post(_closed_text(card), [*head, text.prose(what), *_closed_footer(card)])
    return Post(f"{_title(card)}. {where}", [*head, text.prose(what), section(where), *buttons])


def _title(card: Card) -> str:
    return f"Approve `{card.call.tool}`?" if card.is_gate else controls.LABELS[card.kind].title


def _heading(card: Card, *, copy: bool, thread_link: str | None = None, title: str | None = None) -> Block:
    """The title or the verdict, then who asked, then who edited."""
    own_title = f"*{_title(card)}*" if card.is_open else card_words.verdict(card)
    lines = [title or own_title, _who_asked(card, copy, thread_link)]
    if card.call.edits and card.follows_edit:
        edit = card.call.edits[-1]
        edited = f"{mention(edit.by)} edited {card_words.argument_names(list(edit.changes))}."
        lines.append(f"{edited} Only approvals of this card count." if card.is_open else edited)
    if not card.is_gate and not card.run.is_bare_request and card.args:
        lines[1] += f" · `{card.call.tool}`"
    if card.is_open and card.requirement.warning and not card.is_gate:  # The gate's prompt says it.
        lines.append(card.requirement.warning)
    return section("\n".join(lines))


def _who_asked(card: Card, copy: bool, thread_link: str | None) -> str:
    run = card.run
    asked = who_asked(run, card.call.path or [run.agent])
    if copy and run.asked_in and not (is_dm(run.asked_in) or is_user_id(run.asked_in)):
        asked += f" in {text.channel(run.asked_in)}"
    if thread_link:
        asked += f" (<{thread_link}|the run's thread>)"
    if len(voting.seats(card.requirement, run)) > 1 and not card.request.shares_card:
        asked += f" · {card.mark}"  # Each vote's notice names it so.
    return asked


def draw_freeze_warning(card: Card) -> list[Block]:
    if card.frozen_by is None:
        return []
    effect = "Until that is lifted, a tool that changes anything is refused, even if it is approved"
    return [section(f":warning: *Frozen* by {mention(card.frozen_by)}. {effect}.")]


def _grant_terms(card: Card) -> list[Block]:
    """Say what the "Approve for …" button would allow, if the card has one."""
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


def _closed_text(card: Card) -> str:
    """A closed card's top-level text, which is all that is left of it if Slack refuses its blocks."""
    problem = card.request.problem
    return f"{card_words.verdict(card)}: {card.call.tool}" + (f". {escape(problem)}" if problem else "")


def _closed_footer(card: Card) -> list[Block]:
    """What takes the place of the controls: why the card closed, what people typed, and what became of the call."""
    request = card.request
    blocks = []
    if request.problem:
        blocks.append(section(escape(request.problem)))
    if typed := _all_remarks(card):
        blocks += remarks.whole(typed) if _has_room_for_remarks(card) else remarks.start_of_last(typed)
    footer = date(request.decided_at or request.expires_at)
    if card.edit_was_refused:
        footer += f" · {EDIT_DID_NOT_RUN}"
    elif request.shown:
        footer += f" · {HAS_A_NEWER_CARD}"
    elif outcome := _call_outcome(card):
        footer += f" · {outcome}"
    return [*blocks, *draw_why_not_run(card), context(footer)]


def draw_why_not_run(card: Card) -> list[Block]:
    """Say why a call did not run although it was approved or edited on this card. Nothing for any other call."""
    why_not = card.call.why_not if _call_outcome(card) else None
    was_approved = card.request.state == "answered" and not card.request.shown
    if not (was_approved or card.edit_was_refused) or not why_not or not why_not.detail:
        return []
    if card.call.outcome == "unknown":
        return [context("The first attempt may have run. Of its repeat:"), _why_not_run(why_not)]
    return [_why_not_run(why_not)]


def _why_not_run(why_not: WhyNot) -> Block:
    if why_not.cause == "frozen":  # Its detail is the model's, and names the admin by a bare id.
        return section(f"Not run: {mention(why_not.by) if why_not.by else 'an admin'} has frozen this workspace.")
    return text.prose(text.shorten(why_not.detail, 200))


def _all_remarks(card: Card) -> list[remarks.Remark]:
    return [*remarks.notes(card), *remarks.with_answer(card)]


def _has_room_for_remarks(card: Card) -> bool:
    """Whether every copy of the closed card can hold all that people typed."""
    typed = remarks.whole(_all_remarks(card))
    head = draw_heading(card, destination=card.run.channel or "", copy=True)
    return has_room_for(card, [*head, *typed, *_REST_OF_CLOSED_CARD])


def _call_outcome(card: Card) -> str | None:
    """Say what became of the call, where that is known."""
    run, call = card.run, card.call
    if not call.outcome:
        return None
    if not run.executes:  # Sayso never learns whether it ran.
        return f"*{escape(run.agent)}* {'may' if call.outcome == 'succeeded' else 'may not'} go ahead"
    if call.outcome == "refused" and not card.is_gate:
        # Only the gate knows that the tool had not started. After a tool's own Request, it may have done anything.
        return None
    return f"`{call.tool}` {OUTCOMES[call.outcome]}"
