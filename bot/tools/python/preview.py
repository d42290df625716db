"""A Python tool's preview: what a call would do, made by code for the people who approve it."""

import asyncio
import hmac
import inspect
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from functools import partial
from typing import Any

from bot.errors import SaysoError
from bot.tools import background
from bot.tools.definition import Context
from bot.tools.python.failure import report
from bot.tools.python.plain import encodable, masked, plain, revealed, secrets
from bot.tools.python.signature import Signature, fixed_by
from storage import redaction
from storage.records import Preview

_SECONDS = 30
"""For a tool without a timeout of its own."""
_MOST_CHARACTERS = 10_000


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
        made: Future[tuple[str, str]] = Future()
        work = partial(copy_context().run, lambda: made.set_result(self._attempt(values, ctx, seconds)))
        threading.Thread(target=work, name=f"sayso-preview-{self._name}", daemon=True).start()
        text, whole = made.result() if wait([made], seconds).done else _too_slow(seconds)
        if (more := len(text) - _MOST_CHARACTERS) > 0:
            text = f"{text[:_MOST_CHARACTERS]}\n[Cut here: {more:,} more characters of the preview are not shown.]"
        # Keyed by the call and all its arguments, so that the text and the digest are not enough to test a guess.
        key = json.dumps([ctx.idempotency_key, values], sort_keys=True).encode()
        return Preview(encodable(text), hmac.new(key, whole.encode(), "sha256").hexdigest())

    def _attempt(self, values: dict[str, Any], ctx: Context, seconds: float) -> tuple[str, str]:
        """The text to show, and the whole result as JSON."""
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
        except BaseException as error:
            with redaction.also(hidden):
                return _failed(redaction.conceal(report("preview failed", error, self._name, ctx), ()))


def _written(result: object) -> tuple[str, str]:
    tree = plain(result)
    shown = redaction.conceal(json.loads(masked(tree)), redaction.current())
    text = shown if isinstance(shown, str) else json.dumps(shown, indent=2, ensure_ascii=False)
    return text if text.strip() else "[The preview is empty.]", revealed({"result": tree})


def _failed(why: str) -> tuple[str, str]:
    return f"[The preview failed, so what this call would do is not known.]\n{why}", json.dumps({"failure": why})


def _too_slow(seconds: float) -> tuple[str, str]:
    return _failed(f"It had not finished after {seconds:g} s.")
