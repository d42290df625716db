"""The last look at a ready call, in the transaction that would start it: gather the facts, decide, and act on it."""

from dataclasses import replace

from bot.approvals import grants, review
from bot.approvals.decision import Ask, Case, Decision, Refuse, Start, decide
from bot.approvals.open import about_the_tool, ask_again, ask_approval
from bot.approvals.review import Outdated
from bot.approvals.today import preview_for, reserve, ruling
from bot.rules.requirement import Requirement
from bot.runs import progress
from bot.runs.engine import Engine
from bot.runs.reason import WHY
from bot.tools import Tool
from storage.db.transaction import Tx
from storage.records import Preview
from storage.tables import budgets, calls, freezes, outbox, requests
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import Denial
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def judge(tx: Tx, engine: Engine, run: RunRow, call: CallRow, tool: Tool, preview: Preview | None = None) -> Decision:
    """Decide a stored call under today's rules. It only takes locks, so that the answer holds until the commit."""
    stored = Requirement.of(call)
    ruled = ruling(tx, engine, run, call, tool, spent=stored.spent)
    today = ruled.requirement
    # An outside agent's Request is its own card, so an Answer to it is all the approval that there can be.
    approved = call.answer is not None if run.is_bare_request else call.approved == call.digest
    frozen = frozen_by(tx, run, tool)  # Before the grant, since a freeze takes its locks in this order.
    may_use_grant = not approved and stored.fingerprint == today.fingerprint
    case = Case(
        call=call,
        tool=tool,
        stored=stored,
        today=today,
        frozen_by=frozen,
        approved=approved,
        outdated=_outdated(engine, call, tool, stored, today),
        grant=grants.covering(tx, engine.policy.groups, run, call, tool, stored, today) if may_use_grant else None,
        preview_call=preview_for(engine, run, call, tool, today, stored),
        preview=preview,
        reason_field=WHY if run.executes else "why",
    )
    return replace(decide(case), ruled=ruled)


def _outdated(engine: Engine, call: CallRow, tool: Tool, stored: Requirement, today: Requirement) -> Outdated | None:
    """Why people's approval of a call no longer counts, if they gave one. A program's always does."""
    if not call.approvers:
        return None
    outcome = review.compare(engine, call, tool, stored, today, call.approvers, at_gate=call.approved is not None)
    return outcome if isinstance(outcome, Outdated) else None


def frozen_by(tx: Tx, run: RunRow, tool: Tool) -> str | None:
    """Who has frozen the run's workspace, where that matters to this tool. The library has no freeze."""
    return freezes.frozen_by(tx, run.workspace) if run.owner == "server" and not tool.read_only else None


def let_through(tx: Tx, run: RunRow, call: CallRow, start: Start) -> CallRow:
    """Returns the call as it may start. Its shares of budgets begin to count, and a grant that lets it is spent."""
    call = _book(tx, call, start)
    if call.has_shares:
        budgets.start(tx, call.id)
    if start.grant is None:
        return call
    grants.spend(tx, run, call, start.grant)
    return calls.update(tx, call, approved=call.digest, approvers=start.grant.approvers)


def _book(tx: Tx, call: CallRow, decision: Decision) -> CallRow:
    """Reserve the shares that a decision rests on, and note its policy on the call."""
    if decision.ruled is None:
        return call
    changes = {name: new for name, new in reserve(tx, call, decision.ruled).items() if new != getattr(call, name)}
    return calls.update(tx, call, **changes) if changes else call


def hold_back(
    tx: Tx, engine: Engine, run: RunRow, call: CallRow, decision: Ask | Refuse, preview: Preview | None = None
) -> None:
    """End a ready call, or put it before people. Any earlier approval lapses. The caller moves the run on."""
    call = _book(tx, call, decision)
    if isinstance(decision, Refuse):
        progress.refuse(tx, run, call, decision.cause, decision.why)
        announce_denial(tx, run, call.tool, decision)
        return
    if decision.preview_changed or decision.outdated:
        event = "call.preview_changed" if decision.preview_changed else "call.approval_lapsed"
        tx.audit(run.workspace, event, run=run.id, call=call.id, why=decision.outdated)
        requests.keep_what_was_shown(tx, call)
        outbox.redraw_cards(tx, run, call.id)
    tool = engine.tool(run, call)
    asked = {"terms": decision.requirement.stored(), **about_the_tool(tool, call)}
    if decision.outdated and (own := _own_approval(tx, call)):
        call = calls.move(tx, call, "waiting", **asked, answer=None, approvers=[])
        ask_again(tx, engine.policy, run, call, own, decision.outdated)
        return
    preview = _for_the_card(preview, call, decision) if preview else None
    call = calls.move(tx, call, "waiting", **asked, preview=preview, approved=None, approvers=[], remark=None)
    ask_approval(tx, engine.policy, run, call, decision.requirement.warned(decision.outdated))


def _for_the_card(preview: Preview, call: CallRow, ask: Ask) -> Preview:
    """A fresh preview as it is stored: with the one that it replaces, and its whole result only if that is needed."""
    before = call.preview.text if call.preview and ask.preview_changed else None
    has_condition = any(isinstance(part.recheck, str) for part in ask.requirement.parts)
    return replace(preview, before=before, result=preview.result if has_condition else None)


def announce_denial(tx: Tx, run: RunRow, tool: str, refusal: Refuse) -> None:
    """Post a `deny` rule's message in the run's thread, once however often the model tries."""
    if refusal.message and run.channel:
        denial = Denial(tool, refusal.message)
        if all(row.body != denial for row in outbox.about(tx, run.id, "denial", "")):
            outbox.show(tx, run, "denial", body=denial)


def _own_approval(tx: Tx, call: CallRow) -> RequestRow | None:
    """The approval that the tool itself asked for, if it is about to be resumed with the Answer."""
    asked = requests.of_run(tx, call.run_id) if call.answer else []
    return next((row for row in asked if row.call_id == call.id and row.origin == "tool" and row.is_approval), None)
