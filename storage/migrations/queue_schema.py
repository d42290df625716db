"""Procrastinate's schema. It ships SQL files and leaves applying them to its users, so we note which ones we have."""

from importlib.util import find_spec
from pathlib import Path

from sqlalchemy import text

from storage.db.transaction import Tx
from storage.errors import SaysoError

NOT_INSTALLED = "PostgreSQL needs the `postgres` extra. In Sayso's folder, run: pip install '.[postgres]'"

# Procrastinate's own indexes leave every fetch to read all future jobs, and each open Request has one.
_OURS = """
    CREATE TABLE sayso_queue_versions (name text PRIMARY KEY);
    CREATE INDEX sayso_jobs_due ON procrastinate_jobs (queue_name, scheduled_at) WHERE status = 'todo';
    CREATE INDEX sayso_jobs_by_lock ON procrastinate_jobs (lock);
"""


def missing(tx: Tx) -> list[Path]:
    """Procrastinate's migration files that the database lacks. Raises if it has some that are not installed."""
    files = sorted(_sql_folder().glob("migrations/*.sql"))
    if not _exists(tx, "sayso_queue_versions"):
        return files
    applied = set(tx.execute(text("SELECT name FROM sayso_queue_versions")).scalars())
    if newer := applied - {file.name for file in files}:
        raise SaysoError(
            f"This database's job queue was set up by a newer Procrastinate ({max(newer)}). "
            "Run `pip install --upgrade procrastinate`. Nothing was changed."
        )
    return [file for file in files if file.name not in applied]


def upgrade(tx: Tx) -> None:
    """Create Procrastinate's schema, or apply its missing migrations. The caller holds the schema lock."""
    files = missing(tx)
    if _exists(tx, "sayso_queue_versions"):
        scripts = [file.read_text("utf-8") for file in files]
    elif _exists(tx, "procrastinate_jobs"):
        raise SaysoError("Another program keeps its Procrastinate jobs in this database. Give Sayso one of its own.")
    else:
        scripts = [(_sql_folder() / "schema.sql").read_text("utf-8"), _OURS]
    for script in scripts:
        tx.connection.exec_driver_sql(script, execution_options={"no_parameters": True})
    if files:
        tx.execute(text("INSERT INTO sayso_queue_versions VALUES (:name)"), [{"name": file.name} for file in files])


def _exists(tx: Tx, table: str) -> bool:
    found = text("SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = :table")
    return tx.execute(found, {"table": table}).rowcount > 0


def _sql_folder() -> Path:
    spec = find_spec("procrastinate")  # Importing it takes a quarter of a second.
    if spec is None or spec.origin is None:
        raise SaysoError(NOT_INSTALLED)
    return Path(spec.origin).with_name("sql")
