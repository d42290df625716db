"""What a person meant, from the text that Slack sends for a command or a message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.slack.blocks.reading import as_typed

_SUBCOMMANDS = {
    "help": r"help|--help|-h",
    "list": r"list(?: agents)?",
    "status": r"status(?: all)?",
    "cancel": r"(?:(?:no|wait|oops|sorry|actually) )*(?:cancel|stop|abort)"
    r"(?: it|(?: this| that)(?: one)?|(?: this| that| the| my)? run)?",
    "freeze": r"freeze",
    "unfreeze": r"unfreeze",
}
"""The ways to write each, as `_normalised` leaves it."""
_ABOUT_A_RUN = re.compile(
    r"(?P<verb>cancel|stop|abort|status)(?: of| for)?(?P<says_run>(?: the| my)? run(?: id)?)? #?(?P<id>[0-9a-f]{4,16})"
)
_COURTESIES = ("please", "pls", "plz", "thanks", "thx")


@dataclass(frozen=True)
class AgentTask:
    """`/agent [agent] <task>`. The text is empty when only an agent's name was typed."""

    agent: str
    text: str


@dataclass(frozen=True)
class Subcommand:
    """One of Sayso's own commands. With other words after it ("cancel order 1042"), it is a task."""

    name: str
    run_id: str | None = None
    """A run's id, or the start of one."""
    every_run: bool = False
    page: int = 1
    or_task: AgentTask | None = None
    """What was meant if no run has that id, where it could as well be an order's number or a word."""


def parse_command(text: str, agents: Sequence[str]) -> Subcommand | AgentTask:
    """Read a command's text, as Slack sent it. The task comes back `as_typed`; the first agent is the default."""
    typed = as_typed(text).strip()
    if typed in ("", "?"):
        return Subcommand("help")
    task, words = _read_task(typed, agents), _normalised(typed)
    for name, spellings in _SUBCOMMANDS.items():
        if re.fullmatch(spellings, words):
            return Subcommand(name)
    if re.fullmatch(r"(?:cancel|stop|abort) (?:everything|all(?: of)?(?: my)?(?: runs)?)", words):
        return Subcommand("cancel", every_run=True)
    if paged := re.fullmatch(r"status page ([0-9]{1,6})", words):
        return Subcommand("status", page=int(paged[1]))
    if about := _ABOUT_A_RUN.fullmatch(words):
        run_id = about["id"]
        is_mixed = not (run_id.isdecimal() or run_id.isalpha())
        may_be_a_container = about["verb"] in ("stop", "abort")
        looks_like_an_id = len(run_id) == 16 or (is_mixed and len(run_id) >= 6)
        surely_an_id = about["says_run"] or (looks_like_an_id and not may_be_a_container)
        name = "status" if about["verb"] == "status" else "cancel"
        return Subcommand(name, run_id, or_task=None if surely_an_id else task)
    return task


def _normalised(typed: str) -> str:
    """A command without its capitals, formatting, closing punctuation and courtesies."""
    words = re.sub(r"[`*_,:]", " ", typed.casefold()).rstrip(".!?… ").split()
    return " ".join(word for word in words if word not in _COURTESIES).removesuffix(" now")


def _read_task(typed: str, agents: Sequence[str]) -> AgentTask:
    word, *rest = typed.split(maxsplit=1)
    name = word.rstrip(":,")
    named = [agent for agent in agents if agent.casefold() == name.casefold()]
    if named:
        return AgentTask(name if name in named else named[0], "".join(rest))
    return AgentTask(agents[0], typed)
