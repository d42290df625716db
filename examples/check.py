"""`make examples`: each example runs in its own environment, against Sayso in the sandbox and a scripted model."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.model_server import ModelServer

HERE = Path(__file__).parent
NO_TELEMETRY = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "OTEL_SDK_DISABLED": "true"}


class RefundingModel(ModelServer):
    """Asks for one refund, then repeats its result. It takes whatever fields a framework sends."""

    def _answer(self, path, headers, body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            message, finish = {"content": f"The model read: {last['content']}"}, "stop"
        else:
            function = {"name": "refund", "arguments": json.dumps({"order_id": "1042", "amount": 80})}
            message = {"content": None, "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}
            finish = "tool_calls"
        reply = {"id": f"reply_{finish}", "object": "chat.completion", "created": 1, "model": body["model"]}
        reply["choices"] = [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}]
        reply["usage"] = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return 200, {}, reply


@pytest.mark.parametrize(
    ("example", "button", "refunded", "model_reads"),
    [
        ("langgraph", "Approve", [80], "Refunded 80."),
        ("langgraph", "Edit", [30], "Refunded 30."),
        ("langgraph", "Decline", [], "Already paid back"),
        ("pydantic-ai", "Approve", [80], "Refunded 80."),
        ("pydantic-ai", "Edit", [30], "Refunded 30."),
        ("pydantic-ai", "Decline", [], "Already paid back"),
        ("toolnexus", "Approve", [80], "Refunded 80."),
        ("toolnexus", "Decline", [], "declined/expired: Refund 80 on order 1042?"),
    ],
)
def test_only_what_was_approved_is_refunded(api, tmp_path, example, button, refunded, model_reads):
    served = api(rules=[{"tool": "refund", "action": "ask", "editable": ["amount"]}])
    slack, output = served.slack, tmp_path / "output"
    with RefundingModel() as model, output.open("w") as file:
        env = {"SAYSO_URL": served.url, "SAYSO_KEY": served.key, "PYTHONPATH": str(HERE.parent), **NO_TELEMETRY}
        env |= {"OPENAI_BASE_URL": model.base_url, "OPENAI_API_KEY": "unused"}
        command = [HERE / example / ".venv/bin/python", "-u", HERE / example / "agent.py"]
        with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=file) as process:
            try:
                slack.wait_until(
                    lambda: process.poll() is not None or any(each.buttons for each in slack.messages()), timeout=90
                )
                card = slack.wait_for("1042", button=button)
                assert "Refunded" not in output.read_text()
                slack.click(card, button, user="UBEN", reply="Already paid back" if button == "Decline" else None)
                if button == "Edit":
                    slack.submit(slack.wait_until(lambda: slack.modal("UBEN")), user="UBEN", values={"amount": "30"})
                    slack.wait_until(lambda: "Approve" not in slack.latest(card).buttons)
                    slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
                assert process.wait(30) == 0
            finally:
                process.kill()
    effects, _, read = output.read_text().partition("The model read: ")
    assert effects.splitlines() == [f"Refunded {amount} on order 1042" for amount in refunded]
    assert model_reads in read
