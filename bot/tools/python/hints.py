"""Looking inside type annotations."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from operator import is_
from types import UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin, get_type_hints, is_typeddict

import typing_extensions
from pydantic import BaseModel

from bot.tools.definition import Context


def is_context(hint: Any) -> bool:
    if get_origin(hint) is Annotated:
        return is_context(get_args(hint)[0])
    return hint is Context or (get_origin(hint) in (Union, UnionType) and any(map(is_context, get_args(hint))))


def backported(hint: Any, within: tuple[type, ...] = ()) -> Any:
    """The hint with each TypedDict made from typing_extensions', the only one pydantic takes before Python 3.12."""
    if sys.version_info >= (3, 12) or hint in within:
        return hint
    if is_typeddict(hint):
        fields = {}
        for key, item in get_type_hints(hint, include_extras=True).items():
            item = backported(item, (*within, hint))
            optional = key in hint.__optional_keys__ and get_origin(item) not in (Required, NotRequired)
            fields[key] = NotRequired[item] if optional else item
        return typing_extensions.TypedDict(hint.__name__, fields)  # type: ignore[operator]
    inner = tuple(backported(part, within) for part in get_args(hint))
    if all(map(is_, inner, get_args(hint))):
        return hint
    return (Union if get_origin(hint) is UnionType else get_origin(hint))[inner]


def parts_of(hint: Any, seen: set[type]) -> Iterator[Any]:
    """Every type and annotation that a type is made of."""
    yield hint
    inner = [*get_args(hint), *filter(None, [get_origin(hint)])]
    if type(hint).__name__ == "TypeAliasType" and hint not in seen:
        seen.add(hint)
        inner.append(hint.__value__)
    elif isinstance(hint, type) and hint not in seen:
        seen.add(hint)
        if issubclass(hint, BaseModel):
            inner += [part for field in hint.model_fields.values() for part in (field.annotation, *field.metadata)]
        else:
            with suppress(NameError, TypeError):
                inner += get_type_hints(hint, include_extras=True).values()
    for part in inner:
        yield from parts_of(part, seen)
