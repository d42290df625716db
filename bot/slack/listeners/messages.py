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
from bot.slack.listeners.parsing import Task, Word, as_typed, parse_command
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
class _Said:
    workspace: str
    user: str
    channel: str
    ts: str
    thread: str | None
    text: str

    @property
    def conversation(self) -> str:
        return f"{self.channel}/{self.thread or self.ts}"


def on_message(slack: Slack, workspace: str, bot_user: str, event: dict[str, Any]) -> None:
    if event.get("subtype") not in _WRITTEN_BY_A_PERSON or event.get("bot_id") or event.get("edited"):
        return
    if not event.get("user") or (event["type"] == "message" and event.get("channel_type") != "im"):
        return
    to_us = rf"<@{re.escape(bot_user)}(?:\|[^<>]*)?>"
    text = re.sub(rf"^\s*{to_us}[:,]?|{to_us}\s*$", "", event.get("text") or "")
    said = _Said(workspace, event["user"], event["channel"], event["ts"], event.get("thread_ts"), text)
    engine = slack.engine
    names = [agent.name for agent in engine.agents]
    by, wish = time.monotonic() + LISTENER_SECONDS, parse_command(text, names)
    order = (commands.actor(slack, workspace, said.user), wish) if isinstance(wish, Word) else None
    # Which agent it is for is known only under the conversation's lock, and Slack is never asked under a lock.
    people: dict[str, Person] = {}
    for agent in engine.agents:
        if (person := commands.requester(slack, agent, workspace, said.user, by)) is None:
            break
        people[agent.name] = person

    with engine.database.transaction() as tx:
        tx.lock(f"{workspace}/{said.conversation}")
        # Before anything else: once the first delivery has started a run, a second would look like a follow-up.
        if not receipts.is_first(tx, workspace, f"{said.channel}/{said.ts}"):
            return
        latest = runs.lock_latest(tx, workspace, said.conversation)
        reply: Post | None
        if latest and not latest.has_model:
            elsewhere = "runs outside Sayso and cannot read this thread. To answer a card, use its buttons."
            reply = line(f"*{escape(latest.agent)}* {elsewhere}")
        elif latest and latest.live:
            reply = _hold(tx, latest, said)
        elif latest:
            reply = _start(tx, slack, said, Task(latest.agent, as_typed(text).strip()), people, latest)
        elif order:
            reply = commands.obey(tx, slack, *order)
        elif event["type"] == "message" and event.get("parent_user_id") == bot_user:
            # A "yes" under the copy of a card would start a run, whose model might well reply that it is approved.
            reply = line(_NO_RUN_HERE)
        else:
            assert isinstance(wish, Task)
            reply = _start(tx, slack, said, wish, people, None)
        if reply:
            ephemeral.tell(tx, workspace, said.user, reply, said.channel, said.thread)


def _start(
    tx: Tx, slack: Slack, said: _Said, wish: Task, people: dict[str, Person], previous: RunRow | None
) -> Post | None:
    # In a DM the destination is the person, as it is for a run that was moved there.
    channel = said.user if said.channel.startswith("D") else said.channel
    person = people.get(wish.agent)
    source = Source(person, channel, said.thread or said.ts, said.conversation, previous) if person else None
    return commands.start(tx, slack, wish, source)


def _hold(tx: Tx, run: RunRow, said: _Said) -> Post | None:
    if said.user != run.requester:
        return line(
            f"This run is {mention(run.requester or '')}'s and is still going, so your message was not passed to "
            f"*{escape(run.agent)}*. To answer a card, use its buttons. Once the run has ended, you can follow up here."
        )
    if not (text := as_typed(said.text).strip()):
        return line("There was no text in that message, so there is nothing to pass on.")
    runs.update(tx, run, pending_messages=[*(run.pending_messages or ()), text])
    tx.audit(run.workspace, "run.message_held", run=run.id, by=said.user)
    waiting = " A message does not answer a card: use its buttons, or Cancel the run." if run.state == "pending" else ""
    outbox.show(
        tx, run, "note", body=ThreadNote(f"Noted. *{escape(run.agent)}* will read that at its next turn.{waiting}")
    )
    return None
