"""Names in the file that must mean something: agents, groups, tools.

These checks read the raw data, so that a fault in one key does not hide a fault in the next.
"""

import re
import unicodedata
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase

from bot.config.document import Document, Place, label
from bot.rules.people import ANYONE, REQUESTER, is_email, is_user_id
from bot.text.spelling import closest, nearly_matches, suggest
from bot.tools.builtin.external import REQUEST

RESERVED = ("help", "list", "status", "cancel", "freeze", "unfreeze")
_PEOPLE = [
    ("default_approvers",),
    ("admins",),
    ("agents", "*", "users"),
    ("rules", "*", "approvers"),
    ("rules", "*", "all_of"),
    ("rules", "*", "all_of", "*"),
    ("rules", "*", "escalate", "to"),
]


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
    names = [str(place[-1]) for place, _ in document.find("agents", "*")]
    for place, child in document.strings("agents", "*", "subagents"):
        if child not in names:
            document.report(place, f"{child!r} is not an agent. {suggest(child, names)}")


def check_people(document: Document) -> None:
    groups = [f"@{place[-1]}" for place, _ in document.find("groups", "*")]
    for place, _ in document.find("groups", "*"):
        if not re.fullmatch(r"[^@\s]+", str(place[-1])):
            document.note(document.lines[place], f"{label(place)} is not a group name. Write one word, without the @.")
    for pattern in _PEOPLE:
        senseless = {"admins": (REQUESTER, ANYONE), "users": (REQUESTER,)}.get(pattern[-1], ())
        words = [word for word in (REQUESTER, ANYONE) if word not in senseless]
        for place, written in document.strings(*pattern):
            name = written.strip()
            if name.lower() in senseless:
                document.report(place, f"{name!r} makes no sense in {pattern[-1]}. Name user ids or a '@group'.")
            elif name in groups or name.lower() in words or is_user_id(name) or is_email(name):
                continue
            elif "," in name:
                document.report(place, f"{name!r} is read as one name. Write a list in brackets: [a, b].")
            elif name.lower() in ("@here", "@channel", "@everyone"):
                document.report(place, f"{name!r} is not a group. Write a '@group', or anyone for every full member.")
            elif name.startswith("@"):
                # Any other is a Slack user group.
                if match := closest(name, [*groups, *words]):
                    by_id = "For a Slack user group of that name, write its id, as in '@S012AB3CD'."
                    document.report(place, f"{name!r} is not a group. Did you mean {match!r}? {by_id}")
                elif is_user_id(name[1:]) and re.search(r"\d", name):
                    document.report(place, f"{name!r} is not a group. Write a user id without the @.")
            elif match := closest(name, [*groups, *words]):
                document.report(place, f"{name!r} names nobody. Did you mean {match!r}?")


def check_globs(document: Document, tools: Collection[str] | None, unseen: Callable[[str], bool]) -> None:
    """A misspelt rule would leave its tool to a later one. `tools` is None when some failed to load.

    `unseen` says whether a glob may be meant for an MCP server that has not listed its tools.
    """
    for_keys = rules_for_keys(document)
    for place, glob in [*document.strings("agents", "*", "tools"), *document.strings("rules", "*", "tool")]:
        outside = place[:2] in for_keys or (place[0], glob) == ("rules", REQUEST)
        if not re.fullmatch(r"([\w*?-]|\[!?[\w-]+\])+", glob, re.ASCII):
            document.report(
                place, f'{glob!r} can match no tool\'s name. Write a name, a glob such as "drop_*", or a list: [a, b].'
            )
        elif tools is None or outside or unseen(glob) or any(fnmatchcase(name, glob) for name in tools):
            continue
        elif not re.search(r"[*?\[]", glob):
            hint = suggest(glob, tools) or "List the file that defines it under `tools: python:`."
            document.report(place, f"{glob!r} is not a tool. {hint}")
        elif near := [name for name in tools if nearly_matches(name, glob)]:
            document.report(place, _near_miss(glob, "tool", near[0]))


def check_rule_agents(document: Document) -> None:
    agents = agent_names(document)
    for place, written in document.strings("rules", "*", "agent") if agents else ():
        glob = unicodedata.normalize("NFC", written)
        if any(fnmatchcase(name, glob) for name in agents) or _may_name_a_key(glob, agents):
            continue
        if not re.fullmatch(r"([\w*?-]|\[!?[\w-]+\])+", glob):
            document.report(place, f"{written!r} can match no agent's name. Write a name, a glob, or a list: [a, b].")
        elif not re.search(r"[*?\[]", glob):
            document.report(place, f"{written!r} is not an agent. {suggest(glob, agents)}")
        elif near := [name for name in agents if nearly_matches(name, glob)]:
            document.report(place, _near_miss(written, "agent", near[0]))


def rules_for_keys(document: Document) -> set[Place]:
    """Keys are in the database, and their tools are elsewhere, so the file cannot be held against either."""
    agents = agent_names(document)
    return {at[:2] for at, glob in document.strings("rules", "*", "agent") if _may_name_a_key(glob, agents)}


def _may_name_a_key(glob: str, agents: list[str]) -> bool:
    """A name that is close to one of our agents' is taken for a misspelling."""
    ours = any(nearly_matches(name, glob) for name in agents)
    misspelt = not re.search(r"[*?]", glob) and closest(glob, agents)
    return bool(re.fullmatch(r"([a-z0-9_*?-]|\[[a-z0-9]\])+", glob)) and not (ours or misspelt)


def agent_names(document: Document) -> list[str]:
    return [unicodedata.normalize("NFC", str(place[-1])) for place, _ in document.find("agents", "*")]


def _near_miss(glob: str, kind: str, name: str) -> str:
    problem = f"{glob!r} matches no {kind}, though it nearly matches {name!r}. Spell it alike"
    exact = re.sub(r"[^\W_]", r"[\g<0>]", glob, count=1)
    return f"{problem}." if nearly_matches(name, exact) else f"{problem}, or write {exact!r} if it is right."
