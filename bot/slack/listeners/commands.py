"""The slash command. Its tasks and subcommands also work in a mention or a DM."""

from typing import Any

from bot.rules.people import Person
from bot.runs.definition import Agent
from bot.runs.directory import DirectoryUnavailable
from bot.runs.start import NotAllowed, Source, TooMany, identify_requester, start_run
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.text import escape
from bot.slack.connection import Slack
from bot.slack.delivery.ephemeral import TRY_AGAIN
from bot.slack.listeners import run_commands
from bot.slack.listeners.actors import Actor, identify_actor
from bot.slack.listeners.parsing import AgentTask, Subcommand, parse_command
from bot.slack.views import listings
from storage.db.transaction import Tx
from storage.tables import freezes, receipts


def on_command(slack: Slack, workspace: str, body: dict[str, Any]) -> Post | None:
    """Act on a slash command, and return a private reply. A run that starts needs none: its status message follows."""
    engine, user = slack.engine, body["user_id"]
    command = read_command(slack, workspace, user, body.get("text", ""))
    if isinstance(command, Subcommand):
        actor = identify_actor(slack, workspace, user, cancels=command.name == "cancel")
        with engine.database.transaction() as tx:
            if _is_replay(tx, workspace, body):
                return None
            return run_subcommand(tx, slack, actor, command, prefix=f"{escape(body['command'])} ")

    agent = engine.agent(command.agent)
    person = look_up_requester(slack, agent, workspace, user) if agent else None
    with engine.database.transaction() as tx:
        if _is_replay(tx, workspace, body):
            return None
        return start_task(tx, slack, command, Source(person, body["channel_id"]) if person else None)


def read_command(slack: Slack, workspace: str, user: str, text: str) -> Subcommand | AgentTask:
    """Find out what a person meant by this text. Call it outside any transaction."""
    command = parse_command(text, [agent.name for agent in slack.engine.agents])
    return run_commands.resolve(slack, workspace, user, command)


def look_up_requester(slack: Slack, agent: Agent, workspace: str, user: str, by: float | None = None) -> Person | None:
    """Look up somebody who wants to start an agent, outside any transaction. None if Slack cannot say."""
    try:
        return identify_requester(slack.directory, slack.engine, agent, workspace, user, by)
    except DirectoryUnavailable:
        return None


def start_task(tx: Tx, slack: Slack, task: AgentTask, source: Source | None) -> Post | None:
    """Start a run, or return a private reply that says why not. No source means that Slack could not say who asks."""
    agent, name = slack.engine.agent(task.agent), f"*{escape(task.agent)}*"
    if agent is None:
        return line(
            f"This conversation was with {name}, which no longer exists. Ask outside this thread to start anew."
        )
    if not task.text:
        return line(f"What should {name} do? Send that again, with the task after it.")
    if source is None:
        return line(TRY_AGAIN)
    outcome = start_run(tx, slack.engine, agent, task.text, source)
    if isinstance(outcome, NotAllowed):
        return line(f"You may not start {name}. Whoever runs Sayso can add your member id to its `users`.")
    if isinstance(outcome, TooMany):
        return line(
            f"You have started too many runs in a minute (`limits.{outcome.limit}`), so this one did not start. "
            f"Send it again in {outcome.wait_seconds} s."
        )
    return None


def run_subcommand(tx: Tx, slack: Slack, actor: Actor, command: Subcommand, prefix: str = "") -> Post:
    """Carry out a subcommand, and return its private reply. `prefix` is the slash command that it came by, if any."""
    match command.name:
        case "list":
            return listings.agent_list(slack.engine.agents)
        case "status":
            return run_commands.status(tx, actor, command, prefix)
        case "cancel":
            return run_commands.cancel(tx, slack.engine.policy, actor, command, prefix)
        case "freeze" | "unfreeze" if not actor.admin:
            tx.audit(actor.workspace, f"workspace.{command.name}_refused", by=actor.user)
            only_admins = f"Only an admin of Sayso can {command.name} this workspace."
            return line(TRY_AGAIN if actor.admin is None else only_admins)
        case "freeze":
            return _freeze(tx, actor, prefix)
        case "unfreeze":
            was_frozen = freezes.unfreeze(tx, actor.workspace, actor.user)
            return line("Unfrozen. Tools may start again." if was_frozen else "It was not frozen.")
    return listings.help_text(slack.engine.agents, prefix)


def _is_replay(tx: Tx, workspace: str, body: dict[str, Any]) -> bool:
    """Record a command, and say whether it has come before. Its signature stays valid for five minutes."""
    trigger = body.get("trigger_id")
    return not receipts.is_first(tx, workspace, trigger) if trigger else False


def _freeze(tx: Tx, admin: Actor, prefix: str) -> Post:
    news = "Frozen" if freezes.freeze(tx, admin.workspace, admin.user) else "It was frozen already"
    return line(
        f"{news}. No tool that changes anything will start, approved or not, until `{prefix}unfreeze`. "
        "Every grant has ended. Tools that are running will finish."
    )
