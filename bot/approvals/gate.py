"""The last look at a ready call, in the transaction that would start it."""

from enum import Enum
from typing import Any

from bot.approvals import grants as granting
from bot.approvals.open import ask_approval
from bot.rules.requirement import Requirement
from bot.runs import progress
from bot.runs.engine import Engine
from bot.tools import Tool
from storage.db.transaction import Tx
from storage.tables import calls, freezes, outbox, requests
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow

Preview = dict[str, Any] | None


class Pause(Enum):
    FOR_PREVIEW = "The preview is the user's code, so it is made outside the transaction. Then ask again."


def refusal(tx: Tx, run: RunRow, tool: Tool, requirement: Requirement) -> str | None:
    """A `deny` or a freeze beats any approval."""
    if requirement.action == "deny":
        return requirement.denial(tool.name)
    if not tool.read_only and run.owner == "server" and (by := freezes.frozen_by(tx, run.workspace)):
        return f"Not run: {by} has frozen this workspace, so no tool that changes anything may start."
    return None


def admit(
    tx: Tx, engine: Engine, run: RunRow, call: CallRow, tool: Tool, preview: Preview | Pause
) -> CallRow | Pause | None:
    """The call, if it may start now. None if it has been refused, or now waits for people."""
    today, stored = engine.requirement_for(run, call, tool, call.args or {}), Requirement.of(call)
    if why := refusal(tx, run, tool, today):
        progress.finish(tx, run, call, "refused", why)
        return None
    approved = call.approved == call.digest
    if call.preview is None if approved else "ask" not in (today.action, stored.action):
        return call
    if not approved and stored.grant and stored.fingerprint == today.fingerprint:  # noqa: SIM102
        if grant := granting.spend(tx, run, call, stored):
            return calls.update(tx, call, approved=call.digest, approvers=grant.approvers)

    if isinstance(preview, Pause):
        if tool.has_preview:
            return preview
        preview = None
    if approved:
        if preview == call.preview:
            return call
        tx.audit(run.workspace, "call.preview_changed", run=run.id, call=call.id)
        requests.keep_what_was_shown(tx, call)
        outbox.redraw_cards(tx, run, call.id)
        stored = stored.but(grant=None, warning="Its preview has changed since it was approved.")
    # If it was allowed when the model made it, the rules have tightened since.
    requirement = stored if stored.action == "ask" else today
    lapsed: dict[str, Any] = {"approved": None, "approvers": [], "remark": None}
    ask_approval(
        tx, engine.policy, run, calls.move(tx, call, "waiting", terms=requirement.stored(), preview=preview, **lapsed)
    )
    return None
