"""Alembic runs this file. The caller's transaction holds the whole upgrade, so it lands whole or not at all."""

from alembic import context

from storage.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
