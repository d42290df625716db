"""Filling in `${VAR}`, for `sayso.yml` and for the file of MCP servers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

SAYSO_SYNTAX = re.compile(r"\$\$\{|\$\{(?:(?P<name>[A-Za-z_][A-Za-z0-9_]*)\})?")
"""`${NAME}`. Any other `${` is a mistake, and `$${` is a literal one."""
EDITOR_SYNTAX = re.compile(r"\$\$\{|\$\{(?:env:)?(?P<name>[^}]*?)(?::-(?P<default>[^}]*))?\}|\{env:(?P<bare>\w+)\}")
"""Also what other programs write in mcp.json: `${env:NAME}`, `${NAME:-default}` and `{env:NAME}`."""
OPENCODE_SYNTAX = re.compile(r"(?<!\$)\{env:(?P<name>\w+)\}")
"""What is left of that in `sayso.yml`, whose own variables are filled in already."""


@dataclass(frozen=True)
class UnfilledVariable:
    written: str
    name: str
    """Empty, or no identifier, where what is written is not a variable's name."""
    start: int


@dataclass
class Substitution:
    text: str = field(default="", repr=False)
    spans: list[tuple[int, int]] = field(default_factory=list)
    """Where the variables' values stand in `text`. Any of them may be a secret."""
    unfilled: list[UnfilledVariable] = field(default_factory=list)
    """These are left in `text` as they were written."""


def substitute(
    written: str,
    variables: Mapping[str, str],
    syntax: re.Pattern[str] = SAYSO_SYNTAX,
    built_in: Mapping[str, str] | None = None,
) -> Substitution:
    """Replace each variable with its value. `built_in` has values, never secret, for names that are not set."""
    result = Substitution()
    position = 0
    for match in syntax.finditer(written):
        result.text += written[position : match.start()]
        position = match.end()
        parts = match.groupdict()
        name = parts["name"] or parts.get("bare") or ""
        if match[0] == "$${":
            result.text += "${"
        elif name in variables:
            start = len(result.text)
            result.text += variables[name]
            result.spans.append((start, len(result.text)))
        elif built_in and name in built_in:
            result.text += built_in[name]
        elif parts.get("default") is not None:
            result.text += parts["default"]
        else:
            result.text += match[0]
            result.unfilled.append(UnfilledVariable(match[0], name, match.start()))
    result.text += written[position:]
    return result


def lacks_braces(written: str) -> bool:
    """Whether a whole value is `$NAME`, which would be taken as text."""
    return re.fullmatch(r"\$[A-Z_][A-Z0-9_]+", written) is not None
