"""Sayso's logger. It goes through `logging`, so a program that embeds Sayso decides what is shown and where."""

import logging
from typing import Any

import structlog
from structlog.typing import EventDict

from storage import redaction
from storage.redaction.tokens import rewrite


class MaskedLine(dict[str, Any]):
    """A log line that has been masked, so that it need not be again."""


def mask_line(_logger: object, _level: str, line: EventDict) -> EventDict:
    """Mask tokens, and the secrets of the call that is running. Put it after whatever turns tracebacks into text."""
    secrets = redaction.current()
    return MaskedLine({name: redaction.conceal(rewrite(value, _as_rendered), secrets) for name, value in line.items()})


def _as_rendered(leaf: Any) -> Any:
    """A value as the log will show it, so that a secret inside an object's `repr` is masked too."""
    return leaf if isinstance(leaf, str | int | float | None) else repr(leaf)


log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger("sayso"),
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.contextvars.merge_contextvars,
        # As plain text. structlog's default would print local variables, secrets among them.
        structlog.processors.format_exc_info,
        mask_line,
        structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
    ],
    cache_logger_on_first_use=True,
)
