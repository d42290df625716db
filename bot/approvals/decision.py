"""What happens to a call next. `decide` is pure, and every call of every kind of run goes through it."""

from dataclasses import dataclass, field

from bot.approvals.review import Outdated
from bot.approvals.today import Ruling
from bot.rules.preview import PreviewCall, why_ask_again
from bot.rules.requirement import Requirement
from bot.runs.reason import WHY
from bot.tools import Tool
from storage.records import Cause, Preview
from storage.tables.calls import CallRow
from storage.tables.grants import Grant


@dataclass(frozen=True, kw_only=True)
class Case:
    """All that the decision on one call rests on."""

    call: CallRow
    tool: Tool
    stored: Requirement
    """What the rules said when the call was made, or last edited."""
    today: Requirement
    """What they say now."""
    frozen_by: str | None = None
    approved: bool = False
    """Whether people have approved these very arguments."""
    outdated: Outdated | None = None
    """Set if people have approved, but the policy or the tool has changed since."""
    grant: Grant | None = None
    """A live grant that covers the call."""
    preview_call: PreviewCall | None = None
    """Its rule's `preview`, which takes the place of the tool's own."""
    preview: Preview | None = None
    """One that was made just now."""
    reason_field: str = WHY
    """Where its caller gives a reason."""
    declined_twin: CallRow | None = None
    """The same call, which a person has declined earlier in the run."""


@dataclass(frozen=True)
class _Decided:
    ruled: Ruling | None = field(default=None, compare=False, kw_only=True)
    """Today's ruling, for whoever acts on the decision to reserve its shares and record its policy."""


@dataclass(frozen=True)
class Start(_Decided):
    """The tool may run now."""

    grant: Grant | None = None
    """One use of it must be spent."""


@dataclass(frozen=True)
class Ask(_Decided):
    """People must approve it first."""

    requirement: Requirement
    preview_changed: bool = False
    """They had approved it, but with another preview."""
    outdated: str | None = None
    """They had approved it, and this is why that no longer counts."""


@dataclass(frozen=True)
class Refuse(_Decided):
    """The tool must not run, and nobody is asked."""

    cause: Cause
    why: str
    """The model gets this in place of a result."""
    message: str | None = None
    """What the rule that denies it has to say to people."""


@dataclass(frozen=True)
class NeedsPreview(_Decided):
    """The call must be decided again with a fresh preview. That is the user's code, so use no transaction for it."""

    helper: PreviewCall | None = None
    """What makes it. Without one, the tool does."""


Decision = Start | Ask | Refuse | NeedsPreview


def decide(case: Case) -> Decision:
    """Say whether a call starts, goes before people, is refused, or needs a preview first. The order matters."""
    call, tool = case.call, case.tool
    if case.declined_twin:
        return Refuse("declined", f"{case.declined_twin.output}\nThat was this same call, so nobody was asked again.")
    # A `deny` or a freeze beats any approval.
    if case.today.action == "deny":
        return Refuse("denied", case.today.denial(tool.name), case.today.message)
    if case.frozen_by and not tool.read_only:
        return Refuse(
            "frozen",
            f"Not run: {case.frozen_by} has frozen this workspace, so no tool that changes anything may start.",
        )
    if case.preview and case.preview.refusal:
        return Refuse("invalid", f"Not run: a dry run refused this call. {case.preview.refusal}")
    if case.outdated:
        asked_anew = Ask(case.outdated.requirement, outdated=case.outdated.why)
        return NeedsPreview(case.preview_call) if _lacks_preview(case) else asked_anew
    if case.approved:
        return _decide_approved(case, call.preview) if call.preview else Start()

    is_new = call.epoch == 0 and not call.edits
    if is_new and case.today.requires("reason") and not call.reason:
        asked = f"{case.today.rule_name} requires a reason"
        return Refuse("invalid", f"Not run: {asked}. Send the call again, with one in `{case.reason_field}`.")
    needs_approval = "ask" in (case.stored.action, case.today.action)
    if not needs_approval:
        return Start()
    if case.grant:
        return Start(case.grant)
    if _lacks_preview(case):
        return NeedsPreview(case.preview_call)
    return Ask(_to_ask_under(case.stored, case.today))


def _decide_approved(case: Case, before: Preview) -> Decision:
    """People approved the call with a preview, so it may start only while that holds, by every rule's `recheck`."""
    stored, today = case.stored, case.today
    rechecks = [rule.recheck for rule in (*stored.parts, *today.parts) if rule.action == "ask"] or [True]
    if any(rechecks) and _lacks_preview(case):
        return NeedsPreview(case.preview_call)
    objections = [why for recheck in rechecks if (why := why_ask_again(recheck, before, case.preview))]
    if not objections:
        return Start()
    again = stored.but(grant=None, warning=objections[0])
    if today.action == "ask" and not case.call.edits:
        again = again.but(recheck=today.recheck)  # So that a `recheck` that is mended ends the asking.
    return Ask(_to_ask_under(again, today), preview_changed=True)


def _lacks_preview(case: Case) -> bool:
    return (case.tool.has_preview or case.preview_call is not None) and case.preview is None


def _to_ask_under(stored: Requirement, today: Requirement) -> Requirement:
    """The requirement for a card: the stored one, unless that allowed the call and the rules have tightened since."""
    return stored if stored.action == "ask" else today
