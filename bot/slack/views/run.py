"""A run's status in its channel, its entry in a list, and links to its messages."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.rules.people import SERVICE, is_service
from bot.slack.blocks import text
from bot.slack.blocks.post import Post, actions, button
from bot.slack.blocks.text import Block, context, date, escape, mention, section
from bot.slack.channels import is_dm
from bot.slack.installation import Installation
from bot.slack.views.tally_words import all_succeeded, what_ran
from bot.text.lists import first_few
from storage.tables.outbox import OutboxRow
from storage.tables.runs import RunRow

_STATUS = {
    "queued": ":hourglass_flowing_sand: Working",
    "running": ":hourglass_flowing_sand: Working",
    "pending": ":raised_hand: Waiting for an answer in the thread",
    "done": ":white_check_mark: Done",
    "error": ":warning: Failed. The thread says why",
}
LIMITS = {
    "max_turns": "it reached its limit of model turns (`max_turns`)",
    "max_tool_calls": "it reached its limit of tool calls (`max_tool_calls`)",
    "token_budget": "it used up its tokens (`token_budget`)",
    "max_tokens": "the model's reply was cut off (`max_tokens`)",
    "content_filter": "the model's provider refused to go on (`content_filter`)",
}
"""Why a run stopped early, by the limit that it reached."""
MOST_NAMED = 3
"""Of the tools or the people in a status."""


@dataclass(frozen=True)
class Activity:
    """What a live run is doing."""

    tools: tuple[str, ...] = ()
    """Those that are running."""
    asked: tuple[str, ...] = ()
    """The people and groups that its open cards ask."""


def status(run: RunRow, bot_user: str, *, destination: str, activity: Activity | None = None) -> list[Post]:
    """Draw a run's status: who asked for what, and how far it has got."""
    asked = who_asked(run, [run.agent])
    blocks = [section(asked), text.quote(text.shorten(run.task, 600))]
    moved_to_dm = destination == run.requester and destination != run.asked_in
    if run.asked_in and moved_to_dm:
        blocks.append(section(_why_in_dm(run.asked_in, bot_user)))
    blocks.append(context(f"{_state_text(run)}{_activity_text(activity or Activity())} · run {run.id}"))
    if run.tally and run.has_model:
        blocks.append(context(what_ran(run.tally)))
    if run.live:
        blocks.append(_cancel_button(run))
    return [Post(f"{asked}: {text.fallback(run.task)}", blocks)]


def who_asked(run: RunRow, agents: Sequence[str]) -> str:
    """Say who asked these agents, each the next, and with which key, and for whom."""
    requester, key = run.requester or "", f"*{escape(run.key_name or run.agent)}*"
    chain = ", which asked ".join(f"*{escape(agent)}*" for agent in agents)
    if is_service(requester):
        service = f"The service *{escape(requester.removeprefix(SERVICE))}* asked"
        said = f"{service} {chain}" if run.has_model else service
    elif run.has_model:
        said = f"{mention(requester)} asked {chain}" + (f" with the key {key}" if run.key_name else "")
    else:
        said = f"{key}, an outside agent of {mention(requester)}, asked"
    return f"{said} (for {mention(run.on_behalf_of)}, it says)" if run.on_behalf_of else said


def summary(run: RunRow, installation: Installation | None = None) -> list[Block]:
    """Draw a run as an entry in a list. With an installation, it links to its thread."""
    facts = [f"*{escape(run.agent)}*", _state_text(run), date(run.created_at), f"run {run.id}"]
    if installation and (link := thread_link(installation, run)):
        facts.append(f"<{link}|Open the thread>")
    task = "(removed)" if run.removed_at else text.shorten(" ".join(run.task.split()), 60)
    return [text.prose(task), context(" · ".join(facts)), *([_cancel_button(run, "cancel_listed")] if run.live else [])]


def thread_link(installation: Installation, run: RunRow) -> str | None:
    """The address of the run's thread. None until it has one."""
    channel, _, ts = (run.conversation or "").partition("/")
    return installation.link(channel, ts) if ts else None


def message_link(installation: Installation, run: RunRow, row: OutboxRow | None) -> str | None:
    """The address of one of the run's messages. None until that is posted."""
    if row is None or not (row.channel and row.ts):
        return None
    root = None if row.copy else (run.conversation or "").partition("/")[2]
    return installation.link(row.channel, row.ts, root if root != row.ts else None)


def _cancel_button(run: RunRow, action: str = "cancel") -> Block:
    return actions(run.id, button("Cancel", action, run.id))


def _state_text(run: RunRow) -> str:
    if run.state == "cancelled":
        by = run.cancelled_by or ""
        if by == f"trigger:{run.trigger}":
            return ":no_entry_sign: Cancelled by a later event of its trigger"
        by_a_person = by.isupper()  # Other causes, such as "uninstall", are in lower case.
        return f":no_entry_sign: Cancelled by {mention(by)}" if by_a_person else ":no_entry_sign: Cancelled"
    if run.state == "incomplete":
        return f":warning: Stopped early: {LIMITS[run.limit_reached or '']}"
    if run.state == "done" and not run.has_model:
        return "Settled. The thread says how"
    if run.state == "done" and not all_succeeded(run):
        if any(each.outcome == "unknown" for each in run.tally or ()):
            return ":warning: Ended, but a call's outcome is unknown"
        any_succeeded = any(each.outcome == "succeeded" for each in run.tally or ())
        return ":warning: Ended, but " + ("not every call succeeded" if any_succeeded else "no call succeeded")
    return _STATUS[run.state]


def _activity_text(activity: Activity) -> str:
    """What follows the state: which tools are running, or who was asked."""
    if activity.tools:
        return ": running " + first_few([f"`{text.fallback(tool)}`" for tool in activity.tools], MOST_NAMED)
    if activity.asked:
        return ". Asked: " + first_few([text.fallback(name) for name in activity.asked], MOST_NAMED)
    return ""


def _why_in_dm(channel: str, bot_user: str) -> str:
    if is_dm(channel):
        return "I can't post in a conversation between people, so the run is here."
    return (
        f"I can't post in {text.channel(channel)}, so the run is here. "
        f"To see runs there, type /invite {mention(bot_user)} in that channel."
    )
