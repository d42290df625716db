"""An outbox row as the messages that it stands for now, and where they go."""

from dataclasses import dataclass, field, replace

from bot.agent import history
from bot.rules.people import Groups, is_user_id
from bot.rules.requirement import Requirement
from bot.slack.blocks.post import Post, line, simplify
from bot.slack.connection import Installation, Slack
from bot.slack.delivery import recovery
from bot.slack.views import card_words, cards
from bot.slack.views import run as run_view
from bot.slack.views.card_content import Card
from bot.slack.views.grants import draw as draw_grant
from storage import redaction
from storage.db.transaction import Tx
from storage.tables import calls, grants, outbox, requests, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import (
    CardFollowUp,
    GrantMade,
    GrantUsed,
    InterimReply,
    LateReport,
    Notice,
    RunFailure,
    ThreadNote,
)
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class Letter:
    row: OutboxRow
    posts: list[Post]
    channel: str
    thread: str | None = None
    groups: Groups = field(default_factory=dict)


def prepare(slack: Slack, installation: Installation, listed: OutboxRow) -> Letter | None:
    """None if there is nothing to do yet."""
    groups = _roster(slack, listed)
    with slack.engine.database.transaction(write=False) as tx:
        # The row is read before the state that it shows, so its version is never newer than the drawing.
        row = outbox.find(tx, listed.id)
        if row is None or row.due is None or row.destination != listed.destination:
            return None
        if row.run_id is None:
            return Letter(row, [], row.destination)
        run = runs.get(tx, row.run_id)
        channel, in_thread = row.destination, None
        if row.kind != "status" and (not row.copy or row.kind == "copies" or _under(row)):
            parent = _parent(tx, run, row)
            if parent is None:
                return Letter(row, [], row.destination)
            if parent.ts is None:
                return None  # It follows a message that is earlier in this destination, and still due.
            channel, in_thread = (parent.channel or "", parent.ts) if row.copy else _thread_of(run)
        elif run.thread and not row.copy:
            channel, in_thread = _thread_of(run)
        posts = simplify(_draw(tx, installation, row, run, groups), row.refusals)
        return Letter(row, posts[-1:] if row.kind == "status" else posts, channel, in_thread, groups)


def _roster(slack: Slack, row: OutboxRow) -> Groups:
    """A card is never held up for this: without Slack's word, it shows a group's name instead of its people."""
    groups = slack.engine.policy.groups
    if row.kind not in ("card", "aside"):
        return groups
    with slack.engine.database.transaction(write=False) as tx:
        request = requests.find(tx, row.subject)
        names = Requirement.of(request).names(runs.get(tx, request.run_id)) if request else []
    return slack.directory.roster(row.workspace, names, groups, or_less=True)


def _thread_of(run: RunRow) -> tuple[str, str | None]:
    channel, _, ts = (run.conversation or "").partition("/")
    return channel, ts


def _under(row: OutboxRow) -> str | None:
    return row.body.under if isinstance(row.body, CardFollowUp) else None


def _parent(tx: Tx, run: RunRow, row: OutboxRow) -> OutboxRow | None:
    """The run's status message, or away from its thread, the card in the same destination."""
    if not row.copy:
        return recovery.status_row(tx, run.id)
    card = ("card", _under(row) or row.subject, row.destination)
    return next(
        (each for each in outbox.of_run(tx, run.id) if (each.kind, each.subject, each.destination) == card), None
    )


def _draw(tx: Tx, installation: Installation, row: OutboxRow, run: RunRow, groups: Groups) -> list[Post]:
    match row.kind:
        case "status":
            return run_view.status(run, installation.bot_user, reader=row.destination)
        case "card":
            return _card(tx, installation, row, Card.load(tx, run, requests.get(tx, row.subject), groups))
        case "aside" if isinstance(row.body, Notice):
            said = card_words.aside(Card.load(tx, run, requests.get(tx, row.subject), groups), row.body)
            return [line(said)] if said else []
        case "grant" if isinstance(row.body, GrantMade | GrantUsed):
            call = calls.get(tx, row.body.call)
            return draw_grant(grants.get(tx, row.subject), run, call, row.body, tx.now)
        case "result":
            return run_view.result(replace(run, text=_without_secrets(tx, run, run.text)))
        case "failure" if isinstance(row.body, RunFailure):
            return run_view.failure(run, row.subject, row.body.error)
        case "call" if isinstance(row.body, LateReport | None):
            return run_view.late_call(calls.get(tx, row.subject), row.body)
        case "said" if isinstance(row.body, InterimReply):
            return run_view.said(_without_secrets(tx, run, row.body.markdown))
        case "note" if isinstance(row.body, ThreadNote):
            return [line(row.body.mrkdwn)]
    return []


def _without_secrets(tx: Tx, run: RunRow, reply: str | None) -> str:
    return str(redaction.scrub(reply or "", history.secrets(tx, run)))


def _card(tx: Tx, installation: Installation, row: OutboxRow, card: Card) -> list[Post]:
    run = card.run
    if card.requirement.channel and not row.copy:
        return cards.pointer(
            card, run_view.link(installation, run, recovery.main_card(tx, run.id, row.subject, routed=True))
        )
    if row.routed:
        back = run_view.link(installation, run, recovery.status_row(tx, run.id)) if run.channel else None
        return cards.draw(card, reader=row.destination, copy=True, thread=back)
    return cards.draw(card, reader=row.destination, copy=is_user_id(row.destination) and row.destination != run.channel)
