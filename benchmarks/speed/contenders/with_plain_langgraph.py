"""LangGraph at its leanest: two plain functions as nodes, dicts as messages, and one kept-open HTTP client."""

import json
import operator
from typing import Annotated, TypedDict

import httpx
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from benchmarks.speed.contenders import PROMPT, pay_back
from benchmarks.speed.contenders.with_langgraph import checkpointer, driver

_PARAMETERS = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}, "amount": {"type": "integer"}},
    "required": ["order_id", "amount"],
}
_REFUND = {"name": "refund", "description": "Refund an order.", "parameters": _PARAMETERS}


class State(TypedDict):
    messages: Annotated[list[dict], operator.add]


def tools(state):
    [call] = state["messages"][-1]["tool_calls"]
    arguments = json.loads(call["function"]["arguments"])
    result = pay_back(**arguments) if interrupt({"tool": "refund", "args": arguments}) else "Declined."
    return {"messages": [{"role": "tool", "tool_call_id": call["id"], "content": result}]}


def after_model(state):
    return "tools" if state["messages"][-1].get("tool_calls") else END


def build(url, model_url):
    client = httpx.Client(base_url=model_url)

    def model(state):
        messages = [{"role": "system", "content": PROMPT}, *state["messages"]]
        body = {"model": "bench", "messages": messages, "tools": [{"type": "function", "function": _REFUND}]}
        reply = client.post("/chat/completions", json=body).raise_for_status().json()
        return {"messages": [reply["choices"][0]["message"]]}

    builder = StateGraph(State).add_node("model", model).add_node("tools", tools)
    builder.add_edge(START, "model").add_conditional_edges("model", after_model).add_edge("tools", "model")
    return driver(builder.compile(checkpointer=checkpointer(url)), text_of=operator.itemgetter("content"))
