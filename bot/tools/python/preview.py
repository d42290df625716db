"""A Python tool's preview: what a call would do, made by code for the people who approve it."""

import asyncio
import inspect
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from functools import partial
from typing import Any

from bot.errors import RefusedByPreview, SaysoError
from bot.tools import background
from bot.tools.definition import Context
from bot.tools.preview import DryRun
from bot.tools.python.failure import report
from bot.tools.python.plain import masked, plain, revealed, secrets
from bot.tools.python.signature import Signature, fixed_by
from storage import redaction
from storage.records import Preview

_SECONDS = 30
"""For a tool without a timeout of its own."""


class PreviewFunction:
    def __init__(self, function: Callable[..., Any], of: Callable[..., Any], name: str, signature: Signature) -> None:
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            raise SaysoError(f"Tool {name!r}: preview must be a function, not {function!r}.") from None
        self.function, self._name, self._signature, self._fixed = function, name, signature, fixed_by(of)
        offered = list(inspect.signature(of).parameters)
        named = [each for each in parameters if each.kind != each.VAR_KEYWORD and each.name not in fixed_by(function)]
        for each in named:
            # Even one with a default: misspelt, it would preview something other than what runs.
            if each.name not in offered or each.kind in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL):
                raise SaysoError(
                    f"Tool {name!r}: its preview takes {each.name!r}, which the tool cannot pass by name. "
                    f"Take any of the tool's own parameters: {', '.join(offered) or 'it has none'}."
                )
        takes_all = any(each.kind == each.VAR_KEYWORD for each in parameters)
        self._takes = offered if takes_all else [each.name for each in named]

    def make(self, values: dict[str, Any], ctx: Context, timeout: float | None) -> Preview:
        """Make the preview. It runs in a thread, since nothing else can give up on a function that hangs."""
        seconds = timeout or _SECONDS
        made: Future[DryRun] = Future()
        work = partial(copy_context().run, lambda: made.set_result(self._attempt(values, ctx, seconds)))
        threading.Thread(target=work, name=f"sayso-preview-{self._name}", daemon=True).start()
        in_time = wait([made], seconds).done
        ended = made.result() if in_time else DryRun.failed(f"It had not finished after {seconds:g} s.")
        return ended.as_preview(values, ctx)

    def _attempt(self, values: dict[str, Any], ctx: Context, seconds: float) -> DryRun:
        hidden: list[str] = []
        try:
            tree = self._signature.normalise(values)
            hidden = secrets(tree)
            given = self._fixed | self._signature.bind(tree, ctx).arguments
            with redaction.also(hidden):
                result = self.function(**{name: given[name] for name in self._takes})
                if inspect.isawaitable(result):
                    limited = asyncio.wait_for(result, seconds + 1)  # Only to stop it: `make` has given up by then.
                    result = background.wait(limited)
                return _written(result)
        except RefusedByPreview as refusal:
            return DryRun.refused(redaction.conceal(str(refusal), [*redaction.current(), *hidden]))
        except BaseException as error:
            with redaction.also(hidden):
                return DryRun.failed(redaction.conceal(report("preview failed", error, self._name, ctx), ()))


def _written(result: object) -> DryRun:
    tree = plain(result)
    shown = redaction.conceal(json.loads(masked(tree)), redaction.current())
    return DryRun.gave(shown, revealed({"result": tree}))
