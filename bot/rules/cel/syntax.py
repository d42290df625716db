"""Just enough of CEL's grammar to hand each comparison and sum to `operators`, and to see what a condition names."""

import re
from collections import deque
from dataclasses import dataclass

from bot.rules.cel.times import ACCESSORS

APPLY = "sayso_apply"
STAND_INS = {name: f"sayso_{name}" for name in ("size", *ACCESSORS)}
"""The names of our own functions for those that the library gets wrong. Its size() counts bytes, not characters."""

STRING = r"""(?:[bB]?[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"]*"|'[^']*')|[bB]?(?:{}))""".replace(
    "{}", "|".join(rf"{quote}(?:\\.|[^\\])*?{quote}" for quote in ('"""', "'''", '"', "'"))
)
_TOKEN = re.compile(rf"//[^\n]*|({STRING}|0[xX]\w+|\d*\.?\d+(?:[eE][+-]?\d+)?[uU]?|\w+|[=!<>]=|&&|\|\||\S)", re.DOTALL)
_LOOSEST_FIRST = (("==", "!=", "<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%"))
_BETWEEN = ("||", "&&", "?", ":", ",")
_AFTER_OPERAND = {")", "]", "}", "", *_BETWEEN, *(sign for signs in _LOOSEST_FIRST for sign in signs)}


@dataclass(frozen=True)
class Operation:
    sign: str
    left: str
    right: str

    def __str__(self) -> str:
        return f'{APPLY}("{self.sign}", {self.left}, {self.right})'


def tokens(source: str) -> list[str]:
    return [token for token in _TOKEN.findall(source) if token]


def rewrite(source: str) -> tuple[str, list[Operation]]:
    """Turn a condition's operators into calls, and list those calls. The library must have parsed it first."""
    rest, found = deque([*tokens(source), ""]), []

    def note(operation: Operation) -> str:
        found.append(operation)
        return str(operation)

    def sequence() -> str:
        text = binary(0)
        while rest[0] in _BETWEEN:
            text += f" {rest.popleft()} {binary(0)}"
        return text

    def binary(level: int) -> str:
        if level == len(_LOOSEST_FIRST):
            return operand()
        text = binary(level + 1)
        while rest[0] in _LOOSEST_FIRST[level]:
            text = note(Operation(rest.popleft(), text, binary(level + 1)))
        return text

    def operand() -> str:
        if rest[0] in ("-", "!"):
            sign, inner = rest.popleft(), operand()
            is_literal = re.fullmatch(r"[\d.]+", inner)
            return sign + inner if sign == "!" or is_literal else note(Operation("-", "0", inner))
        text = ""
        while rest[0] not in _AFTER_OPERAND:
            token = rest.popleft()
            text += STAND_INS.get(token, token) if rest[0] == "(" else token
            if token in ("(", "[", "{"):
                text += sequence() + rest.popleft()
        return text

    return sequence(), found
