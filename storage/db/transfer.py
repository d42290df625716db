"""Copying an installation from SQLite to PostgreSQL."""

from sqlalchemy import func, select, text

from storage import schema
from storage.db.database import Database
from storage.db.rows import fields_of
from storage.db.sqlite import Sqlite
from storage.errors import SaysoError
from storage.jobs import embedded

_BATCH = 1000
_BATCH_OF_FILE_PARTS = 16


def copy(source: Database, target: Database) -> dict[str, int]:
    """Copy every row and job, or nothing, and return the number of rows in each table.

    Keys are kept, so open cards go on working.
    """
    file = source.backend
    assert isinstance(file, Sqlite)
    file.claim_server(if_taken="`sayso serve` is using the SQLite file. Stop it first, so that no click is lost.")
    tables = [table for table in schema.metadata.sorted_tables if table not in (schema.jobs, schema.servers)]
    counts = dict.fromkeys((table.name for table in tables), 0)
    # Writing transactions on both sides, so that nothing changes under the copy.
    with source.transaction() as old, target.transaction() as new:
        target.backend.lock_schema(new)
        new.execute(text(f"LOCK TABLE {', '.join(counts)} IN EXCLUSIVE MODE"))
        if any(new.execute(select(table).limit(1)).first() for table in tables):
            raise SaysoError("The PostgreSQL database already holds data. Copy into an empty one. Nothing was changed.")
        for table in tables:
            batch = _BATCH_OF_FILE_PARTS if table is schema.file_parts else _BATCH
            for rows in old.execute(select(table).order_by(text("rowid"))).partitions(batch):
                new.execute(table.insert(), [fields_of(table, row) for row in rows])
                counts[table.name] += len(rows)
        new.execute(select(func.setval(func.pg_get_serial_sequence("outbox", "id"), func.max(schema.outbox.c.id))))
        new.jobs.update(embedded.all_jobs(old))
        # Before the commit, so that there is no moment at which both could be served.
        file.retire(target.name)
    return counts
