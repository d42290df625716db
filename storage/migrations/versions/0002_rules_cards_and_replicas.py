"""New columns and tables. Nothing that was stored before is changed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", sa.Column("tally", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("reason", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("why_not", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("tool_fingerprint", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("left_to_server", sa.Text(), nullable=True))
    op.add_column("grants", sa.Column("tool_fingerprint", sa.Text(), nullable=True))
    op.add_column("grants", sa.Column("groups", sa.Text(), nullable=True))
    op.create_table(
        "marks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("marks_pk")),
    )
    op.add_column("calls", sa.Column("preview_attempt", sa.Text(), nullable=True))
    op.create_table(
        "servers",
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("tools", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("worker", name=op.f("servers_pk")),
    )
