"""Votes. One person has one on a Request: that is the table's key. Read and write them under the run's lock."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, select

from storage.db.prepared import Prepared
from storage.db.transaction import Tx
from storage.schema import votes


@dataclass(frozen=True, kw_only=True)
class Vote:
    """One person's yes to a Request."""

    request_key: str
    person: str
    workspace: str
    seats: list[str]
    """Those that the person could fill, by their groups at the moment of the click."""
    remark: str | None
    for_grant: bool
    at: datetime
    names: list[str] | None = None
    """The emails and user groups that were found to be theirs, if the Request names a looked-up group."""


_ADD = Prepared(votes.insert())
_OF = Prepared(select(votes).where(votes.c.request_key == bindparam("key")).order_by(votes.c.at, votes.c.person))


def add(tx: Tx, vote: Vote, run_id: str) -> None:
    """Store a vote, and audit it."""
    details = {"by": vote.person, "remark": vote.remark, "for_grant": vote.for_grant or None}
    tx.audit(vote.workspace, "request.vote", run=run_id, request=vote.request_key, **details)
    _ADD(tx, vars(vote))


def set_seats(tx: Tx, vote: Vote) -> None:
    tx.execute(votes.update().filter_by(request_key=vote.request_key, person=vote.person).values(seats=vote.seats))


def remove(tx: Tx, vote: Vote, run_id: str) -> None:
    """Take back the vote of somebody who may no longer approve, and audit that."""
    tx.audit(vote.workspace, "request.vote_lapsed", run=run_id, request=vote.request_key, voter=vote.person)
    tx.execute(votes.delete().filter_by(request_key=vote.request_key, person=vote.person))


def of(tx: Tx, key: str) -> list[Vote]:
    """The votes on the Request with this key, oldest first."""
    return [Vote(**row) for row in _OF(tx, {"key": key})]
