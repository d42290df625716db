"""How the commands write their log: lines for a person at a terminal, JSON for everything else."""

import logging
import sys

import structlog
from structlog.typing import EventDict

from storage.log import MaskedLine, mask_line


def configure(level: int = logging.INFO) -> None:
    """Send the whole process's log to standard error, with secrets masked."""
    renderer: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    formatter = structlog.stdlib.ProcessorFormatter(
        # What a tool logs through `logging` then carries the ids of its run and call.
        foreign_pre_chain=[structlog.contextvars.merge_contextvars, structlog.stdlib.add_logger_name],
        processors=[
            _mask_foreign,
            structlog.stdlib.add_log_level,
            structlog.processors.TimeStamper("iso"),
            renderer,
        ],
    )
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    # Other libraries stay at WARNING: below that they log addresses and payloads, which can hold secrets.
    # A filter, not a level on our logger, which Bolt resets at each request since the app has the same name.
    handler.addFilter(lambda record: record.name == "sayso" or record.levelno >= logging.WARNING)
    logging.basicConfig(handlers=[handler], level=level, force=True)
    logging.captureWarnings(True)  # They would be the only lines that are not JSON.


def _mask_foreign(logger: object, level: str, line: EventDict) -> EventDict:
    """Mask a line from another logger, such as a tool's, which may come through a structlog of its own."""
    already_masked = isinstance(line["_record"].msg, MaskedLine)
    line = structlog.stdlib.ProcessorFormatter.remove_processors_meta(logger, level, line)
    if already_masked:
        return line
    return mask_line(logger, level, structlog.processors.format_exc_info(logger, level, line))
