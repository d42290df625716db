"""LangGraph: a model node and a ToolNode, `interrupt` in the tool, and a checkpointer with its default durability."""

import sqlite3
from operator import attrgetter
from uuid import uuid4

import psycopg
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from psycopg.rows import dict_row

from benchmarks.speed.contenders import ARGUMENTS, TASK, pay_back


@tool
def refund(order_id: str, amount: int) -> str:
    """Refund an order."""
    approved = interrupt({"tool": "refund", "args": {"order_id": order_id, "amount": amount}})
    return pay_back(order_id, amount) if approved else "Declined."


def model(state):
    if isinstance(last := state["messages"][-1], ToolMessage):
        return {"messages": [AIMessage(last.content)]}
    return {"messages": [AIMessage("", tool_calls=[{"id": "call_1", "name": "refund", "args": ARGUMENTS}])]}


def build(url):
    builder = StateGraph(MessagesState).add_node("model", model).add_node("tools", ToolNode([refund]))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return driver(builder.compile(checkpointer=checkpointer(url)), text_of=attrgetter("content"))


def checkpointer(url):
    if url.startswith("sqlite"):
        saver = SqliteSaver(sqlite3.connect(url.removeprefix("sqlite:///"), check_same_thread=False))
    else:
        saver = PostgresSaver(psycopg.connect(url, autocommit=True, prepare_threshold=0, row_factory=dict_row))
    saver.setup()
    return saver


def driver(graph, text_of):
    """`park` and `approve` for a graph. `text_of` reads one of its messages."""

    def park():
        config = {"configurable": {"thread_id": str(uuid4())}}
        result = graph.invoke({"messages": [{"role": "user", "content": TASK}]}, config)
        assert result["__interrupt__"]
        return config

    def approve(config):
        return text_of(graph.invoke(Command(resume=True), config)["messages"][-1])

    return park, approve
