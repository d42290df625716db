"""What each way of ending a Request does to its call. Only `settle` calls these."""

import json
from functools import partial

from bot.approvals.edits import Edit
from bot.contract import Answer
from bot.runs import progress
from bot.telemetry.metrics import TIME_TO_ANSWER
from storage.db.transaction import Tx
from storage.states import RequestState
from storage.tables import inbox, outbox, requests
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

CODE = "code"
"""Stands in the audit log where a person's id would, when a program answered through the library."""


def output_of(answer: Answer) -> object:
    return (answer.data or {}).get("output") if answer.ok else None


def refuse(
    tx: Tx,
    run: RunRow,
    row: RequestRow,
    call: CallRow,
    state: RequestState,
    answer: Answer,
    by: str | None = None,
    problem: str | None = None,
) -> None:
    _close(tx, run, row, state, answer, by, problem)
    how = problem or "It was cancelled with the run."
    if state == "expired":
        how = "It expired without an answer."
    elif state == "declined":
        typed = answer.reason not in (None, "", "declined")
        how = f"Declined by {_who(by)}." + (f" Reason: {answer.reason}" if typed else "")
    output = f"declined/expired: {row.body['prompt']}\n{how}"
    progress.finish(tx, run, call, "refused", output, declined=state == "declined" and row.origin != "uncertain")


def accept(tx: Tx, run: RunRow, row: RequestRow, call: CallRow, answer: Answer, said: dict[str, str | None]) -> None:
    """`said` is everyone who said yes, in order, with what they typed."""
    *_, last = said
    _close(tx, run, row, "answered", answer, last)
    approvers = [user for user in dict.fromkeys([*call.approvers, *said]) if user != CODE]
    if row.origin == "gate":
        remark = "\n".join(f"Approved by {_who(user)}, who added: {typed}" for user, typed in said.items() if typed)
        progress.make_ready(tx, run, call, approved=row.digest, approvers=approvers, remark=remark or None)
    elif row.origin == "tool":
        # The tool gets back the id that it chose, whatever the host was shown.
        own = {**answer.model_dump(exclude_none=True), "id": row.body["id"]}
        approved = row.body["kind"] == "approval"
        progress.make_ready(tx, run, call, answer=own, approvers=approvers if approved else call.approvers)
    elif output_of(answer) == "retry":
        progress.make_ready(tx, run, call, approvers=approvers)
    elif call.late_result:
        progress.finish(
            tx, run, call, "failed" if call.late_result["is_error"] else "succeeded", call.late_result["output"]
        )
    else:
        told = f"{call.tool} ran, as confirmed by {_who(last)}. Its output is unknown."
        progress.finish(tx, run, call, "succeeded", told)


def replace(tx: Tx, run: RunRow, row: RequestRow, call: CallRow, edit: Edit) -> None:
    """The old Request ends with its votes. The call's job opens a new one, with a fresh preview."""
    by, shown = edit.person.id, edit.masked or edit.args
    changes = {
        name: {"from": call.shown.get(name), "to": shown.get(name)}
        for name in {**call.shown, **shown}
        if json.dumps((call.args or {}).get(name)) != json.dumps(edit.args.get(name))
    }
    tx.audit(run.workspace, "call.edited", run=run.id, call=call.id, tool=call.tool, by=by, changes=changes, args=shown)
    _close(tx, run, row, "cancelled", Answer.declined(row.host_id, "edited"), by)
    requests.keep_what_was_shown(tx, call)
    edits = [*(call.edits or ()), {"by": by, "changes": changes, "digest": call.digest}]
    progress.make_ready(tx, run, call, args=edit.args, masked=edit.masked, terms=edit.requirement.stored(), edits=edits)


def _close(
    tx: Tx,
    run: RunRow,
    row: RequestRow,
    state: RequestState,
    answer: Answer,
    by: str | None,
    problem: str | None = None,
) -> None:
    requests.close(tx, row, state, answer.model_dump(exclude_none=True), by, problem)
    outbox.redraw(tx, run, "card", row.key)
    if run.requester:
        inbox.clear(tx, row)
    tx.after_commit.append(partial(TIME_TO_ANSWER.labels(state).observe, (tx.now - row.created_at).total_seconds()))


def _who(by: str | None) -> str:
    return by if by and by != CODE else "a person"
