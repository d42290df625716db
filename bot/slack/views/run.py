"""A run's own messages: its status in the channel, and its result or failure in the thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.rules.people import SERVICE, is_service
from bot.runs.progress import what_people_added
from bot.slack.blocks import text
from bot.slack.blocks.markdown import markdown_parts
from bot.slack.blocks.post import Post, actions, button, line
from bot.slack.blocks.text import Block, context, date, escape, mention, section
from bot.slack.blocks.upload import MOST_MESSAGES, Upload, outcome_of, point_to
from bot.slack.installation import Installation
from bot.text.literal import show
from storage.records import Cause, Tally, UploadOutcome
from storage.redaction.tokens import mask_tokens
from storage.tables.calls import CallRow
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import Denial, LateReport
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
_ENDINGS = {"failed": "reported an error", "unknown": "may have run", "unfinished": "is still running"}
_CAUSES: dict[Cause, str] = {
    "declined": "it was declined",
    "expired": "nobody answered in time",
    "cancelled": "the run was stopped",
    "unanswerable": "nobody could have answered",
    "denied": "the rules do not allow it",
    "frozen": "the workspace is frozen",
    "invalid": "it failed a check or a dry run",
    "unavailable": "the tool was not available",
    "limit": "a limit was reached",
}
_REPLY = "reply.md"
_MOST_LISTED = 6
MOST_NAMED = 3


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
        return f":warning: Stopped early: {_LIMITS[run.limit_reached or '']}"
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
        return ": running " + _first_few([f"`{text.fallback(tool)}`" for tool in activity.tools])
    if activity.asked:
        return ". Asked: " + _first_few([text.fallback(name) for name in activity.asked])
    return ""


def _first_few(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def with_what_ran(posts: list[Post], run: RunRow) -> list[Post]:
    """Add to the last message of a run without a status what became of its calls, unless they all succeeded."""
    if all_succeeded(run):
        return posts
    *ahead, last = posts
    warning = f":warning: {what_ran(run.tally or [])}"
    return [*ahead, replace(last, text=f"{last.text} {warning}", blocks=[*last.blocks, context(warning)])]


def all_succeeded(run: RunRow) -> bool:
    return all(each.outcome == "succeeded" for each in run.tally or ())


def what_ran(tally: list[Tally]) -> str:
    """Say what became of a run's calls, beginning with what did not go well."""
    ran = [_counted(each) for each in tally if each.outcome == "succeeded"]
    rest = [f"{_counted(each)} {_ending(each)}." for each in tally if each.outcome != "succeeded"]
    sentences = _at_most(rest) + ([f"Ran: {', '.join(_at_most(ran))}."] if ran else [])
    return " ".join(sentences)


def _counted(each: Tally) -> str:
    name = text.fallback(each.tool.replace("`", ""))  # A model may have made the name up.
    return f"`{name}`" + (f" ×{each.count}" if each.count > 1 else "")


def _ending(each: Tally) -> str:
    if each.outcome != "refused":
        return _ENDINGS[each.outcome]
    return f"did not go ahead: {_CAUSES[each.why]}" if each.why else "did not go ahead"


def _at_most(items: list[str]) -> list[str]:
    return items if len(items) <= _MOST_LISTED else [*items[:_MOST_LISTED], f"({len(items) - _MOST_LISTED} more)"]


def model_reply(markdown: str, uploads: list[UploadOutcome] | None = None) -> list[Post]:
    """Draw a model's Markdown. Of a very long one, the beginning and a file, or all its messages if that is refused."""
    notification = text.fallback(markdown)
    posts = [Post(notification, part) for part in markdown_parts(markdown)]
    if len(posts) <= MOST_MESSAGES:
        return posts
    outcome = outcome_of(_REPLY, uploads)
    if outcome is None:
        posts[1] = replace(posts[1], uploads=(Upload(_REPLY, _REPLY, mask_tokens(markdown)),))
    elif not outcome.refused:
        cut = "That was only the beginning."
        return [posts[0], Post(cut, [point_to(outcome, f"{cut} All {len(markdown):,} characters are in ", ".")])]
    return posts


def result(run: RunRow, uploads: list[UploadOutcome] | None = None) -> list[Post]:
    """Draw the model's last reply, and say so if a limit ended the run."""
    posts = model_reply(run.text or "", uploads)
    if run.state == "incomplete":
        return [*posts, line(f"The run stopped early: {_LIMITS[run.limit_reached or '']}.")]
    return posts or [line("The run has ended. The model had nothing to add.")]


def denial(refused: Denial) -> list[Post]:
    heading = f"The rules do not allow this call to `{refused.tool}`."
    return [Post(f"{heading} {text.fallback(refused.message)}", [section(heading), text.quote(refused.message)])]


def failure(run: RunRow, epoch: str, error: str) -> list[Post]:
    """Draw the failure of one attempt at a run, with Retry while that is still possible."""
    is_latest = str(run.epoch) == epoch
    blocks = [section("*The run failed*"), text.prose(text.shorten(error, 1000))]
    if run.can_retry and is_latest:
        blocks += [
            context("Retry asks the model again. It repeats no tool."),
            actions("retry", button("Retry", "retry", f"{run.id}:{epoch}")),
        ]
    elif run.has_model:
        blocks.append(context("Followed up below" if run.next and is_latest else "Retried"))
    return [Post(f"The run failed: {text.fallback(error)}", blocks)]


def result_after_stop(call: CallRow) -> list[Post]:
    """Draw the result of a tool that was still running when its run was stopped, so no model will report it."""
    heading = f"`{call.tool}` had already started when the run stopped."
    output = (call.output or "").removesuffix(what_people_added(call))
    return _tool_output(heading, output, failed=call.outcome == "failed")


def late_result(call: CallRow, report: LateReport) -> list[Post]:
    """Draw a result that came after its call was given up."""
    if report.superseded:
        heading = (
            f":warning: An earlier attempt at `{call.tool}` finished after its repeat had started, "
            "so *its effect may have happened twice*. The model is not given this result."
        )
    else:
        heading = f"`{call.tool}` finished after all."
    return _tool_output(heading, report.output, failed=report.is_error)


def _tool_output(heading: str, output: str, *, failed: bool) -> list[Post]:
    parts = text.literal_parts([("Error" if failed else "Result", show(output))])
    return [Post(heading, [context(heading), *part]) for part in parts]


def _why_in_dm(channel: str, bot_user: str) -> str:
    if channel.startswith("D"):
        return "I can't post in a conversation between people, so the run is here."
    return (
        f"I can't post in {text.channel(channel)}, so the run is here. "
        f"To see runs there, type /invite {mention(bot_user)} in that channel."
    )
