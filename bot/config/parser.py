"""YAML 1.2 into a Document, with `${VAR}` filled in."""

import re
import warnings
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.scanner import Scanner

from bot.config.definition import ConfigError
from bot.config.document import Document, Place, label, quoted_key
from bot.config.text import own_limits, read_text
from bot.config.variables import WITHOUT_BRACES, Variables
from bot.limits import Limits
from bot.text.spelling import closest

_CHARACTERS_PER_VALUE = 100
_DEEPEST = 50
_CORE = "tag:yaml.org,2002:"
# The keys that restrict an agent, each with the start of a value that prose is unlikely to have.
_RESTRICTION = re.compile(
    r""" +(users:( *$| +(["'\[]|\S*@|[UW][A-Z0-9]+\b))|tools: +["'\[]|(max_turns|max_tool_calls|token_budget): +\d)"""
)
_START = "Run `sayso init` to write a starter, or name another file with --config."


class _Scanner(Scanner):
    def check_plain(self) -> Any:
        # YAML reserves a leading @ and gives it no meaning, so an unquoted @group can only be text.
        return self.reader.peek() == "@" or super().check_plain()

    def fetch_value(self) -> None:
        # To YAML, `channel: #ops` is a key with a comment. Without its #, the name means the same.
        key = getattr(self.tokens[-1], "value", None) if self.tokens else None
        super().fetch_value()
        if key == "channel" and (mark := re.match(r" +#(?=\w)", self.reader.prefix(80))):
            self.reader.forward(mark.end())


def parse(file: Path, variables: Variables) -> Document:
    """Raises ConfigError where nothing can be read. Any other problem is noted in the Document."""
    if not file.exists():
        raise ConfigError(f"{file}: There is no such file. {_START}")
    limits = own_limits(file)
    text = read_text(file, limits.config_bytes)
    yaml = YAML(typ="safe", pure=True)
    yaml.Scanner = _Scanner
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote lines of the file
            roots = [root for root in yaml.compose_all(text) if root.tag != f"{_CORE}null"]
    except MarkedYAMLError as error:
        line, problem = _explain(error, text.split("\n"))
        raise ConfigError(f"{file}:{line}: {problem}") from None
    except (YAMLError, RecursionError, AssertionError, ValueError):
        raise ConfigError(f"{file}:1: This cannot be read as YAML. Check that it is the right file.") from None
    if not roots:
        raise ConfigError(f"{file}:1: The file is empty. Delete it and run `sayso init` to write a starter.")
    document = Document(file, lines={(): _line(roots[0])})
    for root in roots[1:]:
        document.note(_line(root), "A second YAML document starts here. Remove the --- above it.")
    document.data = _Reader(document, variables, yaml, text, limits).read(roots[0], ())
    return document


