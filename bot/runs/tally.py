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
    """Whether the model wrote this call wrongly, and then called the same tool properly.

    One proper call makes up for only one of a turn's mistakes.
    """
    if not _is_invalid(call):
        return False
    alike = [each for each in calls if (each.made_by, each.tool) == (call.made_by, call.tool)]
    mistakes = [each.id for each in alike if each.message == call.message and _is_invalid(each)]
    corrections = [each for each in alike if each.message > call.message and each.args is not None]
    return mistakes.index(call.id) < len(corrections)


def _is_invalid(call: CallRow) -> bool:
    return call.why_not is not None and call.why_not.cause == "invalid"
