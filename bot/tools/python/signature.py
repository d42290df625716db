"""A function's parameters: their schema, and how a model's arguments become the values that the function gets."""

import dataclasses
import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial, reduce
from operator import getitem
from types import SimpleNamespace
from typing import Any, get_args, get_type_hints

from pydantic import (
    BaseModel,
    ConfigDict,
    EncodedBytes,
    EncodedStr,
    Json,
    PydanticUserError,
    ValidationError,
    create_model,
)
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails
from pydantic_core.core_schema import ErrorType

from bot.errors import SaysoError
from bot.tools.definition import BadArguments, Context
from bot.tools.file import WITH_BYTES
from bot.tools.python.hints import backported, is_context, parts_of
from bot.tools.python.plain import SECRET_TYPES, input_key, masked, plain, revealed, secrets
from bot.tools.python.schema import json_schema
from storage.redaction.secrets import scrub, texts

_EMPTY = inspect.Parameter.empty
_MOST_PROBLEMS = 20
# Pydantic's own messages leave the input out. A tool's validators may quote it.
_NEVER_QUOTING = set(get_args(ErrorType)) - {"value_error", "assertion_error", "union_tag_invalid"}
_JSON_TYPES = (str, int, float, bool, list, dict, type(None))
_LOST_IN_READING: tuple[Any, ...] = (Json, EncodedStr, EncodedBytes, dataclasses.InitVar)


