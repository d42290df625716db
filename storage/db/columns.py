"""Column types that behave the same on every database."""

import json
import re
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python
from sqlalchemy import DateTime, Dialect, Text, TypeDecorator

from storage.records import Record

_SURROGATE = re.compile("[\ud800-\udfff]")
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=partial(to_jsonable_python, fallback=str)
)
_DECODER = json.JSONDecoder()


def to_json(value: Any) -> str:
    """JSON with NUL and lone surrogates escaped, since a database refuses them as they are."""
    text = _ENCODER.encode(value)
    return text if text.isascii() else _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class Json(TypeDecorator[Any]):
    """JSON in a text column, which keeps the order of keys. All text from people, models and tools is stored so."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else to_json(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else _DECODER.raw_decode(value)[0]


class Typed(TypeDecorator[Any]):
    """A Json column that is read into a record, or into a list of them."""

    impl = Json
    cache_ok = True

    def __init__(self, record: type[Record]) -> None:
        super().__init__()
        self.record = record

    def process_bind_param(self, value: Record | list[Record] | None, dialect: Dialect) -> Any:
        if isinstance(value, list):
            return [each.stored() for each in value]
        return None if value is None else value.stored()

    def process_result_value(self, value: Any, dialect: Dialect) -> Record | list[Record] | None:
        if isinstance(value, list):
            return [self.record.read(each) for each in value]
        return None if value is None else self.record.read(value)


class Time(TypeDecorator[datetime]):
    """An instant in UTC. SQLite drops time zones, so the zone is put back on the way out."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))
