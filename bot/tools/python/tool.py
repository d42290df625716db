"""`@tool`: a Python function as a tool."""

import asyncio
import inspect
import json
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, overload

from pydantic_core import to_jsonable_python

from bot.contract import ToolResult
from bot.errors import SaysoError
from bot.text.encoding import encodable
from bot.tools import background
from bot.tools.definition import Arguments, BadArguments, Context, OutcomeUnknown, Tool
from bot.tools.file import File, FileResult
from bot.tools.outcomes import Outcome
from bot.tools.python.failure import outcome_of_exception, report
from bot.tools.python.plain import masked, revealed, secrets
from bot.tools.python.preview import PreviewFunction
from bot.tools.python.signature import Signature, origin
from storage import redaction
from storage.records import Preview

P = ParamSpec("P")
R = TypeVar("R")


class PythonTool(Tool, Generic[P, R]):
    """A function as a tool. It is still callable like the function."""

    def __init__(
        self, function: Callable[P, R], scope: Mapping[str, Any], preview: Callable[..., Any] | None, **options: Any
    ) -> None:
        if not callable(function) or inspect.isclass(function):
            raise SaysoError(f"@tool takes a function, not {function!r}. Options go by name: @tool(read_only=True).")
        named = origin(function)
        name = getattr(named, "__name__", type(named).__name__)
        if inspect.isgeneratorfunction(named) or inspect.isasyncgenfunction(named):
            raise SaysoError(f"Tool {name!r} is a generator. Return one result, such as a list, instead of yielding.")
        update_wrapper(self, function, updated=())
        self._function = function
        self._options = options
        self._signature = Signature(function, name, scope)
        self._preview = None if preview is None else PreviewFunction(preview, function, name, self._signature)
        super().__init__(
            name=name,
            description=inspect.getdoc(named) or "",
            parameters=self._signature.schema,
            stops_itself=inspect.iscoroutinefunction(named),
            **options,
        )

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> "PythonTool[..., R]":
        """On a method, `instance.method` is the tool."""
        if instance is None or not inspect.isfunction(self._function):
            return self
        preview = self._preview.function if self._preview else None
        own = next(iter(inspect.signature(self._function).parameters), "")
        if preview and own in inspect.signature(preview).parameters:
            preview = partial(preview, **{own: instance})
        return PythonTool(MethodType(self._function, instance), {}, preview, **self._options)

    @property
    def has_preview(self) -> bool:
        return self._preview is not None

    def preview(self, values: dict[str, Any], ctx: Context | None = None) -> Preview | None:
        return self._preview.make(values, ctx or Context(), self.timeout) if self._preview else None

    def validate(self, raw: dict[str, Any]) -> Arguments:
        tree = self._signature.normalise(raw)
        return Arguments(values=json.loads(revealed(tree)), shown=json.loads(masked(tree)))

    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        try:
            tree = self._signature.normalise(values)
        except BadArguments as error:
            return ToolResult(output=str(error), is_error=True)
        with redaction.also(secrets(tree)):
            return self._run(tree, ctx)

    def consult(self, values: dict[str, Any], ctx: Context) -> Outcome:
        try:
            result = self._call(self._signature.normalise(values), ctx)
        except OutcomeUnknown as error:
            return self.outage(error)
        except Exception as error:
            return outcome_of_exception(error, self.name, ctx)
        return self.outcome_of(_as_result(result), values)

    def _call(self, tree: dict[str, Any], ctx: Context) -> object:
        bound = self._signature.bind(tree, ctx)
        result: Any = self._function(*bound.args, **bound.kwargs)
        if inspect.isawaitable(result):
            result, failure = background.wait(self._finish(result))
            if failure:
                raise failure
        return result

    def _run(self, tree: dict[str, Any], ctx: Context) -> ToolResult:
        try:
            result = self._call(tree, ctx)
        except OutcomeUnknown as error:
            raise OutcomeUnknown(redaction.scrub(str(error), redaction.current())) from None
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return ToolResult(output=report("tool failed", error, self.name, ctx), is_error=True)
        return _as_result(result)

    async def _finish(self, awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
        """Await an async tool within its timeout, and give its result or else its failure.

        Failures are returned, since asyncio treats SystemExit and CancelledError as its own business.
        """
        limit = asyncio.timeout(self.timeout)
        try:
            async with limit:
                return await awaitable, None
        except BaseException as error:
            if limit.expired():
                return None, OutcomeUnknown(f"{self.name} was stopped at its timeout of {self.timeout:g} s.")
            return None, error


def _as_result(result: object) -> ToolResult:
    """Any return value as a ToolResult. The effect has happened by now, so none may turn into an error."""
    if isinstance(result, ToolResult):
        return result
    items = result if isinstance(result, list | tuple) else [result]
    if files := [item for item in items if isinstance(item, File)]:
        return FileResult(output=encodable("\n".join(map(_as_line, items))), files=files)
    return ToolResult(output=encodable(result if isinstance(result, str) else _as_text(result)))


def _as_line(item: object) -> str:
    if isinstance(item, File):
        return f"The file {item.name!r}, {len(item.data):,} bytes."
    return item if isinstance(item, str) else _as_text(item)


def _as_text(result: object) -> str:
    with suppress(Exception):
        return json.dumps(to_jsonable_python(result, fallback=str, inf_nan_mode="strings"), ensure_ascii=False)
    with suppress(Exception):
        return str(result)
    return f"<{type(result).__name__}>"


class _Decorator(Protocol):
    def __call__(self, function: Callable[P, R], /) -> PythonTool[P, R]: ...


@overload
def tool(
    function: Callable[P, R],
    /,
    *,
    read_only: bool = False,
    idempotent: bool = False,
    timeout: float | None = None,
    preview: Callable[..., Any] | None = None,
) -> PythonTool[P, R]: ...
@overload
def tool(
    *,
    read_only: bool = False,
    idempotent: bool = False,
    timeout: float | None = None,
    preview: Callable[..., Any] | None = None,
) -> _Decorator: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    read_only: bool = False,
    idempotent: bool = False,
    timeout: float | None = None,
    preview: Callable[..., Any] | None = None,
) -> Any:
    """Make a function a tool. The model sees its name, its docstring and a schema of its parameters.

    `read_only`: it changes nothing, so it runs unasked unless a rule says otherwise.
    `idempotent`: running it twice is as good as once, so it may be repeated after a crash.
    `timeout`: the seconds after which its outcome counts as unknown.
    `preview`: says what a call would do, for its card. It takes any of the tool's parameters, by name.
    """
    scope = sys._getframe(1).f_locals

    def decorate(function: Callable[P, R], /) -> PythonTool[P, R]:
        return PythonTool(function, scope, preview, read_only=read_only, idempotent=idempotent, timeout=timeout)

    return decorate if function is None else decorate(function)
