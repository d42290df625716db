"""Notes that servers leave for the next one, such as the policy under which the open cards were last reviewed."""

from sqlalchemy import select

from storage.db.rows import InsertOnce
from storage.db.transaction import Tx
from storage.schema import marks

_add = InsertOnce(marks)


def get(tx: Tx, name: str) -> str | None:
    return tx.execute(select(marks.c.value).filter_by(name=name)).scalar()


def put(tx: Tx, name: str, value: str) -> None:
    if not _add(tx, name=name, workspace="*", value=value):
        tx.execute(marks.update().filter_by(name=name).values(value=value))
