"""Mentions and direct messages: each starts a run, follows up on one, or is kept for the one that is live."""

import re
import time
from dataclasses import dataclass
from typing import Any

from bot.rules.people import Person
from bot.runs.start import Source
from bot.slack.api import LISTENER_SECONDS
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.text import escape, mention
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral
from bot.slack.listeners import commands
from bot.slack.listeners.actors import Actor, identify_actor
from bot.slack.listeners.parsing import AgentTask, Subcommand, as_typed, parse_command
from storage.db.transaction import Tx
from storage.tables import outbox, receipts, runs
from storage.tables.outbox_bodies import ThreadNote
from storage.tables.runs import RunRow

_WRITTEN_BY_A_PERSON = (None, "file_share", "thread_broadcast")
_NO_RUN_HERE = (
    "No agent reads this thread, so your message changed nothing. To answer a card, use its buttons. "
    "To start a run, write to me outside this thread."
)


@dataclass(frozen=True)
class _IncomingMessage:
    workspace: str
    user: str
    channel: str
    ts: str
    thread: str | None
    text: str
    """As Slack encodes it, without the mention of the bot."""
    replies_to_bot: bool
    """It is in a DM, under one of the bot's own messages."""

    @property
    def conversation(self) -> str:
        return f"{self.channel}/{self.thread or self.ts}"


@dataclass(frozen=True)
class _Author:
    """What was looked up about whoever wrote a message."""

    as_requester: dict[str, Person]
    """By the agent's name. An agent is missing if Slack could not say."""
    as_actor: Actor | None
    """Only for a message that reads as a subcommand."""


def on_message(slack: Slack, workspace: str, bot_user: str, event: dict[str, Any]) -> None:
    """Act once on a mention or a DM, and tell its author privately if there is anything to say."""
    message = _read_message(workspace, bot_user, event)
    if message is None:
        return
    command = parse_command(message.text, [agent.name for agent in slack.engine.agents])
    author = _look_up_author(slack, message, command)

    with slack.engine.database.transaction() as tx:
        tx.lock(f"{workspace}/{message.conversation}")
        # Before anything else: once the first delivery has started a run, a second would look like a follow-up.
        if not receipts.is_first(tx, workspace, f"{message.channel}/{message.ts}"):
            return
        if latest := runs.lock_latest(tx, workspace, message.conversation):
            reply = _continue_conversation(tx, slack, message, author, latest)
        else:
            reply = _begin_conversation(tx, slack, message, author, command)
        if reply:
            ephemeral.tell(tx, workspace, message.user, reply, message.channel, message.thread)


def _read_message(workspace: str, bot_user: str, event: dict[str, Any]) -> _IncomingMessage | None:
    """Read an event. None unless it is a person's new message to the bot."""
    by_a_person = event.get("subtype") in _WRITTEN_BY_A_PERSON and event.get("user") and not event.get("bot_id")
    is_mention = event["type"] == "app_mention"
    for_the_bot = is_mention or event.get("channel_type") == "im"
    if not by_a_person or not for_the_bot or event.get("edited"):
        return None
    bot_mention = rf"<@{re.escape(bot_user)}(?:\|[^<>]*)?>"
    return _IncomingMessage(
        workspace=workspace,
        user=event["user"],
        channel=event["channel"],
        ts=event["ts"],
        thread=event.get("thread_ts"),
        text=re.sub(rf"^\s*{bot_mention}[:,]?|{bot_mention}\s*$", "", event.get("text") or ""),
        replies_to_bot=not is_mention and event.get("parent_user_id") == bot_user,
    )


def _look_up_author(slack: Slack, message: _IncomingMessage, command: Subcommand | AgentTask) -> _Author:
    """Look the author up for every agent.

    Which agent the message is for is known only under the conversation's lock, and Slack is never asked under a lock.
    """
    by = time.monotonic() + LISTENER_SECONDS
    actor = identify_actor(slack, message.workspace, message.user) if isinstance(command, Subcommand) else None
    people = {}
    for agent in slack.engine.agents:
        person = commands.look_up_requester(slack, agent, message.workspace, message.user, by)
        if person is None:
            break
        people[agent.name] = person
    return _Author(people, actor)


def _begin_conversation(
    tx: Tx, slack: Slack, message: _IncomingMessage, author: _Author, command: Subcommand | AgentTask
) -> Post | None:
    """Act on a message that is in no run's thread."""
    if isinstance(command, Subcommand):
        assert author.as_actor is not None
        return commands.run_subcommand(tx, slack, author.as_actor, command)
    if message.replies_to_bot:
        # A "yes" under the copy of a card would start a run, whose model might well reply that it is approved.
        return line(_NO_RUN_HERE)
    return _start(tx, slack, message, author, command, previous=None)


def _continue_conversation(
    tx: Tx, slack: Slack, message: _IncomingMessage, author: _Author, latest: RunRow
) -> Post | None:
    """Act on a message in a run's thread. There, every message is for the agent, even one like "cancel"."""
    if not latest.has_model:
        elsewhere = "runs outside Sayso and cannot read this thread. To answer a card, use its buttons."
        return line(f"*{escape(latest.agent)}* {elsewhere}")
    if latest.live:
        return _keep_for_next_turn(tx, latest, message)
    follow_up = AgentTask(latest.agent, as_typed(message.text).strip())
    return _start(tx, slack, message, author, follow_up, previous=latest)


def _start(
    tx: Tx, slack: Slack, message: _IncomingMessage, author: _Author, task: AgentTask, previous: RunRow | None
) -> Post | None:
    # In a DM the destination is the person, as it is for a run that was moved there.
    channel = message.user if message.channel.startswith("D") else message.channel
    person = author.as_requester.get(task.agent)
    source = Source(person, channel, message.thread or message.ts, message.conversation, previous) if person else None
    return commands.start_task(tx, slack, task, source)


def _keep_for_next_turn(tx: Tx, run: RunRow, message: _IncomingMessage) -> Post | None:
    """Keep the requester's message for a live run's model, or return why it is not passed on."""
    agent = f"*{escape(run.agent)}*"
    if message.user != run.requester:
        return line(
            f"This run is {mention(run.requester or '')}'s and is still going, so your message was not passed to "
            f"{agent}. To answer a card, use its buttons. Once the run has ended, you can follow up here."
        )
    text = as_typed(message.text).strip()
    if not text:
        return line("There was no text in that message, so there is nothing to pass on.")
    runs.update(tx, run, pending_messages=[*(run.pending_messages or ()), text])
    tx.audit(run.workspace, "run.message_held", run=run.id, by=message.user)
    note = f"Noted. {agent} will read that at its next turn."
    if run.state == "pending":
        note += " A message does not answer a card: use its buttons, or Cancel the run."
    outbox.show(tx, run, "note", body=ThreadNote(note))
    return None
