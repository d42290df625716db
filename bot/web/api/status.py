"""What the API tells a key of one of its runs, calls or Requests."""

from dataclasses import dataclass
from typing import Any

from bot.agent import external, history
from bot.runs.tally import tally
from bot.web.api.schemas import Refused
from storage import redaction
from storage.db.transaction import Tx
from storage.tables import calls
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class Status:
    body: dict[str, Any]
    final: bool
    """Whether it has ended, so that there is nothing to wait for."""


def status_of(tx: Tx, run: RunRow) -> Status:
    """How a run, a call or a Request stands. Raises Refused once `retention` has removed it."""
    body = _run_body(tx, run) if run.has_model else _verdict_body(tx, run)
    if run.removed_at or body is None:
        raise Refused(404, "That ended long ago, and `retention` has removed it. Ask again, as something new.")
    return Status({"id": run.id, **body}, final=not run.live)


def _run_body(tx: Tx, run: RunRow) -> dict[str, Any]:
    text, error = redaction.conceal([run.text, run.error], [] if run.live else history.secrets(tx, run))
    made = calls.of_run(tx, run.id)
    return {
        "status": run.state,
        "text": text,
        "limit": run.limit_reached,
        "error": error,
        "calls": [vars(each) for each in tally(made)],
        "approved_by": list(dict.fromkeys(user for call in made for user in call.approvers)),
    }


def _verdict_body(tx: Tx, run: RunRow) -> dict[str, Any] | None:
    verdict = external.verdict(tx, run)
    if verdict is None:
        return None
    answer = verdict.answer and verdict.answer.model_dump(exclude_none=True)
    body = {"state": verdict.state, "answer": answer, "approved_by": verdict.approved_by}
    return body if run.is_bare_request else {**body, "args": verdict.args}
