"""Mentions and direct messages: each starts a run, follows up on one, is kept for a live one, or asks about a card."""

import time
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from bot.rules.people import Person, user_ids
from bot.runs.start import Source
from bot.slack import fetch
from bot.slack.api import LISTENER_SECONDS
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.reading import as_typed
from bot.slack.blocks.text import escape, mention, prose
from bot.slack.channels import is_dm
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral
from bot.slack.listeners import commands, questions
from bot.slack.listeners.actors import Actor, identify_actor
from bot.slack.listeners.incoming import IncomingMessage, read_message
from bot.slack.listeners.parsing import AgentTask, Subcommand
from bot.slack.listeners.questions import NearbyCards
from bot.slack.views import answers
from storage.db.transaction import Tx
from storage.records import EarlierThread
from storage.tables import outbox, receipts, runs
from storage.tables.outbox_bodies import ThreadNote
from storage.tables.runs import RunRow

_OLDEST_EDIT = timedelta(days=2)
"""Receipts are kept for a day longer. After that, an edit could start a message's run for the second time."""
_TOO_OLD = "That message is too old for an edit to start anything. To ask me something, send a new one."
_NO_RUN_HERE = (
    "No agent reads this thread, so your message changed nothing. To answer a card, use its buttons. "
    "To start a run, write to me outside this thread."
)


@dataclass(frozen=True)
class _Author:
    """What was looked up about whoever wrote a message."""

    as_requester: dict[str, Person]
    """By the agent's name. An agent is missing if Slack could not say."""
    as_actor: Actor | None
    """Only for a message that reads as a subcommand."""


def on_message(slack: Slack, workspace: str, bot_user: str, event: dict[str, Any]) -> None:
    """Act once on a mention or a DM, and tell its author privately if there is anything to say."""
    message = read_message(workspace, bot_user, event)
    if message is None or (message.from_a_program and not _is_named_user(slack, message.user)):
        return
    command = _read_command(slack, message)
    by = time.monotonic() + LISTENER_SECONDS
    cards = questions.find_cards(slack, message, by)
    author = _look_up_author(slack, message, command, by)

    with slack.engine.database.transaction() as tx:
        tx.lock(f"{workspace}/{message.conversation}")
        # Before anything else: once the first delivery has started a run, a second would look like a follow-up.
        # An edit has its message's ts, so it counts only if it is what first mentioned the bot.
        if not receipts.is_first(tx, workspace, f"{message.channel}/{message.ts}"):
            return
        reply: Post | None
        if message.edited and tx.now - message.written_at > _OLDEST_EDIT:
            reply = line(_TOO_OLD)
        elif cards:
            reply = _act_beside_cards(tx, slack, message, author, command, cards)
        elif latest := runs.lock_latest(tx, workspace, message.conversation):
            reply = _continue_conversation(tx, slack, message, author, command, latest)
        else:
            reply = _begin_conversation(tx, slack, message, author, command)
        if reply and not message.from_a_program:
            ephemeral.tell(tx, workspace, message.user, reply, message.channel, message.thread)


def _is_named_user(slack: Slack, user: str) -> bool:
    """Whether some agent's `users` has this id, which is the only way in for a bot."""
    return any(user in user_ids(agent.users, slack.engine.policy.groups) for agent in slack.engine.agents)


def _read_command(slack: Slack, message: IncomingMessage) -> Subcommand | AgentTask:
    """Read a message as a command. "Help", or nothing at all, over a file or a forwarded message is a task."""
    command = commands.read_command(slack, message.workspace, message.user, message.text)
    if command == Subcommand("help") and message.attachments.for_the_model:
        return AgentTask(slack.engine.agents[0].name, as_typed(message.text).strip())
    return command


def _look_up_author(slack: Slack, message: IncomingMessage, command: Subcommand | AgentTask, by: float) -> _Author:
    """Look the author up for every agent.

    Which agent the message is for is known only under the conversation's lock, and Slack is never asked under a lock.
    """
    actor = None
    if isinstance(command, Subcommand):
        actor = identify_actor(slack, message.workspace, message.user, cancels=command.name == "cancel")
    if message.from_a_program:  # It counts only by its id, even if that is a member's.
        program = Person(message.user, message.workspace, full_member=False)
        return _Author({agent.name: program for agent in slack.engine.agents}, actor)
    people = {}
    for agent in slack.engine.agents:
        person = commands.look_up_requester(slack, agent, message.workspace, message.user, by)
        if person is None:
            break
        people[agent.name] = person
    return _Author(people, actor)


