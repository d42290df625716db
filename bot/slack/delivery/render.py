"""Turning an outbox row into the messages that it stands for now, and the place where they go.

All that a message shows is read in one transaction. It is drawn only once that has ended, since drawing may be slow.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from bot.agent import history
from bot.rules import voting
from bot.rules.people import is_user_id
from bot.runs.status import is_held_back
from bot.slack.blocks.post import Post, line, simplify
from bot.slack.blocks.upload import outcome_of
from bot.slack.channels import is_dm
from bot.slack.connection import Slack
from bot.slack.delivery import activity
from bot.slack.delivery.causes import why_no_upload
from bot.slack.delivery.posting import Place
from bot.slack.installation import Installation
from bot.slack.views import batch as batch_view
from bot.slack.views import cards, replies, returned_file
from bot.slack.views import run as run_view
from bot.slack.views.batch_state import Batch
from bot.slack.views.card_state import Card
from bot.slack.views.grants import grant_made, grant_used
from storage import redaction
from storage.db.transaction import Tx
from storage.tables import calls, files, grants, outbox, requests, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import (
    BatchNotice,
    CardFollowUp,
    Denial,
    GrantMade,
    GrantUsed,
    InterimReply,
    LateReport,
    Notice,
    RunFailure,
    ThreadNote,
)
from storage.tables.runs import RunRow

_KINDS_ABOUT_A_CARD = ("card", "aside")
_KINDS_OF_REPLY = ("result", "said", "call", "file")
_MOST_LONG_REPLIES = 32

_Draw = Callable[[], list[Post]]
"""A drawing whose state has been read, and which needs no database."""


@dataclass(frozen=True)
class Rendered:
    row: OutboxRow
    """As it was when the posts were drawn."""
    place: Place
    posts: list[Post] = field(default_factory=list)
    """The last is the row's own message. Any others hold what is too long for it, and go ahead of it."""
    card: Card | None = None
    """What the posts were drawn from, if they are a card or a notice under one."""
    fault: Exception | None = None
    """What kept a status from being drawn, if the post only stands in for it. Its thread needs one to hang from."""


def render(slack: Slack, installation: Installation, listed: OutboxRow) -> Rendered | None:
    """Read a row afresh and draw it. None if it is no longer due here, or must wait for the message that it follows."""
    groups = slack.engine.policy.groups
    asked_in_public = listed.routed and _was_asked_in_public(slack, listed)
    with slack.engine.database.transaction(write=False) as tx:
        # The row is read before the state that it shows, so its version is never newer than the drawing.
        row = outbox.find(tx, listed.id)
        if row is None or row.due is None or row.destination != listed.destination:
            return None
        place = Place(row.destination)
        if row.run_id is None or row.held_back:
            return Rendered(row, place)
        run = runs.get(tx, row.run_id)

        if _is_reply(row):
            parent = _parent(tx, run, row)
            if parent is None:
                return Rendered(row, place)
            if parent.ts is None and not parent.held_back:
                return None  # The parent is earlier in this destination, and still due.
            place = Place(parent.channel or "", parent.ts) if row.copy else _thread_of(run)
        elif run.thread and not row.copy:
            place = _thread_of(run)

        if row.kind in _KINDS_ABOUT_A_CARD:
            batch = Batch.load(tx, run, requests.on_card(tx, requests.get(tx, row.subject)), groups, asked_in_public)
            routed = _routed_card(tx, row, batch.lead)
        else:
            card, draw = None, _read_about_run(tx, slack, installation, row, run)

    if row.kind in _KINDS_ABOUT_A_CARD:
        batch = _with_people(slack, batch)
        card, draw = batch.lead, _about_card(installation, row, batch, routed)
    try:
        posts = _draw_once(slack, row, draw)
    except Exception as fault:
        if row.kind != "status" or row.ts:
            raise
        stand_in = line(f"Run {run.id} is in this thread. A fault in Sayso keeps me from showing its status.")
        return Rendered(row, place, [stand_in], fault=fault)
    return Rendered(row, place, posts[-1:] if row.kind == "status" else posts, card)


def _draw_once(slack: Slack, row: OutboxRow, draw: _Draw) -> list[Post]:
    """Draw a row. A long reply is kept until its last part is due, or each part would cost a drawing of them all."""
    key = (row.id, row.run_id, row.version, row.refusals)
    posts = slack.long_replies.pop(key, None) or simplify(draw(), row.refusals)
    if row.kind in _KINDS_OF_REPLY and row.parts < len(posts) - 1 and not posts[row.parts].uploads:
        if len(slack.long_replies) >= _MOST_LONG_REPLIES:  # Another replica may have finished them.
            slack.long_replies.clear()
        slack.long_replies[key] = posts
    return posts


def _with_people(slack: Slack, batch: Batch) -> Batch:
    """Add to a card's groups the people behind the user groups and emails that it names. This may ask Slack.

    A card is never held up for this: if Slack cannot say, it shows a group's name instead of its people.
    """
    lead = batch.lead
    names = voting.names(lead.requirement, lead.run)
    groups = slack.directory.roster(lead.run.workspace, names, lead.groups, or_less=True)
    return Batch([replace(card, groups=groups) for card in batch.cards])


def _was_asked_in_public(slack: Slack, row: OutboxRow) -> bool:
    with slack.engine.database.transaction(write=False) as tx:
        run = runs.find(tx, row.run_id or "")
    return bool(run and run.has_model and run.asked_in and slack.directory.is_public(row.workspace, run.asked_in))


def _is_reply(row: OutboxRow) -> bool:
    """Whether the row belongs under another message: the run's status, or a card away from the run's thread."""
    if row.kind == "status":
        return False
    return not row.copy or row.kind == "copies" or _card_above(row) is not None


