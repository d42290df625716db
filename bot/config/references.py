"""Names in the file that must mean something: agents, groups, tools.

These checks read the raw data, so that a fault in one key does not hide a fault in the next.
"""

import re
import unicodedata
from collections.abc import Collection
from fnmatch import fnmatchcase

from bot.approvals.people import ANYONE, REQUESTER, is_user_id
from bot.config.document import Document, closest, label, suggest

RESERVED = ("help", "list", "status", "cancel", "freeze", "unfreeze")
_PEOPLE = [("default_approvers",), ("admins",), ("rules", "*", "approvers"), ("agents", "*", "users")]


def check_agents(document: Document, *, has_model: bool) -> None:
    seen: dict[str, str] = {}
    has_model = has_model or any(document.find("model"))
    for place, agent in document.find("agents", "*"):
        name, line = place[-1], document.lines[place]
        if not isinstance(name, str):
            continue
        if not re.fullmatch(r"\w[\w-]*", unicodedata.normalize("NFC", name)):
            document.note(line, f"The agent name {label(place)} is not one word. Use letters, digits, _ and -.")
        elif name.casefold() in RESERVED:
            document.note(line, f"`/agent {name.casefold()}` is a built-in command. Give this agent another name.")
        elif (first := seen.setdefault(name.casefold(), name)) != name:
            document.note(line, f"The agents {first!r} and {name!r} differ only in case. Rename one.")
        if not has_model and isinstance(agent, dict) and "model" not in agent:
            document.note(line, f"Agent {name!r} has no model. Add `model:` with a style and a name, here or on top.")


def check_people(document: Document) -> None:
    groups = [f"@{place[-1]}" for place, _ in document.find("groups", "*")]
    for place, _ in document.find("groups", "*"):
        if not re.fullmatch(r"[^@\s]\S*", str(place[-1])):
            document.note(document.lines[place], f"{label(place)} is not a group name. Write one word, without the @.")
    for pattern in _PEOPLE:
        senseless = {"admins": (REQUESTER, ANYONE), "users": (REQUESTER,)}.get(pattern[-1], ())
        words = [word for word in (REQUESTER, ANYONE) if word not in senseless]
        for place, written in document.strings(*pattern):
            name = written.strip()
            if name.lower() in senseless:
                document.report(place, f"{name!r} makes no sense in {pattern[-1]}. Name user ids or a '@group'.")
            elif name in groups or name.lower() in words or is_user_id(name):
                continue
            elif "," in name:
                document.report(place, f"{name!r} is read as one name. Write a list in brackets: [a, b].")
            elif name.startswith("@"):
                hint = suggest(name, [*groups, *words], "Define it under `groups`, or write a user id.")
                document.report(place, f"{name!r} is not a group. {hint}")
            elif match := closest(name, [*groups, *words]):
                document.report(place, f"{name!r} names nobody. Did you mean {match!r}?")


def check_globs(document: Document, tools: Collection[str] | None) -> None:
    """A misspelt rule would leave its tool to a later one. `tools` is None when some failed to load."""
    for place, glob in [*document.strings("agents", "*", "tools"), *document.strings("rules", "*", "tool")]:
        if not re.fullmatch(r"([\w*?-]|\[!?[\w-]+\])+", glob, re.ASCII):
            document.report(
                place, f'{glob!r} can match no tool\'s name. Write a name, a glob such as "drop_*", or a list: [a, b].'
            )
        elif tools is None or any(fnmatchcase(name, glob) for name in tools):
            continue
        elif not re.search(r"[*?\[]", glob):
            hint = suggest(glob, tools) or "List the file that defines it under `tools: python:`."
            document.report(place, f"{glob!r} is not a tool. {hint}")
        elif near := [name for name in tools if fnmatchcase(_loosely(name), _loosely(glob))]:
            document.report(place, f"{glob!r} matches no tool, though it nearly matches {near[0]!r}. Spell it alike.")


def _loosely(name: str) -> str:
    return name.lower().replace("-", "_")
