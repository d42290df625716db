"""Checking that the names in the config mean something: agents, people, groups and tools.

These checks read the raw data, so that a fault in one key does not hide a fault in the next.
"""

import re
import unicodedata
from collections.abc import Callable, Collection

from bot.config.checks.names import has_wildcards, matches_any, misspelling_of
from bot.config.document import Document, Place, label
from bot.rules.people import ANYONE, REQUESTER, is_email, is_service, is_user_id
from bot.text.spelling import closest, nearly_matches, suggest
from bot.tools.builtin.external import REQUEST

RESERVED = ("help", "list", "status", "cancel", "freeze", "unfreeze")
_GLOB = r"([\w*?-]|\[!?[\w-]+\])+"
_PEOPLE = [
    ("default_approvers",),
    ("admins",),
    ("agents", "*", "users"),
    ("rules", "*", "users"),
    ("rules", "*", "approvers"),
    ("rules", "*", "all_of"),
    ("rules", "*", "all_of", "*"),
    ("rules", "*", "escalate", "to"),
    ("rules", "*", "escalate", "*", "to"),
]


def check_agents(document: Document, *, has_model: bool) -> None:
    """Report agents with an unusable name, with no model, or with a sub-agent that does not exist."""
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
    """Report bad group names, and each entry in a list of people that is probably a mistake."""
    groups = []
    for place, _ in document.find("groups", "*"):
        groups.append(f"@{place[-1]}")
        if not re.fullmatch(r"[^@\s]+", str(place[-1])):
            document.note(document.lines[place], f"{label(place)} is not a group name. Write one word, without the @.")
    looked_up = [f"@{place[-1]}" for place, group in document.find("groups", "*") if isinstance(group, dict)]
    for pattern in _PEOPLE:
        for place, written in document.strings(*pattern):
            if pattern[-1] in ("admins", "users") and written.strip() in looked_up:
                problem = f"{written!r} is looked up only for cards, so it cannot stand in {pattern[-1]}."
                document.report(place, f"{problem} Name user ids, a listed group or a Slack user group.")
            elif mistake := _person_problem(written.strip(), pattern[-1], groups):
                document.report(place, mistake)


def _person_problem(name: str, key: str, groups: list[str]) -> str | None:
    senseless = {"admins": (REQUESTER, ANYONE), "users": (REQUESTER,)}.get(key, ())
    if name.lower() in senseless:
        return f"{name!r} makes no sense in {key}. Name user ids or a '@group'."
    words = [word for word in (REQUESTER, ANYONE) if word not in senseless]
    if name in groups or name.lower() in words or is_user_id(name) or is_email(name) or is_service(name.lower()):
        return None
    if "," in name:
        return f"{name!r} is read as one name. Write a list in brackets: [a, b]."
    if name.lower() in ("@here", "@channel", "@everyone"):
        return f"{name!r} is not a group. Write a '@group', or anyone for every full member."
    meant = closest(name, [*groups, *words])
    if not name.startswith("@"):
        return f"{name!r} names nobody. Did you mean {meant!r}?" if meant else None
    if meant:
        by_id = "For a Slack user group of that name, write its id, as in '@S012AB3CD'."
        return f"{name!r} is not a group. Did you mean {meant!r}? {by_id}"
    if is_user_id(name[1:]) and re.search(r"\d", name):
        return f"{name!r} is not a group. Write a user id without the @."
    return None  # A Slack user group.


def check_globs(document: Document, tools: Collection[str] | None, may_be_unlisted: Callable[[str], bool]) -> None:
    """Report misspelt tools in agents and rules. Such a rule would leave its tool to a later one.

    `tools` is None when some failed to load. `may_be_unlisted` says whether a glob may be meant for an MCP server
    that has not listed its tools.
    """
    for_keys = rules_for_keys(document)
    for place, glob in [*document.strings("agents", "*", "tools"), *document.strings("rules", "*", "tool")]:
        for_outside_agent = place[:2] in for_keys or (place[0] == "rules" and glob == REQUEST)
        if not re.fullmatch(_GLOB, glob, re.ASCII):
            document.report(
                place, f'{glob!r} can match no tool\'s name. Write a name, a glob such as "drop_*", or a list: [a, b].'
            )
        elif tools is None or for_outside_agent or may_be_unlisted(glob) or matches_any(glob, tools):
            continue
        elif not has_wildcards(glob):
            hint = suggest(glob, tools) or "List the file that defines it under `tools: python:`."
            document.report(place, f"{glob!r} is not a tool. {hint}")
        elif meant := misspelling_of(glob, tools):
            document.report(place, _near_miss(glob, "tool", meant))


def check_rule_agents(document: Document) -> None:
    """Report misspelt agents in rules."""
    agents = agent_names(document)
    if not agents:
        return
    for place, written in document.strings("rules", "*", "agent"):
        glob = unicodedata.normalize("NFC", written)
        if matches_any(glob, agents) or _may_name_a_key(glob, agents):
            continue
        if not re.fullmatch(_GLOB, glob):
            document.report(place, f"{written!r} can match no agent's name. Write a name, a glob, or a list: [a, b].")
        elif not has_wildcards(glob):
            document.report(place, f"{written!r} is not an agent. {suggest(glob, agents)}")
        elif meant := misspelling_of(glob, agents):
            document.report(place, _near_miss(written, "agent", meant))


def rules_for_keys(document: Document) -> set[Place]:
    """Find the rules that may be for an API key.

    Keys are in the database, and their tools are elsewhere, so the file cannot be checked against either.
    """
    agents = agent_names(document)
    return {place[:2] for place, glob in document.strings("rules", "*", "agent") if _may_name_a_key(glob, agents)}


def _may_name_a_key(glob: str, agents: list[str]) -> bool:
    """Whether it has the form of a key's name. One that is close to an agent's is taken for a misspelling."""
    if not re.fullmatch(r"([a-z0-9_*?-]|\[[a-z0-9]\])+", glob):
        return False
    if any(nearly_matches(name, glob) for name in agents):
        return False
    return "*" in glob or "?" in glob or not closest(glob, agents)


def agent_names(document: Document) -> list[str]:
    return [unicodedata.normalize("NFC", str(place[-1])) for place, _ in document.find("agents", "*")]


def _near_miss(glob: str, kind: str, name: str) -> str:
    problem = f"{glob!r} matches no {kind}, though it nearly matches {name!r}. Spell it alike"
    exact = re.sub(r"[^\W_]", r"[\g<0>]", glob, count=1)
    return f"{problem}." if nearly_matches(name, exact) else f"{problem}, or write {exact!r} if it is right."


def check_rule_ids(document: Document) -> None:
    """Report an id that two rules have, since it stands for one rule in the audit log."""
    seen = set()
    for place, rule_id in document.strings("rules", "*", "id"):
        if rule_id in seen:
            document.report(place, f"An earlier rule has the id {rule_id!r} too. Give each its own.")
        seen.add(rule_id)
