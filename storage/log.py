"""Sayso's logger. It goes through `logging`, so a program that embeds Sayso decides what is shown and where."""

import logging

import structlog

log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger("sayso"),
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.contextvars.merge_contextvars,
        # As plain text. structlog's default would print local variables, secrets among them.
        structlog.processors.format_exc_info,
        structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
    ],
    cache_logger_on_first_use=True,
)
