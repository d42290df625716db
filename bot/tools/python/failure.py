"""What is said and logged when a tool's own code raises."""

import traceback
from contextlib import suppress

import httpx

from bot.errors import RefusedByPreview
from bot.text.encoding import encodable
from bot.tools.definition import Context
from bot.tools.outcomes import ErrorResult, Outage, of_http_error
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


def outcome_of_exception(error: Exception, tool: str, ctx: Context) -> ErrorResult | Outage:
    """What an exception means in a helper call."""
    if isinstance(error, RefusedByPreview):
        return ErrorResult(encodable(str(error)), is_refusal=True)
    why = report("tool failed", error, tool, ctx)
    if isinstance(error, httpx.HTTPStatusError):
        return of_http_error(error.response.status_code, why)
    # The network's errors are OSErrors, in `requests` too. So is a missing file, which is an answer.
    is_about_a_file = isinstance(error, FileNotFoundError | FileExistsError | IsADirectoryError | NotADirectoryError)
    if isinstance(error, OSError | httpx.TransportError) and not is_about_a_file:
        return Outage(why, try_again=isinstance(error, ConnectionError | httpx.NetworkError))
    return ErrorResult(why)
