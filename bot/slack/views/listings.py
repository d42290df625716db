"""The private replies to `help`, `list` and `status`."""

from collections.abc import Sequence

from bot.runs.definition import Agent
from bot.slack.blocks.post import Post
from bot.slack.blocks.text import escape, section, shorten
from bot.slack.views import run as run_view
from storage.tables.runs import RunRow

_PARAGRAPH_SIZE = 1500


def help_text(agents: Sequence[Agent], prefix: str) -> Post:
    """Explain the commands. `prefix` is what is typed before each: the slash command, or nothing in a mention."""
    return _in_paragraphs(
        [
            "I run agents. Steps that need a person wait on a card in the run's thread. Mention me there to follow up.",
            "",
            f"• `{prefix}[agent] task` starts a run. So does a mention or a DM",
            f"• `{prefix}status` shows your runs, or with an id that one",
            f"• `{prefix}cancel` cancels your run. Add an id or `all`, or say it in the run's thread",
            f"• `{prefix}list` shows the agents",
            f"• `{prefix}freeze` stops every tool that changes anything, until `{prefix}unfreeze`. For admins",
            "",
            *_agent_lines(agents),
        ]
    )


def agent_list(agents: Sequence[Agent]) -> Post:
    return _in_paragraphs(_agent_lines(agents))


def run_list(heading: str, runs: list[RunRow]) -> Post:
    return Post(heading, [section(heading), *(block for run in runs for block in run_view.summary(run))])


def _agent_lines(agents: Sequence[Agent]) -> list[str]:
    lines = ["*Agents*"]
    room = min(200, 3000 // len(agents))
    for agent in agents:
        default = " (the default)" if agent is agents[0] else ""
        about = f": {escape(shorten(' '.join(agent.description.split()), room))}" if agent.description else ""
        lines.append(f"• `{escape(agent.name)}`{default}{about}")
    return lines


def _in_paragraphs(lines: list[str]) -> Post:
    """Group whole lines into paragraphs that fit Slack's sections."""
    paragraphs = [""]
    for line in lines:
        if len(paragraphs[-1]) + len(line) > _PARAGRAPH_SIZE:
            paragraphs.append("")
        paragraphs[-1] += line + "\n"
    return Post(lines[0], [section(paragraph.strip()) for paragraph in paragraphs if paragraph])
