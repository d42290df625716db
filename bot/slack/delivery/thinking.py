"""Slack's own "is thinking" line under a thread. It is a courtesy: tried once, by jobs that nothing waits for.

Slack takes it down at the app's next reply in that thread, and after two minutes at the latest.
"""

from bot.runs import status
from bot.slack.api import SlackError
from bot.slack.connection import Slack
from storage.log import log
from storage.tables import runs


def show_thinking(slack: Slack, run_id: str) -> None:
    """The job "show_thinking": put the line up for a run that has nothing else to show yet."""
    thread = _thread_to_think_in(slack, run_id)
    # The reply that would have taken the line down may have reached Slack before it.
    if thread and _set(slack, thread, "is thinking...") and _thread_to_think_in(slack, run_id) != thread:
        stop_thinking(slack, thread)


def stop_thinking(slack: Slack, thread: str) -> None:
    """The job "stop_thinking": take the line down. `thread` is a workspace, a channel and a ts, between slashes."""
    _set(slack, thread, "")


def _thread_to_think_in(slack: Slack, run_id: str) -> str | None:
    with slack.engine.database.transaction(write=False) as tx:
        run = runs.find(tx, run_id)
        return f"{run.workspace}/{run.conversation}" if run and run.live and status.is_held_back(tx, run) else None


def _set(slack: Slack, thread: str, words: str) -> bool:
    workspace, channel, ts = thread.split("/")
    try:
        slack.api.call(workspace, "assistant.threads.setStatus", channel_id=channel, thread_ts=ts, status=words)
    except SlackError as error:
        log.info("thinking.refused", cause=error.code)
        return False
    return True
