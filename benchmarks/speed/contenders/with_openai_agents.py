"""The OpenAI Agents SDK: `needs_approval`, with the RunState stored as text. The tool is async, sparing it a thread."""

import asyncio
import json

from agents import Agent, Model, ModelResponse, Runner, RunState, Usage, function_tool, set_tracing_disabled
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from benchmarks.speed.contenders import ARGUMENTS, PROMPT, TASK, Shelf, pay_back


@function_tool(needs_approval=True)
async def refund(order_id: str, amount: int) -> str:
    """Refund an order."""
    return pay_back(order_id, amount)


class Scripted(Model):
    async def get_response(self, system_instructions, input, *_, **__):
        if input[-1].get("type") == "function_call_output":
            text = ResponseOutputText(type="output_text", text=input[-1]["output"], annotations=[])
            item = ResponseOutputMessage(id="m1", type="message", role="assistant", status="completed", content=[text])
        else:
            arguments = json.dumps(ARGUMENTS)
            item = ResponseFunctionToolCall(type="function_call", call_id="call_1", name="refund", arguments=arguments)
        return ModelResponse(output=[item], usage=Usage(), response_id=None)

    def stream_response(self, *_, **__):
        raise NotImplementedError("The cycle does not stream.")


def build(url):
    set_tracing_disabled(True)
    shelf, loop = Shelf(url), asyncio.new_event_loop()
    agent = Agent(name="support", instructions=PROMPT, model=Scripted(), tools=[refund])

    async def park():
        result = await Runner.run(agent, TASK)
        assert result.interruptions
        return shelf.put(result.to_state().to_string())

    async def approve(id):
        state = await RunState.from_string(agent, shelf.get(id))
        state.approve(state.get_interruptions()[0])
        result = await Runner.run(agent, state)
        shelf.put(json.dumps(result.to_input_list()), id)
        return result.final_output

    return lambda: loop.run_until_complete(park()), lambda id: loop.run_until_complete(approve(id))
