"""A run's own messages: its status in the channel, and its result or failure in the thread."""

from bot.slack.blocks import text
from bot.slack.blocks.markdown import markdown_parts
from bot.slack.blocks.post import Post, actions, button, line
from bot.slack.blocks.text import Block, context, date, escape, mention, section
from bot.slack.connection import Installation
from bot.text.literal import show
from storage.tables.calls import CallRow
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import LateReport
from storage.tables.runs import RunRow

_STATUS = {
    "queued": ":hourglass_flowing_sand: Working",
    "running": ":hourglass_flowing_sand: Working",
    "pending": ":raised_hand: Waiting for an answer in the thread",
    "done": ":white_check_mark: Done",
    "error": ":warning: Failed. The thread says why",
}
_LIMITS = {
    "max_turns": "it reached its limit of model turns (`max_turns`)",
    "max_tool_calls": "it reached its limit of tool calls (`max_tool_calls`)",
    "token_budget": "it used up its tokens (`token_budget`)",
    "max_tokens": "the model's reply was cut off (`max_tokens`)",
    "content_filter": "the model's provider refused to go on (`content_filter`)",
}


def status(run: RunRow, bot_user: str, *, reader: str) -> list[Post]:
    """`reader` is the destination."""
    asked = f"{mention(run.requester or '')} asked *{escape(run.agent)}*" if run.has_model else outsider(run)
    blocks = [section(asked), text.quote(text.shorten(run.task, 600))]
    if run.asked_in and reader == run.requester != run.asked_in:
        blocks.append(section(_why_here(run.asked_in, bot_user)))
    blocks.append(context(f"{state_of(run)} · run {run.id}"))
    if run.live:
        blocks.append(_cancel(run))
    return [Post(f"{asked}: {text.fallback(run.task)}", blocks)]


def outsider(run: RunRow) -> str:
    return f"*{escape(run.agent)}*, an outside agent of {mention(run.requester or '')}, asked"


def summary(run: RunRow, installation: Installation | None = None) -> list[Block]:
    """A run in a list."""
    facts = [f"*{escape(run.agent)}*", state_of(run), date(run.created_at), f"run {run.id}"]
    if installation and run.conversation:
        facts.append(f"<{installation.link(*run.conversation.split('/'))}|Open the thread>")
    task = "(removed)" if run.removed_at else text.shorten(" ".join(run.task.split()), 60)
    return [text.prose(task), context(" · ".join(facts)), *([_cancel(run, "cancel_listed")] if run.live else [])]


def link(installation: Installation, run: RunRow, row: OutboxRow | None) -> str | None:
    """To one of the run's messages, once it is posted."""
    if row is None or not (row.channel and row.ts):
        return None
    root = None if row.copy else (run.conversation or "").partition("/")[2]
    return installation.link(row.channel, row.ts, root if root != row.ts else None)


def _cancel(run: RunRow, action: str = "cancel") -> Block:
    return actions(run.id, button("Cancel", action, run.id))


def state_of(run: RunRow) -> str:
    if run.state == "cancelled":
        by = run.cancelled_by or ""
        return ":no_entry_sign: Cancelled" + (f" by {mention(by)}" if by.isupper() else "")
    if run.state == "incomplete":
        return f":warning: Stopped early: {_LIMITS[run.limit_reached or '']}"
    return "Settled. The thread says how" if not run.has_model and run.state == "done" else _STATUS[run.state]


def said(markdown: str) -> list[Post]:
    return [Post(text.fallback(markdown), part) for part in markdown_parts(markdown)]


def result(run: RunRow) -> list[Post]:
    posts = said(run.text or "")
    if run.state == "incomplete":
        return [*posts, line(f"The run stopped early: {_LIMITS[run.limit_reached or '']}.")]
    return posts or [line("The run is done. The model had nothing to add.")]


def failure(run: RunRow, epoch: str, error: str) -> list[Post]:
    blocks = [section("*The run failed*"), text.prose(text.shorten(error, 1000))]
    if run.can_retry and str(run.epoch) == epoch:
        blocks += [
            context("Retry asks the model again. It repeats no tool."),
            actions("retry", button("Retry", "retry", f"{run.id}:{epoch}")),
        ]
    elif run.has_model:
        blocks.append(context("Followed up below" if run.next and str(run.epoch) == epoch else "Retried"))
    return [Post(f"The run failed: {text.fallback(error)}", blocks)]


def late_call(call: CallRow, late: LateReport | None) -> list[Post]:
    """A result that came after the run was stopped or the call was given up, so no model has reported it."""
    if late is None:
        heading = f"`{call.tool}` had already started when the run stopped."
    elif late.superseded:
        heading = (
            f":warning: An earlier attempt at `{call.tool}` finished after its repeat had started, "
            "so *its effect may have happened twice*. The model is not given this result."
        )
    else:
        heading = f"`{call.tool}` finished after all."
    output, failed = (late.output, late.is_error) if late else (call.output or "", call.outcome == "failed")
    parts = text.literal_parts([("Error" if failed else "Result", show(output))])
    return [Post(heading, [context(heading), *part]) for part in parts]


def _why_here(channel: str, bot_user: str) -> str:
    if channel.startswith("D"):
        return "I can't post in a conversation between people, so the run is here."
    return (
        f"I can't post in {text.channel(channel)}, so the run is here. "
        f"To see runs there, type /invite {mention(bot_user)} in that channel."
    )
