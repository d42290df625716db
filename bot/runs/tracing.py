"""Switching traces on, where the standard `OTEL_*` variables ask for them."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from bot.runs.spans import span_of
from bot.text.urls import web_address
from storage.db.database import Database
from storage.log import log

if TYPE_CHECKING:
    from bot.telemetry.otlp import Sender


@contextmanager
def tracing(database: Database) -> Iterator[None]:
    """Send a span for each run and step that ends in this process, for the length of a block."""
    sender = _open_sender() if _is_asked_for() else None
    if sender is None:
        yield
        return
    with closing(sender):
        database.on_finished = partial(_send, sender)
        try:
            yield
        finally:
            database.on_finished = None


def _is_asked_for() -> bool:
    if _variable("OTEL_SDK_DISABLED").lower() == "true" or _exporters() == ["none"]:
        return False
    return bool(_exporters() or _otlp_setting("ENDPOINT"))


def _open_sender() -> "Sender | None":
    """None, with one line in the log, if traces cannot be sent. That is no reason to stop approvals."""
    why = _unusable_setting()
    if why is None:
        try:
            from bot.telemetry.otlp import Sender

            return Sender()
        except ImportError:
            why = (
                "OTEL_* variables ask for traces, but the extra is missing. Install Sayso again with the extra [otel]."
            )
        except Exception as error:
            why = f"OpenTelemetry refuses the OTEL_* variables: {error}"
    log.warning("traces.off", why=why)
    return None


def _unusable_setting() -> str | None:
    if _exporters() and "otlp" not in _exporters():
        return "Sayso sends traces only by OTLP. Set OTEL_TRACES_EXPORTER to otlp, or to none."
    if _otlp_setting("PROTOCOL") not in ("", "http/protobuf"):
        return "Sayso sends traces only over HTTP. Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and use port 4318."
    if (endpoint := _otlp_setting("ENDPOINT")) and not web_address(endpoint):
        return "OTEL_EXPORTER_OTLP_ENDPOINT is not a web address. Write one such as http://localhost:4318."
    # The SDK would log a header that it cannot read, and with it the collector's key.
    if not all(_is_header(each) for each in _otlp_setting("HEADERS").split(",") if each):
        return "OTEL_EXPORTER_OTLP_HEADERS cannot be read. Write name=value,name=value, with each value URL-encoded."
    return None


def _is_header(written: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]+ *=[ -~]*", written.strip(), re.ASCII)) and set(written).isdisjoint('";\\')


def _send(sender: "Sender", finished: list[object]) -> None:
    for each in finished:
        try:
            sender.send(span_of(each))
        except Exception:  # The transaction is committed, and its caller must go on.
            log.exception("traces.fault")


def _exporters() -> list[str]:
    return _variable("OTEL_TRACES_EXPORTER").lower().replace(",", " ").split()


def _otlp_setting(name: str) -> str:
    return _variable(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or _variable(f"OTEL_EXPORTER_OTLP_{name}")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
