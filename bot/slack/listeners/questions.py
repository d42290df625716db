"""A message beside a card, from somebody who could approve it: a question for the agent. It is only saved here."""

import re
from collections import Counter
from dataclasses import dataclass

from bot.agent import history
from bot.approvals.settle import objection
from bot.rules import voting
from bot.rules.people import Groups, Person
from bot.runs.directory import DirectoryUnavailable
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.reading import as_typed
from bot.slack.connection import Slack
from bot.slack.delivery.ephemeral import TRY_AGAIN
from bot.slack.listeners.incoming import IncomingMessage
from bot.slack.views import answers
from bot.slack.views.card_state import Card
from storage import redaction
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.redaction.tokens import mask_tokens
from storage.tables import outbox, questions, requests, runs
from storage.tables.questions import QuestionRow
from storage.tables.runs import RunRow

MOST_PER_CARD = 10
_LONGEST = 2000
_VERDICT = re.compile(
    r"y|yes|yep|yeah|ok|okay|sure|fine|lgtm|approved?|confirm(ed)?|proceed|go|good|ship|do"
    r"|n|no|nope|don'?t|declined?|deny|denied|reject(ed)?|[+-]1|thumbs(up|down)|white_check_mark|x"
)
_AROUND_A_VERDICT = re.compile(r"i|it|this|that|all|ahead|for|looks|sounds|to|me|not|please|thanks|skin-tone-\d")


@dataclass(frozen=True)
class NearbyCards:
    """The cards that a message in a thread could be about, and its author as far as their rules need."""

    run_id: str
    keys: list[str]
    author: Person | None
    """None if Slack could not say."""


def find_cards(slack: Slack, message: IncomingMessage, by: float) -> NearbyCards | None:
    """Find the cards beside a message. None if it cannot be a question. May ask Slack, so no lock may be held."""
    if message.thread is None:
        return None
    groups = slack.engine.policy.groups
    with slack.engine.database.transaction(write=False) as tx:
        run = runs.latest(tx, message.workspace, message.conversation)
        under_copy = run is None
        if run is None:
            copies = outbox.copies_in(tx, message.workspace, message.channel, message.thread)
            if not copies:
                return None
            run = runs.get(tx, copies[0].run_id or "")
            still_open = [request.key for request in requests.still_open(tx, run.id)]
            keys = [key for key in still_open if copies[0] in outbox.about(tx, run.id, "card", key)]
        elif run.live and message.user != run.requester:
            keys = [request.key for request in requests.still_open(tx, run.id)]
        else:
            return None
        cards = _open_cards(tx, run, keys, groups)

    approver_lists = [names for card in cards for names in voting.seats(card.requirement, run).values()]
    try:
        author = slack.directory.identify(message.workspace, message.user, approver_lists, groups, by)
    except DirectoryUnavailable:
        author = None
    return NearbyCards(run.id, keys, author) if cards or under_copy else None


def take_question(tx: Tx, slack: Slack, message: IncomingMessage, nearby: NearbyCards) -> Post | None:
    """Save a question about each nearby card that its author could approve, or return why it is not asked."""
    policy, run = slack.engine.policy, runs.lock(tx, nearby.run_id)
    assert run is not None
    if not run.has_model:
        return answers.no_model(run)
    cards = _open_cards(tx, run, nearby.keys, policy.groups)
    if not cards:
        return line(answers.NO_OPEN_CARD)
    if nearby.author is None:
        return line(TRY_AGAIN)
    theirs = [card for card in cards if not objection(policy, run, card.requirement, nearby.author, yes=True)]
    if not theirs or message.from_a_program:
        _audit_refusal(tx, message, cards, "not_allowed")
        return answers.not_an_approver(run)

    typed = as_typed(message.text).strip()
    if is_verdict(typed):
        return line(answers.NOT_A_VOTE)
    if not 0 < len(typed) <= _LONGEST:
        return line(f"A question is text of up to {_LONGEST:,} characters, so that one was not asked. Send it again.")
    asked = Counter(key for question in questions.of_run(tx, run.id) for key in question.request_keys)
    with_room = [card for card in theirs if asked[card.request.key] < MOST_PER_CARD]
    if not with_room:
        _audit_refusal(tx, message, theirs, "too_many")
        return line(f"A card takes {MOST_PER_CARD} questions, and there are none left. Its buttons still work.")

    _save(tx, run, message, typed, with_room)
    return line(answers.ONLY_WORDS) if message.attachments.for_the_model else None


def is_verdict(typed: str) -> bool:
    """Whether this is only a yes or a no, whose author may believe that it answers the card."""
    words = [word for word in re.findall(r"[\w'+-]+", typed.casefold()) if not _AROUND_A_VERDICT.fullmatch(word)]
    return bool(words) and "?" not in typed and all(map(_VERDICT.fullmatch, words))


def _open_cards(tx: Tx, run: RunRow, keys: list[str], groups: Groups) -> list[Card]:
    """Those of the cards that still wait for an approver. A question or a sign-in waits for the requester."""
    cards = [Card.load(tx, run, row, groups) for row in requests.still_open(tx, run.id) if row.key in keys]
    return [card for card in cards if card.kind in ("approval", "uncertain")]


def _save(tx: Tx, run: RunRow, message: IncomingMessage, typed: str, cards: list[Card]) -> None:
    """Save the question once for each agent whose cards these are, since each answers for its own calls."""
    text = str(mask_tokens(redaction.scrub(typed, history.secrets(tx, run))))
    for agent in dict.fromkeys(map(answers.agent_of, cards)):
        question = QuestionRow(
            id=new_key(),
            workspace=run.workspace,
            run_id=run.id,
            request_keys=[card.request.key for card in cards if answers.agent_of(card) == agent],
            asker=message.user,
            text=text,
            channel=message.channel,
            thread=message.thread,
            asked_at=tx.now,
        )
        questions.add(tx, question)


def _audit_refusal(tx: Tx, message: IncomingMessage, cards: list[Card], why: str) -> None:
    keys = [card.request.key for card in cards]
    tx.audit(message.workspace, "question.refused", run=cards[0].run.id, requests=keys, by=message.user, why=why)
