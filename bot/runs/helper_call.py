"""Making a helper call. It waits for a tool, so it belongs in a job, outside any transaction."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import dataclass, replace
from typing import Any

from bot.rules.cel.conditions import ConditionError
from bot.rules.helper_call import HelperCall
from bot.runs.engine import Engine
from bot.tools import BadArguments, Context, Tool
from bot.tools.outcomes import NotCallable, Outage, Outcome, Output
from storage import redaction
from storage.redaction.secrets import secrets_behind, texts

_SECONDS = 30
"""For a tool without a timeout of its own."""


@dataclass(frozen=True)
class HelperResult:
    outcome: Outcome
    secrets: tuple[str, ...]
    """What an Output must be masked with before it is stored or shown. Any other outcome is masked already."""


def call_helper(
    engine: Engine,
    helper: HelperCall,
    variables: Mapping[str, Any],
    ctx: Context,
    offered: Mapping[str, Any] | None = None,
    *,
    may_repeat: bool = True,
) -> HelperResult:
    """Call a helper's tool, and wait no longer than its timeout for each attempt.

    The tool gets those of `offered` that it takes, overlaid by the helper's `args`. `ctx` must have an idempotency
    key that no other call uses. A passing outage gets one more attempt, if the tool is safe to repeat. A tool may
    take the process down with it, so a job must also count its own attempts.
    """
    secrets = [*redaction.current(), *engine.policy.helper_secrets]
    tool = _reach(engine, helper)
    if not isinstance(tool, Tool):
        return _result(tool, secrets)
    try:
        raw = helper.arguments_for(tool, variables, offered or {})
        secrets += texts([raw.get(name) for name in engine.policy.secret(tool.name)])
        arguments = tool.validate(raw)
    except (ConditionError, BadArguments) as error:
        return _result(NotCallable(f"{tool.name} could not be called: {error}"), secrets)
    secrets += secrets_behind(arguments.shown, arguments.values)
    with redaction.also(secrets):
        outcome = _attempt(tool, arguments.values, ctx)
        if isinstance(outcome, Outage) and outcome.try_again and may_repeat and tool.is_safe_to_repeat:
            outcome = _attempt(tool, arguments.values, ctx)
    return _result(outcome, secrets)


def _result(outcome: Outcome, secrets: list[str]) -> HelperResult:
    if not isinstance(outcome, Output):
        outcome = replace(outcome, why=redaction.conceal(outcome.why, secrets))
    return HelperResult(outcome, tuple(secrets))


def _reach(engine: Engine, helper: HelperCall) -> Tool | Outage | NotCallable:
    """Find a helper's tool, giving its server time to connect."""
    for toolset in engine.toolsets:
        if not toolset.wait_for_tool(helper.tool):
            return Outage("Sayso was stopping.")
        if tool := next((tool for tool in toolset.tools if tool.name == helper.tool), None):
            # A server's hints are not known when the config loads, and may change.
            unsafe = helper.why_unsafe(tool)
            return NotCallable(f"{unsafe}.") if unsafe else tool
        if why := toolset.why_unreachable(helper.tool):
            return Outage(f"{helper.tool} gave no answer: {why}")
    return NotCallable(f"There is no tool {helper.tool}. Check the config with `sayso check`.")


def _attempt(tool: Tool, values: dict[str, Any], ctx: Context) -> Outcome:
    """Run the tool in a thread, since nothing else can give up on a function that hangs."""
    ended: Future[Outcome] = Future()

    def work() -> None:
        try:
            ended.set_result(tool.consult(values, ctx))
        except BaseException as error:
            ended.set_result(Outage(f"{tool.name} was interrupted by {type(error).__name__}."))

    threading.Thread(target=copy_context().run, args=[work], name=f"sayso-helper-{tool.name}", daemon=True).start()
    seconds = tool.timeout or _SECONDS
    if wait([ended], seconds + tool.seconds_to_stop).done:
        return ended.result()
    return Outage(f"{tool.name} gave no answer: it had not finished after {seconds:g} s.")
