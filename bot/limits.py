"""The bounds on what people, programs, models and tools may send. docs/reference/limits.md explains each."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ByteSize, ConfigDict, Field, TypeAdapter

from bot.contract import Request
from bot.text.literal import show
from storage import redaction

_SIZE = TypeAdapter(ByteSize)
_PER_ARGUMENT = 200
"""A message holds only so many blocks, so even an empty argument takes room."""


def _bytes(written: object) -> int:
    # By itself, pydantic would read the start of "1,000" and drop the rest.
    if re.fullmatch(r"\d[\d_]{0,15}(\.\d+)? *([kmg]i?b|b)?", text := str(written).strip().lower()):
        return int(_SIZE.validate_python(text.replace("_", "")))
    raise ValueError(f"{written!r} is not a size. Write a number of bytes, or one with a unit, such as 2 MiB")


_Count = Annotated[int, Field(ge=1, le=10**9)]
_Bytes = Annotated[int, Field(ge=1, le=2**30), BeforeValidator(_bytes)]


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    slack_body_bytes: _Bytes = 1_000_000
    api_body_bytes: _Bytes = 256 * 1024
    config_bytes: _Bytes = 1024 * 1024
    file_bytes: _Bytes = 10_000_000
    config_values: _Count = 100_000
    json_depth: Annotated[int, Field(ge=1, le=100)] = 32
    """The parsers and validators recurse, so it cannot be raised at will."""
    argument_characters: _Count = 250_000
    output_characters: _Count = 200_000
    calls_per_turn: _Count = 128
    runs_per_person: _Count = 120
    runs_per_key: _Count = 300
    asks_per_key: _Count = 1200


DEFAULTS = Limits()


def spell_size(size: int) -> str:
    for unit, name in ((2**20, "MiB"), (10**6, "MB"), (2**10, "KiB")):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size:,} bytes"


def too_deep(limits: Limits, value: Any) -> bool:
    level = [value]
    for _ in range(limits.json_depth + 1):
        if not (nested := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [item for each in nested for item in (each.values() if isinstance(each, dict) else each)]
    return True


def excess(limits: Limits, args: Mapping[str, Any]) -> str | None:
    """Why these are too much for a card, to follow "The arguments are". They are measured as a card shows them."""
    if too_deep(limits, args):
        return f"nested more than {limits.json_depth} deep (limits.json_depth)"
    room = limits.argument_characters
    for name, value in args.items():
        room -= _PER_ARGUMENT + len(name) + len(value if isinstance(value, str) and len(value) > room else show(value))
        if room < 0:
            return f"longer than {limits.argument_characters:,} characters (limits.argument_characters)"
    return None


def request_excess(limits: Limits, request: Request) -> str | None:
    why = excess(limits, {"prompt": request.prompt, "url": request.url, "data": request.data})
    return why and f"The Request is {why}, so nobody was asked. Send less."


def call_excess(limits: Limits, position: int, args: Mapping[str, Any]) -> str | None:
    """What to tell the model in place of a result. `position` counts a turn's calls from 0."""
    if position >= limits.calls_per_turn:
        return f"Not run: a turn may make {limits.calls_per_turn} calls (limits.calls_per_turn). Make it in the next."
    why = excess(limits, args)
    return why and f"Not run: the arguments are {why}. Send less in one call."


def cut(limits: Limits, output: str, secrets: Iterable[str]) -> str:
    most = limits.output_characters
    if len(output) <= most:
        return output
    # Masked first, since half of a secret would not be recognised later.
    kept = redaction.scrub(output, secrets)[:most]
    return f"{kept}\n[The output was cut at {most:,} of {len(output):,} characters (limits.output_characters).]"
