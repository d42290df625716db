"""Everything that a card is drawn from, read once."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from bot.forms import Form, form_of
from bot.rules.people import Groups
from bot.rules.requirement import Requirement
from bot.slack.views.details_state import Summary
from bot.text.outline import ShownFile, with_files
from storage import redaction
from storage.db.transaction import Tx
from storage.records import UploadOutcome
from storage.redaction.tokens import mask_tokens
from storage.tables import calls, files, freezes, votes
from storage.tables.calls import CallRow
from storage.tables.files import FileRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow
from storage.tables.votes import Vote

CardKind = Literal["approval", "uncertain", "authorization", "input"]


@dataclass(frozen=True)
class Card:
    run: RunRow
    call: CallRow
    request: RequestRow
    requirement: Requirement
    votes: list[Vote]
    groups: Groups
    frozen_by: str | None = None
    """Who has frozen the workspace, while the card is open."""
    summary: Summary = field(default_factory=Summary)
    asked_in_public: bool = False
    """Whether Slack has said that the run's channel is public. It is asked only for a card in another channel."""
    given_files: list[FileRow] = field(default_factory=list)
    """Those among the arguments."""
    uploads: list[UploadOutcome] = field(default_factory=list)
    """What has come of its uploads in the place for which it is drawn."""

    @classmethod
    def load(cls, tx: Tx, run: RunRow, request: RequestRow, groups: Groups) -> Self:
        card = cls.load_for_answer(tx, run, request, groups)
        frozen_by = freezes.peek(tx, run.workspace) if request.state == "open" else None
        return replace(
            card,
            votes=votes.of(tx, request.key),
            frozen_by=frozen_by,
            summary=Summary.load(tx, run, card.call),
            given_files=files.of_call(tx, card.call),
        )

    @classmethod
    def load_for_answer(cls, tx: Tx, run: RunRow, request: RequestRow, groups: Groups) -> Self:
        """Read only what the card asks, and of whom. That is enough to read a click on it, but not to draw it."""
        return cls(run, calls.get(tx, request.call_id), request, Requirement.of(request).pinned(groups), [], groups)

    @property
    def files(self) -> list[FileRow]:
        """The files to upload with it, while they await approval. An empty one has nothing to read."""
        return [file for file in self.given_files if file.size] if self.is_open and self.kind == "approval" else []

    @property
    def args_to_draw(self) -> dict[str, Any]:
        """`args`, with each stored file as one line."""
        shown = [ShownFile(file.name, file.size, file.hash) for file in self.given_files]
        return {name: with_files(value, shown) for name, value in self.args.items()}

    @property
    def kind(self) -> CardKind:
        """What the card asks for. A tool may name any kind, but only Sayso can say that a call is uncertain."""
        if self.request.origin == "uncertain":
            return "uncertain"
        named: CardKind = self.request.body["kind"]
        return named if named in ("approval", "authorization") else "input"

    @property
    def is_open(self) -> bool:
        return self.request.state == "open"

    @property
    def args(self) -> dict[str, Any]:
        """The arguments to show. A card that a newer one has replaced keeps those that it had."""
        return self.request.shown.args if self.request.shown else self.call.shown

    @property
    def masked_by_shape(self) -> dict[str, Any]:
        """The arguments of which a part is masked only because it looks like a token, with that part shown."""
        real, masked = self.call.args or {}, self.call.masked or {}
        whole = {name: redaction.with_tokens_shown(shown, real.get(name)) for name, shown in masked.items()}
        return {name: value for name, value in whole.items() if value != masked[name]}

    @property
    def is_gate(self) -> bool:
        """Whether it asks if a call may start, as opposed to what a tool or an unknown outcome asks."""
        return self.request.origin == "gate"

    @property
    def follows_edit(self) -> bool:
        """Whether this is the current approval card of a call that somebody has edited."""
        return bool(self.call.edits) and self.request.origin == "gate" and not self.request.shown

    @property
    def edit_was_refused(self) -> bool:
        """Whether an edit closed this card, and Sayso then refused the new values, as a dry run may."""
        call = self.call
        is_last_edit = self.request.edited and bool(call.edits and call.edits[-1].digest == self.request.digest)
        return is_last_edit and call.approved != call.digest and bool(call.why_not and call.why_not.detail)

    @property
    def prompt(self) -> str:
        return str(mask_tokens(self.request.body["prompt"]))

    @property
    def reason(self) -> str | None:
        """The agent's reason, on a card that asks for approval. A bare Request's is its prompt, so it has none."""
        return self.call.reason if self.kind == "approval" and not self.run.is_bare_request else None

    @property
    def mark(self) -> str:
        """A short name for the card, by which other messages refer to it."""
        return f"`{self.call.tool}` ({self.request.key[:6]})"

    def form(self) -> Form | None:
        """The form that a question asks to have filled in, if it has one. Raises Undrawable."""
        return form_of(self.request.body.get("data")) if self.kind == "input" else None
