"""What people typed on a card: approvers' notes, a reason for declining, or a reply. Each is shown with its author."""

from dataclasses import dataclass

from bot.slack.blocks import text
from bot.slack.blocks.post import Post
from bot.slack.blocks.text import Block, context, mention, section
from bot.slack.views.card_state import Card
from bot.text.literal import visible_lines
from storage.redaction.tokens import mask_tokens

_PIECE = 7000
_START = 200


@dataclass(frozen=True)
class Remark:
    by: str
    verb: str
    typed: str

    @property
    def label(self) -> str:
        return f"{mention(self.by)} {self.verb}:"


def notes(card: Card) -> list[Remark]:
    """What was typed with each vote."""
    return [Remark(vote.person, "added a note", vote.remark) for vote in card.votes if vote.remark]


def with_answer(card: Card) -> list[Remark]:
    """The reason for a decline, or the reply to a question."""
    state, answer, by = card.request.state, card.request.answer or {}, card.request.decided_by or ""
    if state == "declined" and answer["reason"] != "declined":
        return [Remark(by, "gave a reason", str(answer["reason"]))]
    if state != "answered" or card.kind != "input":
        return []
    if form := card.form():
        filled_in = "\n".join(f"{label}: {value}" for label, value in form.describe(answer["data"]))
        return [Remark(by, "replied", filled_in)] if filled_in else []
    return [Remark(by, "replied", str(answer["data"]["output"]))]


def whole(remarks: list[Remark]) -> list[Block]:
    return [block for remark in remarks for block in (context(remark.label), text.quote(remark.typed))]


def start_of_last(remarks: list[Remark]) -> list[Block]:
    """Draw what stands for remarks on a card that has no room for them."""
    last = remarks[-1]
    return [context(last.label), text.quote(text.shorten(last.typed, _START)), context("All of it is in the thread.")]


def as_posts(heading: str, remark: Remark) -> list[Post]:
    """Draw a remark whole under a line of mrkdwn, in as many messages as it takes."""
    shown = visible_lines(mask_tokens(remark.typed))
    return [
        Post(f"{heading} {text.fallback(piece)}", [section(heading), text.quote(piece)])
        for piece in text.cut(shown, _PIECE, first=_PIECE)
    ]
