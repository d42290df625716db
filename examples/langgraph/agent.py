"""A LangGraph agent whose interrupts are decided through Sayso. See docs/guides/outside-agents.md."""

import os

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from bot import Client, NotApproved

sayso = Client(os.environ["SAYSO_URL"], os.environ["SAYSO_KEY"])


def refund(order_id: str, amount: int) -> str:
    """Refund an order."""
    print(f"Refunded {amount} on order {order_id}")
    return f"Refunded {amount}."


def decide(action: dict) -> dict:
    try:
        args = sayso.gate(action["name"], action["args"])
    except NotApproved as refusal:
        return {"type": "reject", "message": str(refusal)}
    if args == action["args"]:
        return {"type": "approve"}
    return {"type": "edit", "edited_action": {"name": action["name"], "args": args}}


agent = create_agent(
    "openai:gpt-4o-mini",
    tools=[refund],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"refund": True})],
    checkpointer=InMemorySaver(),
)
config = {"configurable": {"thread_id": "order-1042"}}
result = agent.invoke({"messages": [{"role": "user", "content": "Refund 80 on order 1042"}]}, config)
while interrupts := result.get("__interrupt__"):
    resume = {each.id: {"decisions": list(map(decide, each.value["action_requests"]))} for each in interrupts}
    result = agent.invoke(Command(resume=resume), config)
print(result["messages"][-1].text)
