"""The slash command."""

from typing import Any

from bot.agent import progress
from bot.agent.definition import Agent
from bot.approvals.people import includes
from bot.slack.api import SlackError
from bot.slack.connection import Slack
from bot.slack.text import escape, shorten
from bot.slack.typed import Task, parse_command
from storage import receipts

TRY_AGAIN = "Slack could not tell me who you are just now, so nothing has changed. Please try again."


def on_command(slack: Slack, workspace: str, body: dict[str, Any]) -> str | None:
    """Returns a private reply, as mrkdwn. A run that starts needs none: its status message follows."""
    engine, command = slack.engine, escape(body["command"])
    task = parse_command(body.get("text", ""), [agent.name for agent in engine.agents])
    if not isinstance(task, Task):
        return _help(command, list(engine.agents))
    agent = engine.agent(task.agent)
    assert agent is not None
    if not task.text:
        return f"What should *{escape(agent.name)}* do? Type `{command} {escape(agent.name)}` and then the task."
    try:
        person = slack.directory.person(workspace, body["user_id"], agent.users, engine.policy.groups)
    except SlackError:
        return TRY_AGAIN

    with engine.database.transaction() as tx:
        if not includes(agent.users, person, engine.policy.groups):
            tx.audit(workspace, "run.refused", agent=agent.name, by=person.id)
            return (
                f"You may not start *{escape(agent.name)}*. Whoever runs Sayso can add your member id to its `users`."
            )
        # Slack accepts a signed request again for five minutes, and so would we.
        if not body.get("trigger_id") or receipts.is_first(tx, workspace, body["trigger_id"]):
            where = body["channel_id"]
            progress.start(
                tx, agent, task.text, workspace=workspace, owner="server", requester=person.id, channel=where
            )
    return None


def _help(command: str, agents: list[Agent]) -> str:
    lines = [
        f"`{command} [agent] task` starts a run. Steps that need a person wait on a card in the run's thread.",
        f"`{command} help` shows this.",
        "*Agents*",
    ]
    room = min(200, 3000 // len(agents))
    for agent in agents:
        default = " (the default)" if agent is agents[0] else ""
        about = f": {escape(shorten(' '.join(agent.description.split()), room))}" if agent.description else ""
        lines.append(f"• `{escape(agent.name)}`{default}{about}")
    return "\n".join(lines)
