"""An outbox row as the messages that it stands for now, and where they go."""

from dataclasses import dataclass, field, replace

from bot.agent import history
from bot.approvals.people import Groups, is_user_id
from bot.approvals.terms import Terms
from bot.slack import card_words, cards, reach, thread
from bot.slack.card_content import Card
from bot.slack.connection import Installation, Slack
from bot.slack.grants import draw as draw_grant
from bot.slack.post import Post, line, simplify
from storage import calls, grants, hiding, outbox, requests, runs
from storage.outbox import OutboxRow
from storage.runs import RunRow
from storage.transaction import Tx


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
        if row is None or row.due is None or row.lane != listed.lane:
            return None
        if row.run_id is None:
            return Letter(row, [], row.lane)
        run = runs.get(tx, row.run_id)
        channel, in_thread = row.lane, None
        if row.kind != "status" and (not row.copy or row.kind == "copies" or _under(row)):
            parent = _parent(tx, run, row)
            if parent is None:
                return Letter(row, [], row.lane)
            if parent.ts is None:
                return None  # It follows a message that is earlier in this lane, and still due.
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
        names = Terms.model_validate(request.terms).names(runs.get(tx, request.run_id)) if request else []
    return slack.directory.roster(row.workspace, names, groups, or_less=True)


def _thread_of(run: RunRow) -> tuple[str, str | None]:
    channel, _, ts = (run.conversation or "").partition("/")
    return channel, ts


def _under(row: OutboxRow) -> str | None:
    return row.body.get("under") if isinstance(row.body, dict) else None


def _parent(tx: Tx, run: RunRow, row: OutboxRow) -> OutboxRow | None:
    """The run's status message, or away from its thread, the card in the same lane."""
    if not row.copy:
        return reach.status_row(tx, run.id)
    card = ("card", _under(row) or row.subject, row.lane)
    return next((each for each in outbox.of_run(tx, run.id) if (each.kind, each.subject, each.lane) == card), None)


def _draw(tx: Tx, installation: Installation, row: OutboxRow, run: RunRow, groups: Groups) -> list[Post]:
    match row.kind:
        case "status":
            return thread.status(run, installation.bot_user, reader=row.lane)
        case "card":
            return _card(tx, installation, row, Card.load(tx, run, requests.get(tx, row.subject), groups))
        case "aside":
            said = card_words.aside(Card.load(tx, run, requests.get(tx, row.subject), groups), row.body)
            return [line(said)] if said else []
        case "grant":
            call = calls.get(tx, row.body["call"])
            return draw_grant(grants.get(tx, row.subject), run, call, row.body, tx.now)
        case "result":
            return thread.result(replace(run, text=_without_secrets(tx, run, run.text)))
        case "failure":
            return thread.failure(run, row.subject, row.body)
        case "call":
            return thread.late_call(calls.get(tx, row.subject), row.body)
        case "said":
            return thread.said(_without_secrets(tx, run, row.body))
        case "note":
            return [line(row.body)]
    return []


def _without_secrets(tx: Tx, run: RunRow, reply: str | None) -> str:
    return str(hiding.scrub(reply or "", history.secrets(tx, run)))


def _card(tx: Tx, installation: Installation, row: OutboxRow, card: Card) -> list[Post]:
    run = card.run
    if card.terms.channel and not row.copy:
        return cards.pointer(
            card, thread.link(installation, run, reach.main_card(tx, run.id, row.subject, routed=True))
        )
    if row.body == outbox.ROUTED:
        back = thread.link(installation, run, reach.status_row(tx, run.id)) if run.channel else None
        return cards.draw(card, reader=row.lane, copy=True, thread=back)
    return cards.draw(card, reader=row.lane, copy=is_user_id(row.lane) and row.lane != run.channel)
