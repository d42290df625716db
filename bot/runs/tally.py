"""What ran in a run and what did not. The model's last words cannot be relied on for that."""

from collections import Counter

from storage.records import Tally
from storage.tables.calls import CallRow


def tally(calls: list[CallRow]) -> list[Tally]:
    """Count a run's calls by tool and outcome, in the order in which they were made."""
    counts = Counter(
        (call.tool[:64], call.outcome or "unfinished", call.why_not.cause if call.why_not else None)
        for call in calls
        if not _was_corrected(call, calls)
    )
    return [Tally(tool, outcome, count, why) for (tool, outcome, why), count in counts.items()]


def _was_corrected(call: CallRow, calls: list[CallRow]) -> bool:
    """Whether the model wrote this call wrongly, and then called the same tool properly."""
    if not call.why_not or call.why_not.cause != "invalid":
        return False
    later = (each for each in calls if each.made_by == call.made_by and each.message > call.message)
    return any(each.tool == call.tool and each.args is not None for each in later)
