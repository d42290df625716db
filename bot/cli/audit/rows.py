"""The rows that `sayso audit` prints: an event, or a decision, as JSON or as cells that are safe in a spreadsheet."""

import json
import re
from datetime import datetime
from typing import Any

from bot.errors import SaysoError
from bot.rules.cel import conditions
from bot.text.sentences import as_sentence
from storage.audit.calls import CallHistory, DecisionRecord, Named
from storage.audit.read import Entry, Subject

_OF_EVENTS = ("workspace", "seq", "at", "event", "tool", "requester", "by", "rule", "outcome", "run", "call", "request")
EVENT_COLUMNS = (*_OF_EVENTS, "details", "hash")
DECISION_COLUMNS = (
    *("at", "requester", "requester_name", "requester_email", "agent", "channel", "tool", "args", "reason"),
    *("rule", "rule_id", "decision", "decided_by", "decided_by_names", "decided_by_emails", "notes", "outcome"),
    *("workspace", "seq", "run", "call", "request", "grant", "key", "on_behalf_of"),
)
_LISTS = ("decided_by", "decided_by_names", "decided_by_emails", "notes")
_PLAIN = re.compile(r"\w[\w.:+-]*", re.ASCII)
"""Ids, names and times, which need no escaping. Most cells are such."""
_SIGNS = tuple("=+-@＝＋－＠")
_SEMICOLON_BEFORE_SIGN = re.compile(r';(?=[ "]*[=+@＝＋＠－-])')


def event_cells(entry: Entry, subject: Subject) -> list[str]:
    """One event as cells, in ASCII. The fields that have no column go to `details`."""
    details = {**entry.fields, "tool": subject.tool, "requester": subject.requester}
    cells = [details.pop(name, None) for name in _OF_EVENTS]
    return ["" if value is None else _event_cell(value) for value in (*cells, details or None, entry.hash)]


def _event_cell(value: object) -> str:
    if type(value) is int and value >= 0:
        return str(value)
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else _cell(_in_ascii(value))


def decision_row(call: CallHistory, record: DecisionRecord) -> dict[str, Any]:
    """Every column of one decision. The lists of who decided have one entry a person, with "" for what is not known."""
    requester = call.requester or Named("")
    return {
        "at": record.at and record.at.isoformat(timespec="milliseconds"),
        "requester": requester.id or None,
        "requester_name": requester.name,
        "requester_email": requester.email,
        "agent": call.agent,
        "channel": call.channel or None,
        "tool": call.tool,
        "args": record.args,
        "reason": call.reason,
        "rule": record.rule,
        "rule_id": record.rule_id,
        "decision": record.decision,
        "decided_by": [person.id for person in record.by],
        "decided_by_names": [person.name or "" for person in record.by],
        "decided_by_emails": [person.email or "" for person in record.by],
        "notes": record.notes,
        "outcome": call.outcome,
        "workspace": call.workspace,
        "seq": record.seq,
        "run": call.run,
        "call": call.id,
        "request": record.request,
        "grant": record.grant,
        "key": call.key,
        "on_behalf_of": call.on_behalf_of and call.on_behalf_of.id,
    }


def decision_cells(row: dict[str, Any]) -> list[str]:
    """One decision as cells. Letters stay as they are, so that a name can be read. What is invisible is escaped."""
    flat = {name: ", ".join(map(str, row[name])) if any(row[name]) else None for name in _LISTS}
    return [_cell(_readable(value)) for value in (row | flat).values()]


class RowCondition:
    """`--where`: a condition over a decision's columns."""

    def __init__(self, source: str) -> None:
        try:
            self._condition = conditions.parse(source.strip(), DECISION_COLUMNS)
        except ValueError as error:
            raise SaysoError(f"--where: {as_sentence(str(error))}") from None
        self.faults = 0
        """For how many rows it could not be evaluated."""
        self.first_fault = ""

    def admits(self, row: dict[str, Any]) -> bool:
        variables = {name: row[name] for name in self._condition.variables}
        if "at" in variables:
            variables["at"] = datetime.fromisoformat(row["at"])
        try:
            return conditions.holds(self._condition.source, variables, DECISION_COLUMNS)
        except conditions.ConditionError as error:
            self.faults += 1
            self.first_fault = self.first_fault or f"for {row['tool']}, {str(error).partition('. ')[0]}"
            return False


def _in_ascii(value: object) -> str:
    return json.dumps(value)[1:-1] if isinstance(value, str) else json.dumps(value)


def _readable(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else "".join(char if char.isprintable() else _in_ascii(char) for char in text)


def _cell(line: str) -> str:
    """Text that no spreadsheet takes for a formula, even one that splits rows at semicolons."""
    line = _SEMICOLON_BEFORE_SIGN.sub(r"\\u003b", line)
    return f"'{line}" if line.lstrip().startswith(_SIGNS) else line
