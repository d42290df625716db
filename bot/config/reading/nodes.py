"""Turning YAML's nodes into a Document's data, with `${VAR}` filled in."""

import re
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from bot.config.definition import ConfigError
from bot.config.document import Document, Place, is_helper_argument, label, quoted_key
from bot.config.reading.substitution import UnfilledVariable, lacks_braces, substitute
from bot.config.reading.text import line_at
from bot.config.reading.variables import Variables
from bot.rules.cel import expressions
from bot.text.spelling import closest

_CHARACTERS_PER_VALUE = 100
DEEPEST = 50
CORE_TAG = "tag:yaml.org,2002:"
# The keys that restrict an agent, each with the start of a value that prose is unlikely to have.
_RESTRICTION = re.compile(
    r""" +(users:( *$| +(["'\[]|\S*@|[UW][A-Z0-9]+\b))|tools: +["'\[]|(max_turns|max_tool_calls|token_budget): +\d)"""
)
_TEMPLATE_KEYS = ("url", "headers", "query", "body", "run", "stdin", "cwd", "env")

StandIn = Callable[[Place, UnfilledVariable], str | None]
"""Gives a value for a variable that is not set, or None where that is a mistake."""


class NodeReader:
    """Turns YAML's nodes into plain data, and records their lines and problems in the Document."""

    def __init__(
        self,
        document: Document,
        variables: Variables,
        yaml: YAML,
        text: str,
        stand_in: StandIn | None,
        is_data: Callable[[Place], bool],
    ) -> None:
        self.stand_in = stand_in
        self.is_data = is_data
        self.document = document
        self.variables = variables
        self.yaml = yaml
        self.text = text
        self.most_values = document.limits.config_values
        self.most_characters = document.limits.config_values * _CHARACTERS_PER_VALUE + len(text)
        self.values = self.characters = 0

    def count(self, node: Node, depth: int) -> None:
        """Count a node against the limits, so that aliases cannot expand without bound."""
        self.values += 1
        self.characters += len(node.value)
        if depth > DEEPEST or self.values > self.most_values or self.characters > self.most_characters:
            raise ConfigError(
                f"{self.document.file}:{line_of(node)}: This is nested too deeply, or its aliases expand too far. "
                "Write the values out, and let no alias refer to itself."
                + ("" if depth > DEEPEST else " For a config that is this large, raise limits.config_values.")
            )

    def read(self, node: Node, place: Place) -> Any:
        self.count(node, len(place))
        kind = str(node.tag).removeprefix(CORE_TAG)
        # A lone ! is a tag too, and dropping it would turn `when: ! args.force` into its opposite.
        negated = place[-1:] == ("when",) and re.match(r"(&\S+\s+)?!\s", self.text[node.start_mark.index :])
        if negated or kind not in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value"):
            self.document.report(place, f"{label(place)} starts with !, a YAML tag. Put the whole value in quotes.")
            return None
        if _may_hold_placeholders(place) and isinstance(node, MappingNode):
            # To YAML, an unquoted {placeholder} is a key without a value.
            written = self.text[node.start_mark.index : node.end_mark.index]
            if re.fullmatch(r"\{[\w.-]+\}", written):
                return written
        if isinstance(node, MappingNode):
            return {name: self.child(key, value, (*place, name)) for name, (key, value) in self.pairs(node).items()}
        if isinstance(node, SequenceNode):
            return [self.child(item, item, (*place, index)) for index, item in enumerate(node.value)]
        return self.scalar(node, kind, place)

    def scalar(self, node: Node, kind: str, place: Place) -> Any:
        """Give a scalar as text, or with YAML's type for it where the place holds JSON."""
        is_json = _is_json(place) or self.is_data(place)
        if kind == "null":
            # In a request's body or headers, `null` removes a key. Anywhere else it would quietly become the default.
            null_has_a_meaning = is_json or "extra_headers" in place[1:-1]
            spelt_out = bool(node.value)
            if not (null_has_a_meaning and spelt_out):
                self.document.report(place, f"{label(place)} has no value. Give it one, or remove it.")
            return None
        # Outside JSON the key decides the type, so `api_key: 0123` keeps its zero.
        if kind in ("int", "float", "bool") and is_json:
            try:
                return self.yaml.constructor.construct_object(node)
            except (ValueError, KeyError, IndexError):
                return node.value
        if place[:1] == ("agents",) and len(place) == 3 and getattr(node, "style", None) in ("|", ">"):
            self.refuse_swallowed_keys(node, place)
        return node.value if self.is_data(place) else self.fill(node, place)

    def refuse_swallowed_keys(self, node: Node, place: Place) -> None:
        """Report an agent's key that became part of a text.

        Indented too far below a long prompt, `users: [U1]` is valid YAML, and anyone may start the agent.
        """
        lines = self.text[node.start_mark.index : node.end_mark.index].split("\n")
        for number, line in enumerate(lines, line_of(node)):
            if _RESTRICTION.match(line):
                key = line.partition(":")[0].strip()
                self.document.note(
                    number,
                    f"The indentation makes {key!r} part of the text of {label(place)}. "
                    f"Line it up with {label(place)}, or start it with a capital if it is meant as text.",
                )

    def child(self, start: Node, node: Node, place: Place) -> Any:
        self.document.lines[place] = line_of(start)
        return self.read(node, place)

    def pairs(self, node: Node, depth: int = 0) -> dict[str, tuple[Node, Node]]:
        """Give the key and value nodes of a mapping by name, with those that `<<` merges in."""
        self.count(node, depth)
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                self.document.note(
                    line_of(key), "A key must be a word. Put quotes around text that starts with { or [."
                )
            elif key.tag == f"{CORE_TAG}merge":
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if isinstance(source, MappingNode):
                        merged = self.pairs(source, depth + 1) | merged
                    else:
                        self.document.note(line_of(key), "<< can only merge keys. Point it at a section, as in *name.")
            elif key.value in own:
                first = line_of(own[key.value][0])
                self.document.note(
                    line_of(key), f"{quoted_key(key.value)} is already set on line {first}. Keep only one."
                )
            else:
                own[key.value] = (key, value)
        return merged | own

    def fill(self, node: Node, place: Place) -> str:
        """Give a scalar's text with its variables filled in."""
        written: str = node.value
        values = self.variables.values
        result = substitute(written, values)
        if stand_ins := self.stand_ins(place, result.unfilled):
            self.document.unset[place] = list(stand_ins)
            values = values | stand_ins
            result = substitute(written, values)
        if result.spans:
            self.document.spans[place] = result.spans
        keeps_its_lines = getattr(node, "style", None) == "|"
        problems = []
        for variable in result.unfilled:
            line = line_of(node) + (line_at(written, variable.start) if keeps_its_lines else 0)
            if variable.name:
                problems.append((line, self.not_set(variable.name)))
            else:
                problems.append((line, "A variable is written ${NAME}. For a literal ${, write $${."))
        if lacks_braces(written):
            problems.append((line_of(node), f"{label(place)} is a variable without braces. Write it as ${{NAME}}."))
        for line, problem in problems:
            self.document.faulty.add(place)
            self.document.note(line, problem)
        if result.text != written:
            names = " and ".join(re.findall(r"\$\{\w+\}", written))
            self.document.filled[place] = (result.text, names or label(place))
        if result.spans and is_helper_argument(place):
            # A brace in a variable's value begins no expression.
            escaped = {name: expressions.escape(value) for name, value in values.items()}
            return substitute(written, escaped).text
        return result.text

    def stand_ins(self, place: Place, unfilled: list[UnfilledVariable]) -> dict[str, str]:
        offered = {each.name: self.stand_in(place, each) for each in unfilled if each.name and self.stand_in}
        return {name: value for name, value in offered.items() if value is not None}

    def not_set(self, name: str) -> str:
        similar = closest(name, self.variables.lines)
        hint = f" Did you mean {similar}?" if similar else ""
        return f"{name} is not set. Set it in {self.variables.file} or in the environment.{hint}"


def _key_of_tool(place: Place) -> str | int | None:
    """The key of an HTTP or command tool, such as `url`, that a place is under."""
    in_tool = place[:2] in (("tools", "http"), ("tools", "commands")) and len(place) > 3
    return place[3] if in_tool else None


def _may_hold_placeholders(place: Place) -> bool:
    return _key_of_tool(place) in _TEMPLATE_KEYS or is_helper_argument(place)


def _is_json(place: Place) -> bool:
    """Whether a place holds JSON of any shape, so that no key of Sayso's decides a value's type."""
    return _key_of_tool(place) in ("body", "parameters") or is_helper_argument(place) or "extra_body" in place[1:-1]


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1
