"""Parsing a YAML 1.2 file into a Document, within the limits that it sets for itself."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, ScalarEvent
from ruamel.yaml.scanner import Scanner

from bot.config.definition import ConfigError
from bot.config.document import Document, Place
from bot.config.reading.nodes import CORE_TAG, DEEPEST, NodeReader, StandIn, line_of
from bot.config.reading.text import read_start, read_text
from bot.config.reading.variables import Variables
from bot.config.reading.yaml_errors import explain_syntax_error
from bot.limits import DEFAULTS, Limits

_UNREADABLE = (YAMLError, RecursionError, AssertionError, ValueError)
_START = "Run `sayso init` to write a starter, or name another file with --config."


class _LenientScanner(Scanner):
    def check_plain(self) -> Any:
        # YAML reserves a leading @ and gives it no meaning, so an unquoted @group can only be text.
        return self.reader.peek() == "@" or super().check_plain()

    def fetch_value(self) -> None:
        # To YAML, `channel: #ops` is a key with a comment. Without its #, the name means the same.
        key = getattr(self.tokens[-1], "value", None) if self.tokens else None
        super().fetch_value()
        if key == "channel" and (mark := re.match(r" +#(?=\w)", self.reader.prefix(80))):
            self.reader.forward(mark.end())


def parse(
    file: Path,
    variables: Variables,
    *,
    stand_in: StandIn | None = None,
    is_data: Callable[[Place], bool] = lambda _: False,
    if_absent: str | None = None,
) -> Document:
    """Read a config file. Raises ConfigError where nothing can be read; any other problem is noted in the Document.

    For a file of another kind, `is_data` says where values are plain JSON, without variables, and `if_absent` what to
    do when it is missing or empty.
    """
    if not file.exists():
        raise ConfigError(f"{file}: There is no such file. {if_absent or _START}")
    limits = _own_limits(file)
    text = read_text(file, limits.config_bytes)
    yaml = _yaml()
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote lines of the file
            roots = [root for root in yaml.compose_all(text) if root.tag != f"{CORE_TAG}null"]
    except MarkedYAMLError as error:
        line, problem = explain_syntax_error(error, text.split("\n"))
        raise ConfigError(f"{file}:{line}: {problem}") from None
    except _UNREADABLE:
        raise ConfigError(f"{file}:1: This cannot be read as YAML. Check that it is the right file.") from None
    if not roots:
        fix = if_absent or "Delete it and run `sayso init` to write a starter."
        raise ConfigError(f"{file}:1: The file is empty. {fix}")
    document = Document(file, limits, lines={(): line_of(roots[0])})
    for root in roots[1:]:
        document.note(line_of(root), "A second YAML document starts here. Remove the --- above it.")
    document.data = NodeReader(document, variables, yaml, text, stand_in, is_data).read(roots[0], ())
    return document


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _LenientScanner
    return yaml


def _own_limits(file: Path) -> Limits:
    """Find the limits that a config sets on reading itself, without parsing more than the default allows."""
    limits = DEFAULTS
    start = read_start(file)
    if "limits" not in start:
        return limits
    # Mistakes are reported with their lines when the whole file is parsed.
    with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
        for name, value in pairwise(_scalars_under("limits", start)):
            if name in ("config_bytes", "config_values"):
                with suppress(ValueError):
                    limits = Limits.model_validate({**limits.model_dump(), name: value})
    return limits


def _scalars_under(key: str, text: str) -> Iterator[str]:
    """Give the keys and values in a top-level section, in order. What follows the section is not parsed."""
    depth, section = 0, None
    for event in _yaml().parse(text):
        if isinstance(event, CollectionStartEvent):
            depth += 1
        elif isinstance(event, CollectionEndEvent):
            depth -= 1
            if depth == 1 and section == key:
                return
        elif isinstance(event, ScalarEvent) and depth == 1:
            section = event.value
        elif isinstance(event, ScalarEvent) and section == key:
            yield event.value
        if depth > DEEPEST:
            return
