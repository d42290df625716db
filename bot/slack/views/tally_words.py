"""What Sayso says became of a run's calls, as mrkdwn."""

from bot.slack.blocks import text
from storage.records import Cause, Tally
from storage.tables.runs import RunRow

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
_MOST_LISTED = 6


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
