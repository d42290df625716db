"""Which Requests share a card under `together`. Hold the run's lock.

A card's Requests are fixed before it is posted. Some may later leave for another card, but none ever joins.
"""

from datetime import timedelta

from bot.approvals.cards import show_card
from bot.rules.requirement import Requirement
from storage.db.transaction import Tx
from storage.tables import calls, inbox, outbox, requests, votes
from storage.tables.calls import CallRow
from storage.tables.requests import GATHERING, RequestRow
from storage.tables.runs import RunRow

WAIT_FOR_NEXT = timedelta(seconds=10)
"""How long a card waits for the next of its turn's previews."""
LONGEST_WAIT = timedelta(seconds=30)
_LONGEST_SHARE_OF_LIFE = 0.25
"""Of the time in which its Requests expire."""


def gathered(tx: Tx, run: RunRow) -> list[list[RequestRow]]:
    """The run's Requests that have no card yet, in groups that may share one."""
    groups: dict[tuple[str, int, str, str], list[RequestRow]] = {}
    for row in requests.of_run(tx, run.id):
        if row.batch == GATHERING:
            call = calls.get(tx, row.call_id)
            groups.setdefault((call.made_by, call.message, row.state, _what_is_asked(row)), []).append(row)
    return list(groups.values())


def waits_for_more(tx: Tx, group: list[RequestRow]) -> bool:
    """Whether a group's card should wait, because other calls of its turn may still join it."""
    first = group[0]
    opened = [row.created_at for row in group]
    longest = min(LONGEST_WAIT, (first.expires_at - first.created_at) * _LONGEST_SHARE_OF_LIFE)
    until = min(max(opened) + WAIT_FOR_NEXT, min(opened) + longest)
    if first.state != "open" or tx.now >= until:
        return False
    call = calls.get(tx, first.call_id)
    if any(Requirement.of(row).awaits_members for row in requests.still_open(tx, first.run_id)):
        return True
    return any(_may_join(other, call) for other in calls.unfinished(tx, first.run_id))


def show(tx: Tx, run: RunRow, rows: list[RequestRow]) -> None:
    """Give these Requests one new card. From now on they expire, remind and escalate at the same moments."""
    last = max(rows, key=lambda row: row.created_at)
    rows = _mark_as_one_card(tx, rows)
    for place, row in enumerate(rows):
        if row.state == "open":
            inbox.clear(tx, row)
            rows[place] = requests.update(tx, row, created_at=last.created_at, expires_at=last.expires_at)
    show_card(tx, run, rows)
    for row in rows:
        if voters := [vote.person for vote in votes.of(tx, row.key)]:
            inbox.address(tx, row, [], but=voters)


def halve(tx: Tx, run: RunRow, key: str) -> bool:
    """Move the later half of an open card's Requests to a new card. False if there is nothing to divide."""
    rows = requests.on_card(tx, requests.get(tx, key))
    if len(rows) == 1 or all(row.state != "open" for row in rows):
        return False
    _move_out(tx, run, rows, [rows[len(rows) // 2 :]])
    return True


def keep_alike(tx: Tx, run: RunRow, key: str) -> None:
    """Divide a card whose open Requests no longer all ask the same people, as a change of policy may leave it."""
    rows = requests.on_card(tx, requests.get(tx, key))
    alike: dict[str, list[RequestRow]] = {}
    for row in rows:
        if row.state == "open":
            alike.setdefault(_what_is_asked(row), []).append(row)
    if len(alike) > 1:
        _move_out(tx, run, rows, list(alike.values())[1:])


def _move_out(tx: Tx, run: RunRow, rows: list[RequestRow], groups: list[list[RequestRow]]) -> None:
    """Give each group of a card's Requests a new card. The first Request stays, since the old card bears its key."""
    leaving = {row.key for group in groups for row in group}
    _mark_as_one_card(tx, [row for row in rows if row.key not in leaving])
    outbox.redraw(tx, run, "card", rows[0].key)
    for group in groups:
        show(tx, run, group)


def _mark_as_one_card(tx: Tx, rows: list[RequestRow]) -> list[RequestRow]:
    return [requests.update(tx, row, batch=rows[0].key if len(rows) > 1 else None) for row in rows]


def _what_is_asked(row: RequestRow) -> str:
    """Equal for Requests with the same rule, approvers, channel and times."""
    requirement = Requirement.of(row)
    also = tuple(part.but(pages={}) for part in requirement.also)  # Pages are marked on a card's first Request only.
    alike = requirement.without_grants().but(warning="", editable=(), pages={}, spent={}, also=also)
    return alike.model_dump_json()


def _may_join(other: CallRow, call: CallRow) -> bool:
    """Whether another call of the same turn and rule is still with its job, which may put it before people."""
    if other.state != "ready" or (other.made_by, other.message) != (call.made_by, call.message):
        return False
    may_be_asked = other.approved != other.digest or other.preview is not None
    return may_be_asked and Requirement.of(other).rule == Requirement.of(call).rule