class Signature:
    """Reads a function's parameters into a pydantic model, and a model's arguments through that."""

    def __init__(self, function: Callable[..., Any], name: str, scope: Mapping[str, Any]) -> None:
        """Raises SaysoError for a parameter that no model could send.

        `scope` holds the local names that annotations written as strings may use.
        """
        self._name = name
        self._signature = inspect.signature(function)
        # What a partial has fixed is not the model's to change.
        fixed = fixed_by(function)
        parameters = [parameter for parameter in self._signature.parameters.values() if parameter.name not in fixed]
        names = {"Context": Context, **getattr(inspect.unwrap(origin(function)), "__globals__", {}), **scope}
        hints = {parameter.name: self._hint(parameter, names) for parameter in parameters}
        self._contexts = [name for name, hint in hints.items() if is_context(hint)]

        # Fields are numbered and read by alias, since pydantic reserves names such as `json`, `model_x` and `_x`.
        given = {f"sayso_{n}": each for n, each in enumerate(parameters) if each.name not in self._contexts}
        self._names = {field: parameter.name for field, parameter in given.items()}
        fields: dict[str, Any] = {
            field: (hints[each.name], ... if each.default is _EMPTY else each.default) for field, each in given.items()
        }
        config = ConfigDict(extra="forbid", alias_generator=lambda field: self._names.get(field, field))
        try:
            self._model: type[BaseModel] = create_model("Arguments", __config__=config, **fields)
            self._model.model_rebuild(_types_namespace=names)
            self.schema = json_schema(self._model)
        except (PydanticUserError, NameError) as error:
            cause = str(error).splitlines()[0].split(". Set `arbitrary")[0].rstrip(".")
            raise SaysoError(
                f"Tool {name!r} has a parameter that a model cannot send as JSON: {cause}. "
                "Use types such as str, int, list, a dataclass or a pydantic model."
            ) from None

        parts = list(parts_of(self._model, set()))
        if any(part is Json or isinstance(part, _LOST_IN_READING) for part in parts):
            raise SaysoError(
                f"Tool {name!r} takes a Json, Base64 or InitVar value, so a card could not show what it gets. "
                "Take a plain value and decode it inside the tool."
            )
        self._has_secrets = any(isinstance(part, type) and issubclass(part, SECRET_TYPES) for part in parts)

    def _hint(self, parameter: inspect.Parameter, names: dict[str, Any]) -> Any:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise SaysoError(
                f"Tool {self._name!r} takes {parameter.replace(annotation=_EMPTY)}, which has no schema. "
                "Name each parameter, or take one list or dict."
            )
        if parameter.annotation is _EMPTY:
            if parameter.name == "ctx":
                return Context
            # Defaults are stored as JSON too, and only a type turns one back into a date or a tuple.
            default = parameter.default
            as_is = default is _EMPTY or isinstance(default, FieldInfo) or type(default) in _JSON_TYPES
            return Any if as_is else type(default)
        try:
            holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
            return backported(get_type_hints(holder, names, include_extras=True)["hint"])
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            raise SaysoError(
                f"Tool {self._name!r}: the type of {parameter.name!r} cannot be read ({error}). "
                "Define or import it above the tool, outside any `if TYPE_CHECKING`."
            ) from None

    def normalise(self, raw: dict[str, Any]) -> dict[str, Any]:
        """Validate arguments into a `plain` tree that reads back as itself. Raises BadArguments."""
        if not isinstance(raw, dict):
            raise self._bad_arguments(["They must be a JSON object"])
        tree: dict[str, Any] = raw
        known_secrets: set[str] = set()
        # One reading fills in defaults, a second converts them (`amount: float = 5`), a third must change nothing.
        for _ in range(3):
            try:
                before = revealed(tree)
                tree = self._plain(self._parse(before))
            except BadArguments as error:
                raise BadArguments(scrub(str(error), known_secrets)) from None
            except Exception as error:  # a validator of the tool's own may raise anything
                problem = (
                    "They are nested too deeply"
                    if isinstance(error, RecursionError)
                    else f"{type(error).__name__}: {error}"
                )
                hidden = texts(raw) if self._has_secrets and not isinstance(error, RecursionError) else []
                raise self._bad_arguments([scrub(problem, [*known_secrets, *hidden])]) from None
            if _shows_any(tree, known_secrets):
                raise self._bad_arguments(
                    ["A secret default would be shown. The tool must annotate it as SecretStr alone"]
                )
            known_secrets |= set(secrets(tree))
            if revealed(tree) == before:
                return tree
        raise self._bad_arguments(
            ["The tool's validators change them at every reading, so what would run cannot be shown. Do not retry"]
        )

    def bind(self, tree: dict[str, Any], ctx: Context) -> inspect.BoundArguments:
        """The Python values to call the function with."""
        parsed = self._parse(revealed(tree), WITH_BYTES)
        bound = self._signature.bind_partial()
        bound.arguments.update({name: getattr(parsed, field) for field, name in self._names.items()})
        bound.arguments.update(dict.fromkeys(self._contexts, ctx))
        return bound

    def _parse(self, text: str, context: str | None = None) -> BaseModel:
        read = partial(self._model.model_validate_json, extra="forbid", by_alias=True, by_name=True, context=context)
        try:
            return read(text)
        except ValidationError as error:
            problems = error.errors(include_url=False)
        # `x: str = None` refuses null, yet null is what it holds by default. Accept null wherever that is so.
        data = json.loads(text)
        nulls = [path for problem in problems if problem["input"] is None and (path := _drop(data, problem["loc"]))]
        if nulls:
            with suppress(ValidationError, LookupError, TypeError):
                tree = plain(read(json.dumps(data)))
                if all(reduce(getitem, path, tree) is None for path in nulls):
                    return read(json.dumps(data))
        hidden = texts(json.loads(text)) if self._has_secrets else []
        raise self._bad_arguments([_describe(problem, hidden) for problem in problems])

    def _plain(self, parsed: BaseModel) -> dict[str, Any]:
        tree = {}
        for name, field in self._model.model_fields.items():
            key = input_key(name, field)
            try:
                tree[key] = plain(getattr(parsed, name))
            except ValidationError as error:  # an Iterable is validated as it is read
                raise self._bad_arguments([f"{key}: {error.errors()[0]['msg']}"]) from None
            except ValueError as error:
                raise self._bad_arguments([f"{key}: {error}"]) from None
        return tree

    def _bad_arguments(self, problems: list[str]) -> BadArguments:
        lines = [f"- {problem}" for problem in problems[:_MOST_PROBLEMS]]
        if len(problems) > _MOST_PROBLEMS:
            lines.append(f"- and {len(problems) - _MOST_PROBLEMS} more")
        takes = ", ".join(self.schema["properties"]) or "no arguments"
        return BadArguments("\n".join([f"Invalid arguments for {self._name}, which takes {takes}:", *lines]))


def origin(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function inside any partials."""
    return origin(function.func) if isinstance(function, partial) else function


def fixed_by(function: Callable[..., Any]) -> dict[str, Any]:
    """The keyword arguments that a partial has fixed."""
    return function.keywords if isinstance(function, partial) else {}


def _shows_any(tree: dict[str, Any], known_secrets: set[str]) -> bool:
    """Whether a value that was a secret at an earlier reading would now be shown."""
    no_longer_marked = known_secrets - set(secrets(tree))
    return any(secret in texts(json.loads(masked(tree))) for secret in no_longer_marked)


def _describe(problem: ErrorDetails, hidden: list[str]) -> str:
    where = ".".join(map(str, problem["loc"])) or "arguments"
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{where}: Unknown key. Leave it out"
    return f"{where}: {problem['msg'] if problem['type'] in _NEVER_QUOTING else scrub(problem['msg'], hidden)}"


def _drop(data: Any, location: tuple[int | str, ...]) -> list[int | str]:
    """Remove the null at an error's location and return its path, which lacks the names of union members."""
    path: list[int | str] = []
    for step in location:
        is_key = isinstance(data, dict) and step in data
        is_index = isinstance(data, list) and step in range(len(data))
        if is_key or is_index:
            path.append(step)
            if data[step] is None and isinstance(data, dict):
                del data[step]
                return path
            data = data[step]
    return []
