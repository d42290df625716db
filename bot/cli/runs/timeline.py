"""The timeline of `sayso runs show`: one entry for each step of a run."""

from typing import Any

from bot.agent import history
from bot.cli.table import cell, table
from bot.runs.timeline import ModelCall, Step, ToolUse, Wait, steps_of
from storage.db.transaction import Tx
from storage.redaction.secrets import conceal
from storage.tables import votes
from storage.tables.runs import RunRow

Entry = dict[str, Any]

_WAITS_FOR = {"gate": "approval", "tool": "answer", "uncertain": "outcome"}


def entries(tx: Tx, run: RunRow) -> list[Entry]:
    """The timeline as `--json` gives it. A figure that is not known is None."""
    secrets = history.secrets(tx, run)
    return [_entry(tx, run, step, secrets) for step in steps_of(tx, run)]


def _entry(tx: Tx, top: RunRow, step: Step, secrets: list[str]) -> Entry:
    start, end = step.started_at, step.ended_at
    times = {"started_at": start, "ended_at": end, "seconds": (end - start).total_seconds() if start and end else None}
    if isinstance(step, ModelCall):
        return {"step": "model", "agent": step.run.agent, **_about_model(step), **times}
    call = step.call
    about = {"agent": call.agent(top), "name": conceal(call.tool, secrets), "call": call.id}
    if isinstance(step, Wait):
        return {"step": "wait", **about, **_about_wait(tx, step), **times}
    return {"step": "tool", **about, **_about_tool(top, step), **times}


def _about_model(step: ModelCall) -> Entry:
    usage = step.usage
    without_usage = "running" if step.is_under_way else None
    return {
        "name": step.model["name"],
        "outcome": usage.outcome if usage else without_usage,
        "input_tokens": usage.input_tokens if usage else None,
        "output_tokens": usage.output_tokens if usage else None,
    }


def _about_tool(top: RunRow, step: ToolUse) -> Entry:
    call, outcome = step.call, step.outcome
    if outcome is None:
        outcome = "queued" if call.state == "ready" else "running"
    elif outcome == "succeeded" and not top.executes:
        outcome = "allowed"  # The outside agent runs it, and Sayso does not learn how that went.
    return {"outcome": outcome, "cause": call.why_not.cause if outcome == "refused" and call.why_not else None}


def _about_wait(tx: Tx, step: Wait) -> Entry:
    request = step.request
    voters = [vote.person for vote in votes.of(tx, request.key)] if request.state == "answered" else []
    return {
        "request": request.key,
        "waits_for": _WAITS_FOR[request.origin],
        "outcome": step.outcome,
        "by": voters or ([request.decided_by] if request.decided_by else []),
    }


def as_text(timeline: list[Entry]) -> str:
    columns = ("started", "took", "agent", "step", "name", "result")
    return table(columns, [[cell(value) for value in _row(entry)] for entry in timeline])


def _row(entry: Entry) -> list[object]:
    return [entry["started_at"], _took(entry["seconds"]), entry["agent"], entry["step"], entry["name"], _result(entry)]


def _result(entry: Entry) -> str:
    outcome: str = entry["outcome"] or ""
    if entry["step"] == "wait":
        by = f" by {', '.join(entry['by'])}" if entry["by"] else ""
        return f"for an {entry['waits_for']}: {outcome}{by}"
    if entry["step"] == "tool":
        return f"{outcome}: {entry['cause']}" if entry["cause"] else outcome
    if entry["input_tokens"] is None:
        return outcome
    tokens = f"{entry['input_tokens']:,} tokens in, {entry['output_tokens']:,} out"
    return tokens if outcome == "complete" else f"{tokens}, {outcome}"


def _took(seconds: float | None) -> str:
    if seconds is None:
        return ""
    seconds = max(seconds, 0)  # Its start and its end may be from the clocks of two replicas.
    if seconds < 60:
        return f"{seconds:.2f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02}m"