def _card_above(row: OutboxRow) -> str | None:
    return row.body.under if isinstance(row.body, CardFollowUp) else None


def _parent(tx: Tx, run: RunRow, row: OutboxRow) -> OutboxRow | None:
    """The message that a reply goes under. None if that was a card which could not be delivered."""
    if not row.copy:
        return outbox.status_message(tx, run.id)
    card_rows = outbox.about(tx, run.id, "card", _card_above(row) or row.subject)
    return next((card for card in card_rows if card.destination == row.destination), None)


def _thread_of(run: RunRow) -> Place:
    channel, _, ts = (run.conversation or "").partition("/")
    return Place(channel, ts)


def _is_pointer(row: OutboxRow, card: Card) -> bool:
    """Whether the row only points to a card in a rule's channel."""
    return bool(card.requirement.channel) and row.is_card_of_thread


def _routed_card(tx: Tx, row: OutboxRow, card: Card) -> OutboxRow | None:
    """The card in a rule's channel, if this row points to it from the run's thread."""
    if not _is_pointer(row, card):
        return None
    return next((other for other in outbox.about(tx, card.run.id, "card", row.subject) if other.routed), None)


def _about_card(installation: Installation, row: OutboxRow, batch: Batch, routed: OutboxRow | None) -> _Draw:
    """How to draw a notice under a card, the pointer to a routed card, or the card itself."""
    card, is_shared = batch.lead, len(batch.cards) > 1
    run = card.run
    if isinstance(row.body, Notice):
        about_several = is_shared or isinstance(row.body, BatchNotice)
        return partial(batch_view.notice, batch, row.body) if about_several else partial(cards.notice, card, row.body)
    if _is_pointer(row, card):
        link = run_view.message_link(installation, run, routed)
        return partial(batch_view.pointer, batch, link) if is_shared else partial(cards.pointer, card, link)
    here = replace(card, uploads=row.uploads or [])
    draw = partial(batch_view.draw, batch) if is_shared else partial(cards.draw, here)
    in_approvers_dm = is_user_id(row.destination) and row.destination != run.channel
    if row.routed or in_approvers_dm:
        # Only the requester can open a thread in their DM.
        can_open = row.destination == run.requester or not is_dm(_thread_of(run).channel)
        thread_link = run_view.thread_link(installation, run) if can_open else None
        return partial(draw, destination=row.destination, copy=True, thread_link=thread_link)
    return partial(draw, destination=row.destination, copy=False)


def _read_about_run(tx: Tx, slack: Slack, installation: Installation, row: OutboxRow, run: RunRow) -> _Draw:
    """Read what it takes to draw any other message of a run. A row that is no message itself gives none."""
    match row.kind, row.body:
        case "status", _:
            doing = activity.read(tx, run)
            draw = partial(run_view.status, run, installation.bot_user, destination=row.destination)
            return lambda: draw(activity=activity.with_names(slack, run.workspace, doing))
        case "result", body:
            secrets = history.secrets(tx, run)
            reply = f"{body.markdown}\n\n{run.text}" if isinstance(body, InterimReply) else run.text
            return _as_last_word(
                tx, run, lambda: replies.result(replace(run, text=_without(secrets, reply)), row.uploads)
            )
        case "said", InterimReply(markdown):
            secrets = history.secrets(tx, run)
            return lambda: replies.model_reply(_without(secrets, markdown), row.uploads)
        case "file", _:
            return _read_returned_file(tx, row, run)
        case "failure", RunFailure(error):
            draw = partial(replies.failure, run, row.subject, error)
            return _as_last_word(tx, run, draw) if row.subject == str(run.epoch) else draw
        case "call", LateReport() as report:
            return partial(replies.late_result, calls.get(tx, row.subject), report)
        case "call", None:
            return partial(replies.result_after_stop, calls.get(tx, row.subject))
        case "grant", GrantMade() as made:
            return partial(grant_made, grants.get(tx, row.subject), run, calls.get(tx, made.call), made.same, tx.now)
        case "grant", GrantUsed() as used:
            return partial(grant_used, grants.get(tx, row.subject), run, calls.get(tx, used.call), used.use, tx.now)
        case "denial", Denial() as refused:
            return partial(replies.denial, refused)
        case "note", ThreadNote(mrkdwn):
            return lambda: [line(mrkdwn)]
    return _no_posts


def _read_returned_file(tx: Tx, row: OutboxRow, run: RunRow) -> _Draw:
    """Read what it takes to upload a tool's file, or to stand in for it. Once it is uploaded, no message is needed."""
    file, secrets = files.get(tx, row.subject), history.secrets(tx, run)
    tool, outcome = calls.get(tx, file.call_id or "").tool, outcome_of(file.id, row.uploads)
    if outcome is None:
        return partial(returned_file.upload, file, tool, secrets)
    if not outcome.refused:
        return _no_posts
    data = files.read(tx, file) if file.size <= returned_file.LARGEST_IN_MESSAGES else None
    why = why_no_upload(outcome.refused)
    return lambda: returned_file.in_messages(file, tool, why, returned_file.as_text(data, secrets))


def _as_last_word(tx: Tx, run: RunRow, draw: _Draw) -> _Draw:
    """Have a run's result or failure say what did not go ahead, if the run has no status to say it."""
    return (lambda: replies.with_what_ran(draw(), run)) if is_held_back(tx, run) else draw


def _no_posts() -> list[Post]:
    return []


def _without(secrets: list[str], reply: str | None) -> str:
    return str(redaction.scrub(reply or "", secrets))
