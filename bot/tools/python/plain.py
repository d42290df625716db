"""Validated Python values as plain JSON, with nothing left out and the secrets marked.

Pydantic's own serializers are not used on models: `exclude=True` or a custom serializer could keep from the card
something that the function gets.
"""

import dataclasses
import json
import math
from collections import deque
from collections.abc import Iterator, Mapping
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import AliasChoices, BaseModel, RootModel, Secret, SecretBytes, SecretStr
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from bot.tools.file import FileArgument
from storage.redaction.secrets import texts
from storage.redaction.tokens import MASK

SECRET_TYPES = (SecretStr, SecretBytes, Secret)


@dataclasses.dataclass(frozen=True)
class _MarkedSecret:
    value: Any = dataclasses.field(repr=False)


def plain(value: Any) -> Any:
    """A JSON tree in which secrets are still marked. Raises ValueError for what JSON cannot hold."""
    if isinstance(value, SECRET_TYPES):
        return _MarkedSecret(plain(value.get_secret_value()))
    if isinstance(value, FileArgument):
        return value.as_argument
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, RootModel):
        return plain(value.root)
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        known = {input_key(name, field): plain(getattr(value, name)) for name, field in fields.items()}
        return known | plain(value.model_extra or {})
    if dataclasses.is_dataclass(value):
        fields = getattr(value, "__pydantic_fields__", {})
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return {input_key(name, fields.get(name)): plain(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        # A set's own order changes from one process to the next.
        return sorted(map(plain, value), key=lambda item: (item if type(item) in (int, float) else 0, revealed(item)))
    if isinstance(value, list | tuple | deque | Iterator):
        return [plain(item) for item in value]
    if (isinstance(value, float) and not math.isfinite(value)) or (
        isinstance(value, Decimal) and not value.is_finite()
    ):
        raise ValueError("NaN and Infinity are not allowed. Send a finite number")
    return to_jsonable_python(value, fallback=str)


def input_key(name: str, field: FieldInfo | None) -> str:
    """The key under which a field is read."""
    alias = field.validation_alias if field else None
    choices = alias.choices if isinstance(alias, AliasChoices) else [alias]
    return next((choice for choice in choices if isinstance(choice, str)), name)


def _key(key: Any) -> str:
    key = plain(key)
    if isinstance(key, _MarkedSecret):
        raise ValueError("A secret cannot be the key of a mapping")
    return key if isinstance(key, str) else revealed(key)


def revealed(tree: Any) -> str:
    """A `plain` tree as JSON text, secrets included."""
    return json.dumps(tree, default=lambda secret: secret.value)


def masked(tree: Any) -> str:
    """A `plain` tree as JSON text, with a mask for each secret."""
    return json.dumps(tree, default=lambda secret: MASK)


def secrets(tree: Any) -> list[str]:
    """The texts of a `plain` tree's secrets."""
    return [text for leaf in _leaves(tree) if isinstance(leaf, _MarkedSecret) for text in texts(leaf.value)]


def _leaves(tree: Any) -> Iterator[Any]:
    if isinstance(tree, dict | list):
        for item in tree.values() if isinstance(tree, dict) else tree:
            yield from _leaves(item)
    else:
        yield tree
