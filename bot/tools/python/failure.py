"""What is said and logged when a tool's own code raises."""

import traceback
from contextlib import suppress

from bot.tools.definition import Context
from bot.tools.python.plain import encodable
from storage import redaction
from storage.log import log


def report(event: str, error: BaseException, tool: str, ctx: Context) -> str:
    """Log the traceback and return the message, both without the running call's secrets."""
    message = type(error).__name__
    with suppress(Exception):
        message = redaction.scrub(f"{message}: {error}" if str(error) else message, redaction.current())
    # As text, not exc_info: a log renderer may print local variables, and secrets with them.
    trace = redaction.scrub("".join(traceback.format_exception(error)), redaction.current())
    log.warning(event, tool=tool, run=ctx.run_id, error=encodable(message), exception=encodable(trace))
    return encodable(message)
