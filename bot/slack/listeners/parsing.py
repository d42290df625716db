"""What a person meant, from the text that Slack sends for a command or a message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_SUBCOMMANDS = ("list", "status", "cancel", "freeze", "unfreeze")
_TOKEN = re.compile(r"<([^<>|\s]+)(?:\|([^<>]*))?>")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?://)?", re.IGNORECASE)
# Slack's clients put these in place of what was typed.
_PLAIN_CHARACTERS = str.maketrans(
    dict.fromkeys("\u00a0\u2007\u202f", " ") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‘’‚‛", "'")
)


@dataclass(frozen=True)
class Subcommand:
    """One of Sayso's own commands, standing alone. With more after it ("cancel order 1042"), it is a task."""

    name: str
    run_id: str | None = None


@dataclass(frozen=True)
class AgentTask:
    """`/agent [agent] <task>`. The text is empty when only an agent's name was typed."""

    agent: str
    text: str


def as_typed(text: str) -> str:
    """Undo Slack's encoding. Call it once: a second pass would decode what the person really typed."""
    plain = _TOKEN.sub(_decode_token, text).translate(_PLAIN_CHARACTERS)
    return plain.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def parse_command(text: str, agents: Sequence[str]) -> Subcommand | AgentTask:
    """Read a command's text, as Slack sent it. The task comes back `as_typed`; the first agent is the default."""
    typed = as_typed(text).strip()
    bare = typed.casefold().rstrip(":,.!?")
    if bare in ("help", "--help", "-h") or typed in ("", "?"):
        return Subcommand("help")
    if bare in _SUBCOMMANDS:
        return Subcommand(bare)
    if cancel := re.fullmatch(r"cancel\s+(?:run\s+)?`?([0-9a-f]{16})`?", bare):
        return Subcommand("cancel", cancel[1])
    word, *rest = typed.split(maxsplit=1)
    name = word.rstrip(":,")
    named = [agent for agent in agents if agent.casefold() == name.casefold()]
    if named:
        return AgentTask(name if name in named else named[0], "".join(rest))
    return AgentTask(agents[0], typed)


def _decode_token(token: re.Match[str]) -> str:
    """Turn one of Slack's `<target|label>` mentions or links into plain text."""
    target, label = token[1], token[2] or ""
    if target[0] in "@#":
        return _named(target[0], target[1:], label)
    if target.startswith("!subteam^"):
        return _named("@", target.removeprefix("!subteam^"), label)
    if target in ("!here", "!channel", "!everyone"):
        return "@" + target[1:]
    if target[0] == "!":
        return label or token[0]
    scheme = _SCHEME.match(target)
    if not scheme:
        return token[0]
    address = target[scheme.end() :]
    # Slack links a typed example.com by itself, and keeps what was typed as the label.
    if label in (target, address) or (scheme[0] == "tel:" and label and _digits(label) == _digits(address)):
        return label
    shown = address if scheme[0] in ("mailto:", "tel:") else target
    return f"{label} ({shown})" if label else shown


def _named(sign: str, slack_id: str, label: str) -> str:
    return f"{sign}{label.removeprefix(sign)} ({slack_id})" if label else sign + slack_id


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
