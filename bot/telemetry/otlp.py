"""Sending spans to a collector. Importing this needs the extra `otel`."""

import hashlib
import threading
from datetime import datetime

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import Decision
from opentelemetry.trace import NonRecordingSpan, SpanContext, SpanKind, StatusCode, TraceFlags, set_span_in_context

from bot.telemetry.span import Span
from storage.log import log

LAST_SPANS_SECONDS = 2.0
"""How long a process that is stopping waits for its collector."""


class _ChosenIds(IdGenerator, threading.local):
    """Gives the ids that this thread has chosen for its next span."""

    trace_id = span_id = 0

    def generate_trace_id(self) -> int:
        return self.trace_id

    def generate_span_id(self) -> int:
        return self.span_id


class Sender:
    """Queues spans for a thread that sends them, as the `OTEL_*` variables say. A full queue drops spans.

    Its provider is not made the global one, or FastAPI and the MCP library would send spans too, with text in them.
    """

    def __init__(self) -> None:
        name = OTELResourceDetector().detect().attributes.get(SERVICE_NAME) or "sayso"
        self._ids = _ChosenIds()
        self._provider = TracerProvider(
            resource=Resource.create({SERVICE_NAME: name}), id_generator=self._ids, shutdown_on_exit=False
        )
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("sayso")

    def send(self, span: Span) -> None:
        trace_id = _id(span.trace, size=16)
        # The sampler is asked as for the root, so that every replica keeps or drops the same whole traces.
        if self._provider.sampler.should_sample(Context(), trace_id, span.name).decision != Decision.RECORD_AND_SAMPLE:
            return
        context = Context()
        if span.parent:
            parent = SpanContext(trace_id, _id(span.parent, size=8), False, TraceFlags(TraceFlags.SAMPLED))
            context = set_span_in_context(NonRecordingSpan(parent), context)
        self._ids.trace_id, self._ids.span_id = trace_id, _id(span.key, size=8)
        attributes = {**span.attributes, "error.type": span.error}
        started = self._tracer.start_span(
            span.name,
            context,
            SpanKind.CLIENT if span.is_client else SpanKind.INTERNAL,
            {name: value for name, value in attributes.items() if value is not None},
            start_time=_nanoseconds(span.started_at or span.ended_at),
        )
        if span.error:
            started.set_status(StatusCode.ERROR)
        started.end(_nanoseconds(span.ended_at))

    def close(self) -> None:
        """Send what is queued, if the collector takes it soon. Left alone, the SDK would wait for half a minute."""
        closing = threading.Thread(target=self._provider.shutdown, name="sayso-traces", daemon=True)
        closing.start()
        closing.join(LAST_SPANS_SECONDS)
        if closing.is_alive():
            log.warning("traces.not_sent", why="The collector did not take the last spans in time.")


def _id(text: str, *, size: int) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:size])


def _nanoseconds(time: datetime | None) -> int | None:
    return round(time.timestamp() * 1_000_000) * 1000 if time else None
