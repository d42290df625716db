"""Traces, as an OTLP receiver on loopback gets them."""

import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from bot import Agent, Runtime, tool
from bot.telemetry import otlp
from bot.testing import Call, ScriptedModel
from tests.support.model_server import ModelServer
from tests.support.processes import Deployment, ForkedServer

PRIVATE = "confidential"


@pytest.fixture
def collector():
    got = SimpleNamespace(spans=[], raw=b"", services=set())

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            assert (self.path, self.headers["Content-Type"]) == ("/v1/traces", "application/x-protobuf")
            got.raw += body
            for group in ExportTraceServiceRequest.FromString(body).resource_spans:
                got.services.add(attributes(group.resource)["service.name"])
                got.spans += [span for scope in group.scope_spans for span in scope.spans]
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        got.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        yield got
        server.shutdown()


@pytest.fixture
def runtime(tmp_path, monkeypatch):
    def start(env, *agents):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        return Runtime(agents or [Agent(name="desk", model=ScriptedModel(["Done."]))], f"sqlite:///{tmp_path}/sayso.db")

    return start


def attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


def outline(spans, parent=b"", indent=""):
    """One trace as indented lines. A span whose parent was never sent is missing from them."""
    assert len({span.trace_id for span in spans}) == 1 and len({span.span_id for span in spans}) == len(spans)
    lines = []
    for span in sorted(spans, key=lambda span: span.start_time_unix_nano):
        if span.parent_span_id == parent:
            lines.append(f"{indent}{span.name}: {attributes(span)['sayso.outcome']}")
            lines += outline(spans, span.span_id, indent + "  ")
    return lines


def test_a_run_is_one_trace_across_a_restart_and_the_command_line_ends_one(collector, tmp_path, database_url):
    with Deployment(tmp_path, database_url, [Call("create", name=PRIVATE), "Finished: {results}"]) as sayso:
        first = sayso.start(**collector.env)
        sayso.slack.command(f"/agent {PRIVATE}")
        card = sayso.slack.wait_for(button="Approve")
        sayso.wait_until_idle()
        assert first.terminate() == 0
        assert [span.name for span in collector.spans] == ["chat test-model"]

        second = sayso.start(**collector.env)
        sayso.slack.click(card, "Approve", user="UBEN")
        sayso.slack.wait_for("Finished: ")
        sayso.slack.command("/agent another")
        sayso.slack.wait_for(button="Approve")
        assert second.terminate() == 0

        chat, *_, other = collector.spans
        (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in collector.env.items()))
        with ForkedServer(
            "runs", "cancel", attributes(other)["sayso.run.id"], cwd=tmp_path, env=sayso.environment
        ) as cancel:
            assert cancel.wait() == 0

    assert outline([span for span in collector.spans if span.trace_id == chat.trace_id]) == [
        "invoke_agent support: done",
        "  chat test-model: complete",
        "  wait_for_people create: answered",
        "  execute_tool create: succeeded",
        "  chat test-model: complete",
    ]
    assert outline([span for span in collector.spans if span.trace_id == other.trace_id]) == [
        "invoke_agent support: cancelled",
        "  chat test-model: complete",
        "  wait_for_people create: cancelled",
        "  decide create: refused",
    ]
    said = attributes(chat)
    assert (said["gen_ai.operation.name"], said["gen_ai.provider.name"], chat.kind) == (
        "chat",
        "openai",
        chat.SPAN_KIND_CLIENT,
    )
    assert said["gen_ai.usage.input_tokens"] > said["gen_ai.usage.output_tokens"] > 0
    assert collector.services == {"sayso"}
    assert [text for text in (PRIVATE, "You help", "Finished", "UBEN", "UANA") if text.encode() in collector.raw] == []


def test_sub_agents_failures_and_a_retry_stay_in_the_trace_and_quote_nothing(collector, runtime):
    @tool
    def drop(name: str) -> str:
        raise ValueError(f"cannot drop {name}")

    child = Agent(name="dba", model=ScriptedModel([Call("drop", name=PRIVATE), Call(PRIVATE), PRIVATE]), tools=[drop])
    with ModelServer([Call("task", agent="dba", prompt=PRIVATE), "Done."]) as server:
        server.fail(400, body={"error": {"message": PRIVATE}})
        parent = Agent(name="ops", prompt=PRIVATE, model=server.model(), subagents=["dba"])
        with runtime(collector.env | {"OTEL_SERVICE_NAME": "ours"}, parent, child) as library:
            assert library.resume(library.run("ops", PRIVATE).id).status == "done"

    assert outline(collector.spans) == [
        "invoke_agent ops: error",
        "  chat test-model: failed",
        "  invoke_agent ops: done",
        "  chat test-model: complete",
        "  execute_tool task: succeeded",
        "    invoke_agent dba: done",
        "      chat scripted: complete",
        "      execute_tool drop: failed",
        "      chat scripted: complete",
        "      decide: refused",
        "      chat scripted: complete",
        "  chat test-model: complete",
    ]
    errors = [attributes(span)["error.type"] for span in collector.spans if span.status.code]
    assert errors == ["model_failed", "run_failed", "tool_failed"]
    assert (collector.services, PRIVATE.encode() in collector.raw) == ({"ours"}, False)


def test_a_sampler_keeps_or_drops_whole_runs(collector, runtime):
    with runtime(
        collector.env | {"OTEL_TRACES_SAMPLER": "parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG": "0.5"}
    ) as library:
        for _ in range(40):
            library.run("desk", "go")
    traces = [span.trace_id for span in collector.spans]
    assert 0 < len(set(traces)) < 40
    assert set(map(traces.count, traces)) == {2}


def test_a_collector_that_never_answers_holds_up_neither_a_run_nor_the_end(runtime, monkeypatch, caplog):
    monkeypatch.setattr(otlp, "LAST_SPANS_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": address, "OTEL_EXPORTER_OTLP_TIMEOUT": "600", "no_proxy": "*"}
        with runtime(env | {"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "2"}) as library:
            assert library.run("desk", "go").status == "done"
        assert "traces.not_sent" in caplog.text
        with silent.accept()[0] as waiting, waiting.makefile("rb") as request:
            waiting.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")  # So that the sender's thread ends.
            assert request.read().startswith(b"POST /v1/traces")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": ""}, None),
        ({"OTEL_SDK_DISABLED": "True"}, None),
        ({"OTEL_TRACES_EXPORTER": "none"}, None),
        ({}, "the extra [otel]"),
        ({"OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Basic YTpi==, x-team=ops"}, "the extra [otel]"),
        ({"OTEL_EXPORTER_OTLP_HEADERS": f"Authorization: Bearer {PRIVATE}"}, "name=value"),
        ({"OTEL_TRACES_EXPORTER": "zipkin"}, "only by OTLP"),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "http/protobuf"),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "127.0.0.1:0"}, "not a web address"),
    ],
)
def test_the_extra_is_needed_only_for_traces_and_one_line_says_why_there_are_none(
    collector, runtime, monkeypatch, caplog, changes, said
):
    monkeypatch.delitem(sys.modules, "bot.telemetry.otlp")
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)
    with runtime(collector.env | changes) as library:
        assert library.run("desk", "go").status == "done"
    warnings = [record.getMessage() for record in caplog.records if record.levelname in ("WARNING", "ERROR")]
    assert [said in line for line in warnings] == ([True] if said else [])
    assert (collector.spans, PRIVATE in caplog.text) == ([], False)