def _act_beside_cards(
    tx: Tx, slack: Slack, message: IncomingMessage, author: _Author, command: Subcommand | AgentTask, cards: NearbyCards
) -> Post | None:
    """Act on a message under a copy, or beside the open cards of somebody else's run. It never starts a run."""
    if isinstance(command, Subcommand):
        return _run_subcommand_about(tx, slack, author, command, cards.run_id)
    return questions.take_question(tx, slack, message, cards)


def _run_subcommand_about(tx: Tx, slack: Slack, author: _Author, command: Subcommand, run_id: str) -> Post:
    """Carry out a subcommand in a thread that belongs to a run. There, `cancel` alone means that run."""
    assert author.as_actor is not None
    about_this_run = replace(command, run_id=run_id) if command == Subcommand("cancel") else command
    return commands.run_subcommand(tx, slack, author.as_actor, about_this_run)


def _begin_conversation(
    tx: Tx, slack: Slack, message: IncomingMessage, author: _Author, command: Subcommand | AgentTask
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
    tx: Tx, slack: Slack, message: IncomingMessage, author: _Author, command: Subcommand | AgentTask, latest: RunRow
) -> Post | None:
    """Act on a message in a run's thread."""
    if isinstance(command, Subcommand) and _is_for_sayso(message, command, latest):
        return _run_subcommand_about(tx, slack, author, command, latest.id)
    if not latest.has_model:
        return answers.no_model(latest)
    if latest.live:
        return _keep_for_next_turn(tx, latest, message)
    follow_up = AgentTask(latest.agent, as_typed(message.text).strip())
    return _start(tx, slack, message, author, follow_up, previous=latest)


def _is_for_sayso(message: IncomingMessage, command: Subcommand, latest: RunRow) -> bool:
    """Whether a command in a thread is one. After a run has ended, one word may be the answer to its last reply."""
    if latest.live:
        return bool(message.text.strip())
    return command.name in ("freeze", "unfreeze") or command != Subcommand(command.name)


def _start(
    tx: Tx, slack: Slack, message: IncomingMessage, author: _Author, task: AgentTask, previous: RunRow | None
) -> Post | None:
    # In a DM the destination is the person, as it is for a run that was moved there.
    channel = message.user if is_dm(message.channel) else message.channel
    person = author.as_requester.get(task.agent)
    source = Source(person, channel, message.thread or message.ts, message.conversation, previous) if person else None
    whole_task = replace(task, text=message.with_attachments(task.text))
    if refusal := commands.start_task(tx, slack, whole_task, source):
        return refusal
    if message.files and (started := runs.latest(tx, message.workspace, message.conversation)):
        fetch.expect(tx, started, message.files)
    _have_thread_read(tx, slack, message, task.agent)
    return _what_was_left_out(message)


def _have_thread_read(tx: Tx, slack: Slack, message: IncomingMessage, agent_name: str) -> None:
    """Have the thread read for the run that a message has started. In a DM, the agent has heard all of it."""
    agent = slack.engine.agent(agent_name)
    if not (agent and agent.read_threads and message.thread) or is_dm(message.channel):
        return
    run = runs.latest(tx, message.workspace, message.conversation)
    assert run is not None
    after = None
    if run.previous and (last := runs.get(tx, run.previous).earlier_thread):
        after = last.before if last.is_whole else last.after  # A follow-up gets only what its conversation lacks.
    runs.update(tx, run, earlier_thread=EarlierThread(message.channel, message.thread, message.ts, after))
    runs.schedule(tx, run, "read_thread", run.id)


def _what_was_left_out(message: IncomingMessage) -> Post | None:
    """Tell the author what their message carried that the model does not get, if anything."""
    if not message.attachments.left_out:
        return None
    return Post("Part of your message was not passed on.", [prose(" ".join(message.attachments.left_out))])


def _keep_for_next_turn(tx: Tx, run: RunRow, message: IncomingMessage) -> Post | None:
    """Keep the requester's message for a live run's model, or return why it is not passed on."""
    agent = f"*{escape(run.agent)}*"
    if message.user != run.requester:
        return line(
            f"This run is {mention(run.requester or '')}'s and is still going, so your message was not passed to "
            f"{agent}. To answer a card, use its buttons. Once the run has ended, you can follow up here."
        )
    text = message.with_attachments(as_typed(message.text))
    if not text:
        return line("There was no text in that message, so there is nothing to pass on.")
    runs.update(tx, run, pending_messages=[*(run.pending_messages or ()), text])
    fetch.expect(tx, run, message.files)
    tx.audit(run.workspace, "run.message_held", run=run.id, by=message.user)
    note = f"Noted. {agent} will read that at its next turn."
    if run.state == "pending":
        note += " A message does not answer a card: use its buttons, or Cancel the run."
    outbox.show(tx, run, "note", body=ThreadNote(note))
    return _what_was_left_out(message)
