"""What a run posts in its thread: the model's replies, a denial, a failure, and results that came late."""

from dataclasses import replace

from bot.runs.progress import what_people_added
from bot.slack.blocks import text
from bot.slack.blocks.markdown import markdown_parts
from bot.slack.blocks.post import Post, actions, button, line
from bot.slack.blocks.text import context, section
from bot.slack.blocks.upload import MOST_MESSAGES, Upload, outcome_of, point_to
from bot.slack.views.run import LIMITS
from bot.slack.views.tally_words import all_succeeded, what_ran
from bot.text.literal import show
from storage.records import UploadOutcome
from storage.redaction.tokens import mask_tokens
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import Denial, LateReport
from storage.tables.runs import RunRow

_REPLY = "reply.md"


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
        return [*posts, line(f"The run stopped early: {LIMITS[run.limit_reached or '']}.")]
    return posts or [line("The run has ended. The model had nothing to add.")]


def with_what_ran(posts: list[Post], run: RunRow) -> list[Post]:
    """Add to the last message of a run without a status what became of its calls, unless they all succeeded."""
    if all_succeeded(run):
        return posts
    *ahead, last = posts
    warning = f":warning: {what_ran(run.tally or [])}"
    return [*ahead, replace(last, text=f"{last.text} {warning}", blocks=[*last.blocks, context(warning)])]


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
