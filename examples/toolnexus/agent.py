"""A toolnexus agent whose Requests are answered through Sayso. See docs/guides/outside-agents.md."""

import asyncio
import os

from toolnexus import ToolContext, ToolResult, create_client, create_toolkit, pending, tool

from bot import Client

sayso = Client(os.environ["SAYSO_URL"], os.environ["SAYSO_KEY"])


@tool
def refund(order_id: str, amount: int, ctx: ToolContext | None = None) -> str | ToolResult:
    """Refund an order."""
    if ctx is None or ctx.answer is None:
        return pending(kind="approval", prompt=f"Refund {amount} on order {order_id}?")
    print(f"Refunded {amount} on order {order_id}")
    return f"Refunded {amount}."


async def main() -> None:
    agent = create_client(
        style="openai",
        model="gpt-4o-mini",
        base_url=os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1"),
        api_key=os.environ["OPENAI_API_KEY"],
        wait_for=sayso.wait_for_async,
    )
    async with await create_toolkit(extra_tools=[refund], builtins=False, wait_for=sayso.wait_for_async) as toolkit:
        print((await agent.run("Refund 80 on order 1042", toolkit)).text)


asyncio.run(main())
