"""A Pydantic AI agent whose deferred approvals are decided through Sayso. See docs/guides/outside-agents.md."""

import asyncio
import os

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, ToolApproved, ToolDenied
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.messages import ToolCallPart

from bot import Client, NotApproved

sayso = Client(os.environ["SAYSO_URL"], os.environ["SAYSO_KEY"])


async def decide(call: ToolCallPart) -> tuple[str, ToolApproved | ToolDenied]:
    try:
        args = await sayso.gate_async(call.tool_name, call.args_as_dict())
    except NotApproved as refusal:
        return call.tool_call_id, ToolDenied(str(refusal))
    return call.tool_call_id, ToolApproved(override_args=args)


async def ask_sayso(ctx: RunContext, requests: DeferredToolRequests) -> DeferredToolResults:
    return requests.build_results(approvals=dict(await asyncio.gather(*map(decide, requests.approvals))))


agent = Agent("openai-chat:gpt-4o-mini", capabilities=[HandleDeferredToolCalls(handler=ask_sayso)])


@agent.tool_plain(requires_approval=True)
def refund(order_id: str, amount: int) -> str:
    """Refund an order."""
    print(f"Refunded {amount} on order {order_id}")
    return f"Refunded {amount}."


print(agent.run_sync("Refund 80 on order 1042").output)
