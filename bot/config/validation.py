"""Validating the file's keys and values, with pydantic's complaints in plain words."""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot.config.document import Document, Place, label
from bot.config.sections import AgentSection, Sections, SlackSection, ToolsSection
from bot.config.tools.commands import CommandSection
from bot.config.tools.http import HttpSection
from bot.config.triggers import TriggerSection
from bot.limits import Limits
from bot.models import Model
from bot.rules.budgets import Budget
from bot.rules.escalation import PagingCall
from bot.rules.lookups import Lookup
from bot.rules.preview import PreviewCall
from bot.rules.requirement import GrantRule
from bot.rules.rules import Rule
from bot.text.sentences import as_sentence
from bot.text.spelling import closest, suggest

KeysAt = Callable[[Place], list[str]]
"""Gives the keys that a place may hold."""

_IF_MISSING = {
    "expect": "Say what the rules should do, such as `expect: {action: ask}`.",
    "agents": "Add at least one, such as `agents: {assistant: {prompt: You help.}}`.",
    "default_approvers": "Say who approves a call that no rule covers, such as `default_approvers: [U012AB3CD]`.",
    "action": "Add `action: allow`, `ask` or `deny`.",
    "run": "List the program and its arguments, such as `run: [kubectl, get, pods]`.",
    "agent": "Name the agent to start, such as `agent: triage`.",
    "channel": "Say where its runs are shown, such as `channel: C012AB3CD`.",
    "task": "Say what the agent should do, such as `task: Remove stale previews.`",
    "after": "Say how long to wait, such as `after: 4h`.",
    "to": 'Say who may then approve as well, such as `to: ["@leads"]`, or page somebody with `call`.',
    "pick": "Say where the tool's answer has the user ids or emails, such as `pick: result.users.map(u, u.email)`.",
    "max": "Say the most that calls may add up to, such as `max: 200`.",
    "over": "Say how far back the total reaches, such as `over: 24h`.",
    "for": "Say how long a grant lasts, such as `for: 1h`.",
    "same": "List the arguments that later calls must repeat, such as `same: [namespace]`. With [], all may vary.",
}
_EXPECTED = {
    "string_type": "must be text. Put it in quotes, and indent nothing under it.",
    "tuple_type": "must be a list. Write [a, b], or start each item's line with a dash.",
    "dict_type": "must hold names with their values. Write each as `name: value` on an indented line.",
    "too_short": "is empty. Add at least one entry.",
    "greater_than_equal": "is too small. Write 1 or more.",
    "greater_than": "is too small. Write a number above 0.",
    **dict.fromkeys(("decimal_parsing", "decimal_type", "finite_number"), "must be a number, such as 200 or 49.95."),
    "string_too_short": "is empty. Give it a value.",
    **dict.fromkeys(("int_type", "int_parsing"), "must be a whole number. Write only digits."),
    **dict.fromkeys(("bool_type", "bool_parsing"), "is neither true nor false. Write one of them."),
}


def read_sections(document: Document) -> Sections | None:
    """Give the validated sections, or report each problem to the document and give None."""
    for _, section in chain(document.find("model"), document.find("agents", "*", "model"), document.find("rules", "*")):
        for key in ("style", "action"):
            if isinstance(section, dict) and isinstance(section.get(key), str):
                section[key] = section[key].strip().lower()
    try:
        return Sections.model_validate(document.data)
    except ValidationError as error:
        report_errors(document, error, _keys)
        return None


def report_errors(document: Document, error: ValidationError, keys: KeysAt, under: Place = ()) -> None:
    """Report each of pydantic's complaints about the data at the place `under`."""
    problems = error.errors(include_url=False)
    for problem in problems:
        problem["loc"] = (*under, *problem["loc"])
    misspelt = {
        (*problem["loc"][:-1], closest(str(problem["loc"][-1]), keys(problem["loc"][:-1])))
        for problem in problems
        if problem["type"] == "extra_forbidden"
    }
    for problem in problems:
        place = problem["loc"] if problem["type"] == "missing" else document.nearest(problem["loc"])
        # A list whose only item is wrong is also "too short", and a misspelt key is also "missing".
        emptied = problem["type"] == "too_short" and problem["input"]
        meant_as_call = place[-1:] == ("to",) and (*place[:-1], "call") in misspelt
        only_misspelt = (place in misspelt or meant_as_call) and place not in document.lines
        if emptied or only_misspelt:
            continue
        if problem["type"] == "extra_forbidden":
            document.faulty.discard(place)  # An unknown key is reported even if its value has a problem too.
        document.report(place, _describe(problem, place, keys))


def _describe(problem: ErrorDetails, place: Place, keys: KeysAt) -> str:
    kind, name = problem["type"], label(place)
    if kind == "extra_forbidden":
        key = str(place[-1])
        hint = "Put a space after the colon." if ":" in key else suggest(key, keys(place[:-1]))
        return f"Unknown key {name}. {hint}"
    if kind == "missing":
        return f"{name} is missing. {_IF_MISSING.get(str(place[-1]), 'Add it.')}"
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        return f"{name} has an unknown value. {suggest(str(problem['input']), choices)}"
    if kind == "model_type":
        return f"{name} must hold keys with their values. Use these: {', '.join(keys(place))}."
    if kind in ("less_than_equal", "too_long"):
        return f"{name} is too large. The most is {problem['ctx'].get('le') or problem['ctx']['max_length']}."
    if kind == "value_error":
        said = as_sentence(str(problem["ctx"]["error"]))
        return f"{name}: {said}" if said[:1].islower() or said[:1] == "`" else said
    return f"{name} {_EXPECTED[kind]}" if kind in _EXPECTED else f"{name} is not valid. {problem['msg']}."


def _keys(place: Place) -> list[str]:
    section: Any
    match place:
        case ("model",) | ("agents", _, "model"):
            section = Model
        case ("agents", _):
            section = AgentSection
        case ("rules", _):
            section = Rule
        case ("rules", _, "escalate") | ("rules", _, "escalate", int()):
            return ["after", "to", "call"]
        case ("rules", _, "escalate", *_, "call"):
            section = PagingCall
        case ("groups", _):
            section = Lookup
        case ("rules", _, "grant"):
            section = GrantRule
        case ("rules", _, "budget"):
            section = Budget
        case ("rules", _, "preview"):
            section = PreviewCall
        case ("tools",):
            section = ToolsSection
        case ("tools", "http", _):
            section = HttpSection
        case ("tools", "commands", _):
            section = CommandSection
        case ("triggers", _):
            section = TriggerSection
        case ("slack",):
            section = SlackSection
        case ("limits",):
            section = Limits
        case _:
            section = Sections
    return [field.alias or name for name, field in section.model_fields.items()]
