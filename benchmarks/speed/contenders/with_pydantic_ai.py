"""Pydantic AI: a deferred tool, with the history stored as JSON. Functions are async, which spares it a thread."""

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from benchmarks.speed.contenders import ARGUMENTS, PROMPT, TASK, Shelf, pay_back


async def model(messages, _info):
    if isinstance(last := messages[-1].parts[-1], ToolReturnPart):
        return ModelResponse([TextPart(last.content)])
    return ModelResponse([ToolCallPart("refund", ARGUMENTS)])


def build(url):
    shelf = Shelf(url)
    agent = Agent(FunctionModel(model), instructions=PROMPT, output_type=[str, DeferredToolRequests])

    @agent.tool_plain(requires_approval=True)
    async def refund(order_id: str, amount: int) -> str:
        """Refund an order."""
        return pay_back(order_id, amount)

    def park():
        result = agent.run_sync(TASK)
        return shelf.put(result.all_messages_json()), result.output.approvals[0].tool_call_id

    def approve(parked):
        id, call_id = parked
        history = ModelMessagesTypeAdapter.validate_json(shelf.get(id))
        answers = DeferredToolResults(approvals={call_id: True})
        result = agent.run_sync(message_history=history, deferred_tool_results=answers)
        shelf.put(result.all_messages_json(), id)
        return result.output

    return park, approve
