"""The slash command. Its words other than a task also work in a mention or a DM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.agent import ending
from bot.rules.people import Person, includes
from bot.runs.definition import Agent
from bot.runs.directory import DirectoryUnavailable
from bot.runs.start import NotAllowed, Source, TooMany, identify_requester, start_run
from bot.slack.api import SlackError
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.text import escape, mention, section, shorten
from bot.slack.connection import Slack
from bot.slack.delivery.ephemeral import TRY_AGAIN
from bot.slack.listeners.parsing import Task, Word, parse_command
from bot.slack.views import run as run_view
from storage.db.transaction import Tx
from storage.tables import freezes, receipts, runs
from storage.tables.runs import RunRow

_MOST_RUNS = 8


def on_command(slack: Slack, workspace: str, body: dict[str, Any]) -> Post | None:
    """Returns a private reply. A run that starts needs none: its status message follows."""
    engine, user = slack.engine, body["user_id"]
    wish = parse_command(body.get("text", ""), [agent.name for agent in engine.agents])
    agent = engine.agent(wish.agent) if isinstance(wish, Task) else None
    person = requester(slack, agent, workspace, user) if agent else None
    speaker = actor(slack, workspace, user) if isinstance(wish, Word) else None

    with engine.database.transaction() as tx:
        # Slack accepts a signed request again for five minutes, and so would we.
        if body.get("trigger_id") and not receipts.is_first(tx, workspace, body["trigger_id"]):
            return None
        if isinstance(wish, Word):
            assert speaker is not None
            return obey(tx, slack, speaker, wish, prefix=f"{escape(body['command'])} ")
        return start(tx, slack, wish, Source(person, body["channel_id"]) if person else None)


@dataclass(frozen=True)
class Actor:
    """Someone who gives an order. Whether they are an admin is None if Slack could not say."""

    workspace: str
    user: str
    admin: bool | None


def actor(slack: Slack, workspace: str, user: str) -> Actor:
    """It may ask Slack, so call it outside any transaction."""
    policy = slack.engine.policy
    try:
        person = slack.directory.identify(workspace, user, [policy.admins], policy.groups)
    except SlackError:
        return Actor(workspace, user, None)
    return Actor(workspace, user, includes(policy.admins, person, policy.groups))


def requester(slack: Slack, agent: Agent, workspace: str, user: str, by: float | None = None) -> Person | None:
    """Look up somebody who wants to start an agent, outside any transaction. None if Slack cannot say."""
    try:
        return identify_requester(slack.directory, slack.engine, agent, workspace, user, by)
    except DirectoryUnavailable:
        return None


def start(tx: Tx, slack: Slack, task: Task, source: Source | None) -> Post | None:
    """Start a run, or return a private reply that says why not. No source means that Slack could not say who asks."""
    agent, shown = slack.engine.agent(task.agent), f"*{escape(task.agent)}*"
    if agent is None:
        return line(
            f"This conversation was with {shown}, which no longer exists. Ask outside this thread to start anew."
        )
    if not task.text:
        return line(f"What should {shown} do? Send that again, with the task after it.")
    if source is None:
        return line(TRY_AGAIN)
    outcome = start_run(tx, slack.engine, agent, task.text, source)
    if isinstance(outcome, NotAllowed):
        return line(f"You may not start {shown}. Whoever runs Sayso can add your member id to its `users`.")
    if isinstance(outcome, TooMany):
        return line(
            f"You have started too many runs in a minute (`limits.{outcome.limit}`), so this one did not start. "
            f"Send it again in {outcome.wait_seconds} s."
        )
    return None


def obey(tx: Tx, slack: Slack, who: Actor, word: Word, prefix: str = "") -> Post:
    match word.name:
        case "list":
            return _lines(_agents(slack.engine.agents))
        case "status":
            return _runs(
                runs.of_requester(tx, who.workspace, who.user, _MOST_RUNS), "*Your runs*", "You have no runs yet."
            )
        case "cancel":
            return _cancel(tx, slack, who, word.run_id)
        case "freeze" | "unfreeze":
            return line(_freeze(tx, who, word.name, prefix))
    return _lines(
        [
            "I run agents. Steps that need a person wait on a card in the run's thread. Mention me there to follow up.",
            "",
            f"• `{prefix}[agent] task` starts a run. So does a mention or a DM",
            f"• `{prefix}status` shows your runs",
            f"• `{prefix}cancel` cancels one",
            f"• `{prefix}list` shows the agents",
            f"• `{prefix}freeze` stops every tool that changes anything, until `{prefix}unfreeze`. For admins",
            "",
            *_agents(slack.engine.agents),
        ]
    )


def _freeze(tx: Tx, who: Actor, verb: str, prefix: str) -> str:
    if not who.admin:
        tx.audit(who.workspace, f"workspace.{verb}_refused", by=who.user)
        return TRY_AGAIN if who.admin is None else f"Only an admin of Sayso can {verb} this workspace."
    if verb == "unfreeze":
        return (
            "Unfrozen. Tools may start again."
            if freezes.unfreeze(tx, who.workspace, who.user)
            else "It was not frozen."
        )
    news = "Frozen" if freezes.freeze(tx, who.workspace, who.user) else "It was frozen already"
    return (
        f"{news}. No tool that changes anything will start, approved or not, until `{prefix}unfreeze`. "
        "Every grant has ended. Tools that are running will finish."
    )


def _cancel(tx: Tx, slack: Slack, who: Actor, run_id: str | None) -> Post:
    if run_id is None:
        live = runs.of_requester(tx, who.workspace, who.user, _MOST_RUNS, only_live=True)
        if len(live) != 1:
            return _runs(live, "*Which run?* Nothing has been cancelled yet.", "You have no run to cancel.")
        run_id = live[0].id
    run = runs.lock(tx, run_id)
    if run is None or run.workspace != who.workspace or run.owner != "server":
        return line(f"There is no run {run_id} in this workspace.")
    return line(cancel(tx, slack, run, who) or f"Cancelled run {run.id}.")


def cancel(tx: Tx, slack: Slack, run: RunRow, who: Actor) -> str | None:
    """Hold the run's lock. Returns why not, as mrkdwn."""
    if not run.live:
        return "This run has already ended."
    if why := not_theirs(tx, run, who, "cancel"):
        return why
    ending.cancel(tx, slack.engine.policy, run, who.user)
    return None


