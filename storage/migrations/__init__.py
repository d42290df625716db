"""Alembic migrations, applied whenever the database is opened."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import inspect, text

from storage.db.transaction import Tx
from storage.errors import SaysoError
from storage.migrations import queue_schema
from storage.schema import metadata

if TYPE_CHECKING:
    from storage.db.database import Database

FOLDER = Path(__file__).parent
VERSION_TABLE = "sayso_version"
# Each file is named for its revision. Knowing them without importing Alembic saves a third of a second at each start.
REVISIONS = sorted(file.name[:4] for file in FOLDER.glob("versions/[0-9]*.py"))
_ONE_AT_A_TIME = threading.Lock()  # Alembic keeps its context in a module.


def upgrade(database: "Database") -> None:
    with database.transaction(write=False) as tx:
        if _revision(tx) == REVISIONS[-1] and not (tx.on_postgres and queue_schema.missing(tx)):
            return

    from alembic import command
    from alembic.config import Config

    with _ONE_AT_A_TIME, database.transaction() as tx:
        database.backend.lock_schema(tx)
        _revision(tx)
        config = Config(attributes={"connection": tx.connection})
        config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
        command.upgrade(config, "head")
        if tx.on_postgres:
            queue_schema.upgrade(tx)


def _revision(tx: Tx) -> str | None:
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
