"""A finished span, described without OpenTelemetry's own types."""

from dataclasses import dataclass
from datetime import datetime

Attributes = dict[str, str | int | None]
"""Those that are None are left out."""


@dataclass(frozen=True, kw_only=True)
class Span:
    name: str
    trace: str
    """Spans with the same text here are one trace, whichever process sends them."""
    key: str
    """Unique within the trace."""
    parent: str | None
    """The key of the span above it, which need not have been sent yet."""
    started_at: datetime | None
    ended_at: datetime | None
    attributes: Attributes
    error: str | None = None
    """The kind of failure. It is never a message, which could quote anything."""
    is_client: bool = False
    """Whether it is a request to another service."""