def not_theirs(tx: Tx, run: RunRow, who: Actor, verb: str) -> str | None:
    if who.admin or who.user == run.requester:
        return None
    tx.audit(run.workspace, f"run.{verb}_refused", run=run.id, by=who.user)
    only = f"Only {mention(run.requester or '')} or an admin of Sayso can {verb} this run."
    return TRY_AGAIN if who.admin is None else only


def _runs(found: list[RunRow], heading: str, otherwise: str) -> Post:
    if not found:
        return line(otherwise)
    return Post(heading, [section(heading), *(block for run in found for block in run_view.summary(run))])


def _agents(agents: Sequence[Agent]) -> list[str]:
    lines, room = ["*Agents*"], min(200, 3000 // len(agents))
    for agent in agents:
        default = " (the default)" if agent is agents[0] else ""
        about = f": {escape(shorten(' '.join(agent.description.split()), room))}" if agent.description else ""
        lines.append(f"• `{escape(agent.name)}`{default}{about}")
    return lines


def _lines(lines: list[str]) -> Post:
    """Whole lines, grouped to fit Slack's sections."""
    paragraphs = [""]
    for each in lines:
        if len(paragraphs[-1]) + len(each) > 1500:
            paragraphs.append("")
        paragraphs[-1] += each + "\n"
    return Post(lines[0], [section(paragraph.strip()) for paragraph in paragraphs if paragraph])
