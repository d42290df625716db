"""Alembic migrations, applied when the database is opened for work."""

import threading
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import inspect, text

from storage.db.transaction import OpenTransaction, Tx
from storage.errors import NoTables, SaysoError
from storage.migrations import queue_schema
from storage.schema import metadata

FOLDER = Path(__file__).parent
VERSION_TABLE = "sayso_version"
# Each file is named for its revision. Knowing them without importing Alembic saves a third of a second at each start.
REVISIONS = sorted(file.name[:4] for file in FOLDER.glob("versions/[0-9]*.py"))
_ONE_AT_A_TIME = threading.Lock()  # Alembic keeps its context in a module.


def upgrade(transaction: OpenTransaction, lock_schema: Callable[[Tx], None]) -> None:
    """Apply the migrations that the database lacks, ours and Procrastinate's, in one transaction."""
    with transaction(write=False) as tx:
        if _is_up_to_date(tx):
            return

    from alembic import command
    from alembic.config import Config

    with _ONE_AT_A_TIME, transaction() as tx:
        lock_schema(tx)
        _checked_revision(tx)  # Again: a newer Sayso may have held the lock.
        config = Config(attributes={"connection": tx.connection})
        config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
        command.upgrade(config, "head")
        if tx.on_postgres:
            queue_schema.upgrade(tx)


def is_behind(transaction: OpenTransaction) -> bool:
    """Whether the database lacks a migration. Nothing is changed. Raises NoTables if it has had none."""
    with transaction(write=False) as tx:
        if _checked_revision(tx) is None:
            raise NoTables("This database has none of Sayso's tables. Check DATABASE_URL, or run `sayso db upgrade`.")
        return not _is_up_to_date(tx)


def _is_up_to_date(tx: Tx) -> bool:
    if _checked_revision(tx) != REVISIONS[-1]:
        return False
    return not (tx.on_postgres and queue_schema.missing(tx))


def _checked_revision(tx: Tx) -> str | None:
    """The database's revision, or None if it is new. Raises if it is another program's, or a newer Sayso's."""
    tables = set(inspect(tx.connection).get_table_names())
    if VERSION_TABLE not in tables:
        if taken := sorted(tables & set(metadata.tables)):
            raise SaysoError(
                f"This database has another program's tables ({', '.join(taken)}). Give Sayso a database of its own."
            )
        return None
    revision: str | None = tx.execute(text(f"SELECT version_num FROM {VERSION_TABLE}")).scalar()
    if revision is not None and revision not in REVISIONS:
        raise SaysoError(
            f"This database was written by a newer Sayso (schema {revision}; this one knows up to {REVISIONS[-1]}). "
            "Upgrade Sayso, or restore a backup from before the upgrade. Nothing was changed."
        )
    return revision
