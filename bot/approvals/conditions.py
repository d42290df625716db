"""A rule's `when`: a CEL condition."""

from functools import cache
from typing import Any


class ConditionError(ValueError):
    """The message holds no argument's value, since that may be a secret."""


@cache
def _compile(source: str) -> Any:
    import cel  # It takes over half a second, so only a config that needs it pays.

    return cel.compile(source)


def check(source: str) -> str:
    _compile(source)
    return source


def holds(source: str, variables: dict[str, Any]) -> bool:
    try:
        result = _compile(source).execute(variables)
    except Exception as error:
        raise ConditionError(type(error).__name__) from None
    if not isinstance(result, bool):
        raise ConditionError("it gave neither true nor false")
    return result
