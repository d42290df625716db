"""What a trace says of a run and its steps, in OpenTelemetry's conventions for generative AI.

A span is made once its step is over, from the rows alone, and every id is derived from the run's. So any process can
add to a run's trace, and none holds anything for a parked run.

Only ids, names, counts and Sayso's own words belong here: never text from a person, a model or a tool.
"""

from urllib.parse import urlsplit

from bot.runs.timeline import ModelCall, ToolUse, Wait
from bot.telemetry.span import Attributes, Span
from storage.redaction.tokens import mask_tokens
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow

_PROVIDER_BY_STYLE = {"openai-responses": "openai"}


def span_of(finished: object) -> Span:
    """The span of one entry of `Tx.finished`."""
    match finished:
        case RunRow():
            return _run_span(finished)
        case ModelCall():
            return _model_span(finished)
        case CallRow():
            return _tool_span(ToolUse(finished, finished.attempts[-1] if finished.attempts else None))
        case Wait():
            return _wait_span(finished)
    raise TypeError(f"a {type(finished).__name__} has no span")


def _run_span(run: RunRow) -> Span:
    attributes: Attributes = {
        "sayso.run.id": run.id,
        "sayso.run.follows": run.previous,
        "sayso.workspace": run.workspace,
        "sayso.outcome": run.state,
        "sayso.limit": run.limit_reached,
        "gen_ai.agent.name": run.agent,
        "gen_ai.conversation.id": run.conversation,
        "gen_ai.operation.name": "invoke_agent" if run.has_model else None,
    }
    key, parent = run.id, _task_key(run.id) if run.top else None
    if run.retried_at:
        # The run's own span was sent when it failed, and cannot be made longer.
        key, parent = f"{run.id}/{run.retried_at.isoformat()}", run.id
    return Span(
        name=f"invoke_agent {run.agent}" if run.has_model else f"outside_{run.outside} {run.agent}",
        trace=run.top or run.id,
        key=key,
        parent=parent,
        started_at=run.retried_at or run.created_at,
        ended_at=run.ended_at,
        attributes=attributes,
        error="run_failed" if run.state == "error" else None,
    )


def _model_span(step: ModelCall) -> Span:
    run, model, usage = step.run, step.model, step.usage
    assert usage is not None
    address = urlsplit(model["base_url"])
    failed = usage.outcome == "failed"
    attributes: Attributes = {
        "sayso.run.id": run.id,
        "sayso.outcome": usage.outcome,
        "gen_ai.operation.name": "chat",
        "gen_ai.agent.name": run.agent,
        "gen_ai.conversation.id": run.conversation,
        "gen_ai.provider.name": _PROVIDER_BY_STYLE.get(model["style"], model["style"]),
        "gen_ai.request.model": model["name"],
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "server.address": address.hostname,
        "server.port": address.port or {"http": 80, "https": 443}.get(address.scheme),
    }
    return Span(
        name=f"chat {model['name']}",
        trace=run.top or run.id,
        key=f"{run.id}/turn/{run.epoch}",
        parent=run.id,
        started_at=step.started_at,
        ended_at=step.ended_at,
        attributes=attributes,
        error="model_failed" if failed else None,
        is_client=True,
    )


def _tool_span(step: ToolUse) -> Span:
    call = step.call
    was_started = bool(call.epoch or call.child)
    outcome = step.outcome or "unknown"  # Release 0.1.0 started it, and kept no attempt.
    attributes = _about_call(call) | {
        "sayso.outcome": outcome,
        "sayso.cause": call.why_not.cause if call.why_not else None,
        "sayso.attempt": call.epoch or None,
        "gen_ai.operation.name": "execute_tool" if was_started else None,
        "gen_ai.tool.type": "function" if was_started else None,
    }
    return Span(
        name=_named("execute_tool" if was_started else "decide", call),
        trace=call.run_id,
        key=_task_key(call.child) if call.child else f"{call.id}/attempt/{call.epoch}",
        parent=call.made_by,
        started_at=step.started_at,
        ended_at=step.ended_at,
        attributes=attributes,
        error={"failed": "tool_failed", "unknown": "outcome_unknown"}.get(outcome),
    )


def _wait_span(step: Wait) -> Span:
    call, request = step.call, step.request
    return Span(
        name=_named("wait_for_people", call),
        trace=call.run_id,
        key=request.key,
        parent=call.made_by,
        started_at=step.started_at,
        ended_at=step.ended_at,
        attributes=_about_call(call)
        | {"sayso.request.id": request.key, "sayso.request.origin": request.origin, "sayso.outcome": step.outcome},
    )


def _about_call(call: CallRow) -> Attributes:
    return {"sayso.run.id": call.made_by, "gen_ai.tool.name": _tool_name(call), "gen_ai.tool.call.id": call.id}


def _tool_name(call: CallRow) -> str | None:
    """None for a call that did not validate, whose name is whatever the model wrote."""
    return None if call.args is None else str(mask_tokens(call.tool))


def _named(operation: str, call: CallRow) -> str:
    return f"{operation} {_tool_name(call) or ''}".rstrip()


def _task_key(child: str) -> str:
    """The key of a `task` call's span. It is made from the sub-agent's id, since that run does not know its call."""
    return f"{child}/task"
