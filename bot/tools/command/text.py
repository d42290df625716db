"""A text of a command tool: what the process gets, and what people see in its place."""

import shlex
from dataclasses import dataclass
from typing import Any

from bot.tools.template import Template

VARIABLE = "\0"
"""Stands on both sides of a variable's name. No process can be given it, so no argument holds it."""


@dataclass(frozen=True)
class CommandText:
    real: Template
    outline: Template
    """The same, with each variable's name in place of its value."""

    def shown(self, values: dict[str, Any]) -> str:
        """Filled in, with each variable as `${NAME}`."""
        return "".join(f"${{{part}}}" if is_name else part for part, is_name in self._parts(values))

    def shown_as_word(self, values: dict[str, Any]) -> str:
        """The same, quoted as for a shell, so that one sees where it ends. Only a variable's $ is outside quotes."""
        parts = [f"${{{part}}}" if is_name else shlex.quote(part) for part, is_name in self._parts(values)]
        return "".join(parts) or "''"

    def _parts(self, values: dict[str, Any]) -> list[tuple[str, bool]]:
        parts = self.outline.fill(values).split(VARIABLE)
        return [(part, place % 2 == 1) for place, part in enumerate(parts) if part]
