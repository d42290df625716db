"""Sayso's `Runtime`, with its defaults."""

from benchmarks.speed.contenders import ARGUMENTS, PROMPT, TASK, pay_back
from bot import Agent, Answer, Model, Runtime, tool
from bot.testing import Call, ScriptedModel


@tool
def refund(order_id: str, amount: int) -> str:
    """Refund an order."""
    return pay_back(order_id, amount)


def build(url, model_url=None):
    script = [Call("refund", **ARGUMENTS), "{results}"]
    model = Model(name="bench", base_url=model_url) if model_url else ScriptedModel(script)
    agent = Agent(name="support", prompt=PROMPT, model=model, tools=[refund])
    runtime = Runtime([agent], url, rules=[{"tool": "refund", "action": "ask"}])

    def park():
        run = runtime.run("support", TASK)
        return run.id, run.pending[0].id

    def approve(parked):
        run_id, request_id = parked
        return runtime.resume(run_id, Answer.output(request_id, "approved")).text

    return park, approve
