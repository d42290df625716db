"""Checking what the config's rules say of arguments against the schemas of the tools that they match."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from pydantic import ValidationError

from bot.config.checks import schemas
from bot.config.checks.groups_and_steps import check_lookups, lookup_problems, paging_problems
from bot.config.checks.known_tools import KnownTools
from bot.config.checks.previews import preview_problems
from bot.config.checks.references import agent_names, rules_for_keys
from bot.config.document import Document, Place
from bot.rules.cel import conditions
from bot.rules.cel.conditions import Condition
from bot.rules.rules import Rule
from bot.text.spelling import suggest
from bot.tools import Tool

_KEYS_THAT_NAME_ARGUMENTS = (("secret",), ("editable",), ("grant", "same"))


def check_arguments(document: Document, known: KnownTools) -> None:
    """Report arguments that a rule's tools lack, and conditions that cannot work on their types."""
    for_keys = rules_for_keys(document)

    def tools_of_rule(place: Place) -> list[Tool]:
        """The tools of the rule that holds this place. Empty unless all of them are known."""
        rule = place[:2]
        globs = [glob for at, glob in document.strings("rules", "*", "tool") if at[:2] == rule]
        if rule in for_keys or any(map(known.may_be_unlisted, globs)):
            return []
        return [tool for tool in known.by_name.values() if any(fnmatchcase(tool.name, glob) for glob in globs)]

    _check_named_arguments(document, tools_of_rule)
    _check_budgets(document, tools_of_rule)
    if not known.by_name:
        return
    _check_helper_calls(document, tools_of_rule, known)
    tool_names = [] if known.may_be_unlisted("*") else list(known.by_name)
    for place, source in document.find("rules", "*", "when"):
        if not isinstance(source, str) or place in document.faulty or place[:2] in for_keys:
            continue
        condition = conditions.parse(conditions.check(source))
        for problem in _condition_problems(condition, tools_of_rule(place), tool_names, agent_names(document)):
            document.report(place, f"'when': {problem}")


def _check_helper_calls(document: Document, tools_of_rule: Callable[[Place], list[Tool]], known: KnownTools) -> None:
    lookups = check_lookups(document, known)
    for place, written in document.find("rules", "*"):
        try:
            rule = Rule.model_validate(written)
        except ValidationError:
            continue  # It has been reported.
        covered = tools_of_rule(place)
        for inner, problem in (
            *preview_problems(rule, covered, known),
            *paging_problems(rule, covered, known),
            *lookup_problems(rule, covered, lookups),
        ):
            document.report((*place, *inner), problem)


def _check_named_arguments(document: Document, tools_of_rule: Callable[[Place], list[Tool]]) -> None:
    secret_by_rule = {
        (tool.name, name) for place, name in document.strings("rules", "*", "secret") for tool in tools_of_rule(place)
    }

    def always_secret(name: str, tools: list[Tool]) -> bool:
        taking = [tool for tool in tools if schemas.may_take(tool, name)]
        return bool(taking) and all(
            (tool.name, name) in secret_by_rule or schemas.is_declared_secret(tool, name) for tool in taking
        )

    for key in _KEYS_THAT_NAME_ARGUMENTS:
        for place, name in document.strings("rules", "*", *key):
            if place[:3] in document.faulty:
                continue
            tools = tools_of_rule(place)
            if schemas.is_unknown_argument(name, tools):
                document.report(place, schemas.not_an_argument(name, tools))
            elif key == ("editable",) and always_secret(name, tools):
                document.report(place, f"{name!r} is secret, and a box to edit it would show it. Remove it here.")


def _check_budgets(document: Document, tools_of_rule: Callable[[Place], list[Tool]]) -> None:
    for key in ("sum", "per"):
        for place, source in document.strings("rules", "*", "budget", key):
            tools, expression = tools_of_rule(place), conditions.parse(source.strip())
            for name in expression.arguments:
                if schemas.is_unknown_argument(name, tools):
                    document.report(place, f"{key!r}: {schemas.not_an_argument(name, tools)}")
            if key == "sum" and tools and all(schemas.is_never_a_number(expression, tool) for tool in tools):
                document.report(place, f"'sum': for {tools[0].name}, this is no number. Name an amount, or remove it.")


def _condition_problems(
    condition: Condition, tools: list[Tool], tool_names: list[str], agents: list[str]
) -> Iterator[str]:
    for name in condition.arguments:
        if schemas.is_unknown_argument(name, tools):
            yield schemas.not_an_argument(name, tools)

    possible_values = {"tool": tool_names, "agent": agents}
    possible_values |= {f"args.{name}": schemas.allowed_values(name, tools) for name in condition.arguments}
    for name, values in possible_values.items():
        for text in condition.compared_with(name):
            if values and text not in values:
                yield f"{name} is never {text!r}. {suggest(text, values)}"

    concerned = [tool for tool in tools if all(schemas.may_take(tool, name) for name in condition.arguments)]
    faults = [schemas.wrong_kind(condition, tool) for tool in concerned]
    if faults and all(faults):
        yield f"for {concerned[0].name}, {faults[0]}."