class _Reader:
    def __init__(self, document: Document, variables: Variables, yaml: YAML, text: str, limits: Limits) -> None:
        self.document = document
        self.variables = variables
        self.yaml = yaml
        self.text = text
        self.most_values = limits.config_values
        self.most_characters = limits.config_values * _CHARACTERS_PER_VALUE + len(text)
        self.values = self.characters = 0

    def count(self, node: Node, depth: int) -> None:
        self.values += 1
        self.characters += len(node.value)
        if depth > _DEEPEST or self.values > self.most_values or self.characters > self.most_characters:
            raise ConfigError(
                f"{self.document.file}:{_line(node)}: This is nested too deeply, or its aliases expand too far. "
                "Write the values out, and let no alias refer to itself."
                + ("" if depth > _DEEPEST else " For a config that is this large, raise limits.config_values.")
            )

    def read(self, node: Node, place: Place) -> Any:
        self.count(node, len(place))
        kind = str(node.tag).removeprefix(_CORE)
        # A lone ! is a tag too, and dropping it would turn `when: ! args.force` into its opposite.
        negated = place[-1:] == ("when",) and re.match(r"(&\S+\s+)?!\s", self.text[node.start_mark.index :])
        if negated or kind not in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value"):
            self.document.report(place, f"{label(place)} starts with !, a YAML tag. Put the whole value in quotes.")
            return None
        request_part = place[3] if place[:2] == ("tools", "http") and place[3:] else None
        is_json = request_part in ("body", "parameters")
        if request_part in ("url", "headers", "query", "body") and isinstance(node, MappingNode):
            # To YAML, an unquoted {placeholder} is a key without a value.
            written = self.text[node.start_mark.index : node.end_mark.index]
            if re.fullmatch(r"\{[\w-]+\}", written):
                return written
        if isinstance(node, MappingNode):
            return {name: self.child(key, value, (*place, name)) for name, (key, value) in self.pairs(node).items()}
        if isinstance(node, SequenceNode):
            return [self.child(item, item, (*place, index)) for index, item in enumerate(node.value)]
        if kind == "null":
            # In a request's body or headers, `null` removes a key. Anywhere else it would quietly become the default.
            if not (node.value and (is_json or {"extra_body", "extra_headers"} & set(place[1:-1]))):
                self.document.report(place, f"{label(place)} has no value. Give it one, or remove it.")
            return None
        # Only a request's body has no schema. Elsewhere the key decides the type, so `api_key: 0123` keeps its zero.
        if kind in ("int", "float", "bool") and (is_json or "extra_body" in place[1:-1]):
            try:
                return self.yaml.constructor.construct_object(node)
            except (ValueError, KeyError, IndexError):
                return node.value
        if place[:1] == ("agents",) and len(place) == 3 and getattr(node, "style", None) in ("|", ">"):
            self.refuse_swallowed_keys(node, place)
        return self.fill(node, place)

    def refuse_swallowed_keys(self, node: Node, place: Place) -> None:
        """Indented too far below a long prompt, `users: [U1]` is valid YAML, and anyone may start the agent."""
        lines = self.text[node.start_mark.index : node.end_mark.index].split("\n")
        for number, line in enumerate(lines, _line(node)):
            if _RESTRICTION.match(line):
                key = line.partition(":")[0].strip()
                self.document.note(
                    number,
                    f"The indentation makes {key!r} part of the text of {label(place)}. "
                    f"Line it up with {label(place)}, or start it with a capital if it is meant as text.",
                )

    def child(self, start: Node, node: Node, place: Place) -> Any:
        self.document.lines[place] = _line(start)
        return self.read(node, place)

    def pairs(self, node: Node, depth: int = 0) -> dict[str, tuple[Node, Node]]:
        self.count(node, depth)
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                self.document.note(_line(key), "A key must be a word. Put quotes around text that starts with { or [.")
            elif key.tag == f"{_CORE}merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if isinstance(source, MappingNode):
                        merged = self.pairs(source, depth + 1) | merged
                    else:
                        self.document.note(_line(key), "<< can only merge keys. Point it at a section, as in *name.")
            elif key.value in own:
                first = _line(own[key.value][0])
                self.document.note(
                    _line(key), f"{quoted_key(key.value)} is already set on line {first}. Keep only one."
                )
            else:
                own[key.value] = (key, value)
        return merged | own

    def fill(self, node: Node, place: Place) -> str:
        written: str = node.value
        problems: list[tuple[int, str]] = []
        grown = 0

        def replace(match: re.Match[str]) -> str:
            nonlocal grown
            name = match["name"]
            if match[0] == "$${":
                grown -= 1
                return "${"
            if name in self.variables.values:
                start, text = match.start() + grown, self.variables.values[name]
                self.document.spans.setdefault(place, []).append((start, start + len(text)))
                grown += len(text) - len(match[0])
                return text
            lines_in = written.count("\n", 0, match.start()) + 1 if getattr(node, "style", None) == "|" else 0
            problem = self.unset(name) if name else "A variable is written ${NAME}. For a literal ${, write $${."
            problems.append((_line(node) + lines_in, problem))
            return match[0]

        value = re.sub(r"\$\$\{|\$\{(?:(?P<name>[A-Za-z_][A-Za-z0-9_]*)\})?", replace, written)
        if re.fullmatch(WITHOUT_BRACES, written):
            problems.append((_line(node), f"{label(place)} is a variable without braces. Write it as ${{NAME}}."))
        for line, problem in problems:
            self.document.faulty.add(place)
            self.document.note(line, problem)
        if value != written:
            self.document.filled[place] = (value, " and ".join(re.findall(r"\$\{\w+\}", written)) or label(place))
        return value

    def unset(self, name: str) -> str:
        similar = closest(name, self.variables.lines)
        hint = f" Did you mean {similar}?" if similar else ""
        return f"{name} is not set. Set it in {self.variables.file} or in the environment.{hint}"


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _explain(error: MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """The library's own message is not used whole: it quotes the line, which may hold a key."""
    said = f"{error.context or ''} {error.problem or ''}"
    unfinished = "quoted scalar" in said or "simple key" in said or "<stream end>" in said
    mark = (unfinished and error.context_mark) or error.problem_mark or error.context_mark
    number = min(mark.line + 1, len(lines))
    line = lines[number - 1]
    if "'\\t'" in said or re.match(r" *\t", line):
        return number, "This line has a tab, which YAML does not allow there. Use spaces."
    for earlier, text in enumerate(lines[:number], 1):
        if re.match(r"[ -]*(\w+:)?[^\S \t]", text):
            return earlier, "This line has a no-break space, as pasted text often does. Type a plain space instead."
    if line.startswith("```"):
        return number, "This is a Markdown fence, not YAML. Remove the ``` lines."
    if "alias" in said:
        return number, 'An unquoted * starts a YAML alias. Put quotes around a glob: "*".'
    if "flow" in said and re.search(r"(?<![\"'])\$\{", line):
        return number, 'Inside [ ] or { }, a variable needs quotes. Write "${NAME}".'
    if "flow" in said:
        opened = (error.context_mark or mark).line + 1
        return opened, "The [ or { here is not closed, or a comma is missing. Quote any value that holds # or a colon."
    if "escape" in said:
        return number, "A backslash in double quotes starts an escape. Use single quotes, or write \\\\."
    if "quoted scalar" in said:
        return number, "The quote that opens here is not closed. Close it."
    for earlier, text in enumerate(lines[: number - 1], 1):
        if (quote := re.fullmatch(r""" *\w+: +(["'])(?:(?!\1).)*""", text)) and quote[1] in line:
            return earlier, "The quote that opens here is not closed. Close it."
    if "simple key" in said:
        return number, "This line is not `key: value`. Put a colon and a space after the key, or indent the line."
    return number, "This is not valid YAML. Check the indentation, and quote any value that holds a colon or quotes."
