"""Adds what came after release 0.1.0. No stored row is changed, and every column on an older table may be NULL.

- Tables for files, approvers' questions, looked-up groups, policies, budgets, the gateway, MCP sign-ins and replicas.
- Columns for services and triggers, reasons, previews, batches, uploads, a tool's fingerprint and a run's timeline.
- Indexes that keep a trigger to one live run for each `same`, and find a card by its message.
- On PostgreSQL, a function that appends to an audit chain.

Tables and columns are in the order of `storage/schema.py`.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# `storage/audit/write.py` calls this. The read comes after the lock in a statement of its own, so it sees the head
# that the lock's last holder wrote.
_APPEND_AUDIT = """
    CREATE OR REPLACE FUNCTION sayso_append_audit_v1(chain text, opening text, endings text[])
    RETURNS void LANGUAGE plpgsql AS $$
    DECLARE
        place bigint; head text; ending text; body text;
    BEGIN
        PERFORM pg_advisory_xact_lock(1, hashtext(chain));
        SELECT seq, hash INTO place, head FROM audit WHERE workspace = chain ORDER BY seq DESC LIMIT 1;
        FOREACH ending IN ARRAY endings LOOP
            place := coalesce(place, 0) + 1;
            body := opening || place || ending;
            head := encode(sha256(convert_to(coalesce(head, '') || body, 'UTF8')), 'hex');
            INSERT INTO audit (workspace, seq, event, hash) VALUES (chain, place, body, head);
        END LOOP;
    END $$
"""


def upgrade() -> None:
    _create_tables()
    _add_columns()
    _index_older_tables()
    if op.get_bind().dialect.name == "postgresql":
        op.execute(_APPEND_AUDIT)


def _create_tables() -> None:
    op.create_table(
        "files",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("call_id", sa.Text(), nullable=True),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("files_runs_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("files_pk")),
    )
    op.create_index("files_by_run", "files", ["run_id"])

    op.create_table(
        "file_parts",
        sa.Column("file_id", sa.Text(), nullable=False),
        sa.Column("start", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["file_id"], ["files.id"], name=op.f("file_parts_files_fk")),
        sa.PrimaryKeyConstraint("file_id", "start", name=op.f("file_parts_pk")),
    )

    op.create_table(
        "questions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("request_keys", sa.Text(), nullable=False),
        sa.Column("asker", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("questions_runs_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("questions_pk")),
    )
    op.create_index("questions_by_run", "questions", ["run_id"])

    op.create_table(
        "lookups",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("members", sa.Text(), nullable=False),
        sa.Column("good_until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("read_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("lookups_pk")),
    )

    op.create_table(
        "lookup_uses",
        sa.Column("request_key", sa.Text(), nullable=False),
        sa.Column("lookup_key", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("seen", sa.Text(), nullable=True),
        sa.Column("needs_new_reading", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["request_key"], ["requests.key"], name=op.f("lookup_uses_requests_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("request_key", "lookup_key", name=op.f("lookup_uses_pk")),
    )
    op.create_index("lookup_uses_by_answer", "lookup_uses", ["lookup_key"])

    op.create_table(
        "policies",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("hash", name=op.f("policies_pk")),
    )

    op.create_table(
        "budget_shares",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("amount", sa.Text(), nullable=False),
        sa.Column("call_id", sa.Text(), nullable=True),
        sa.Column("seconds", sa.Integer(), nullable=False),
        sa.Column("counts_until", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("budget_shares_pk")),
    )
    op.create_index("budget_shares_by_age", "budget_shares", ["workspace", "account", "counts_until"])
    op.create_index("budget_shares_of_call", "budget_shares", ["call_id"])

    op.create_table(
        "budget_totals",
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("total", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("workspace", "account", name=op.f("budget_totals_pk")),
    )

    op.create_table(
        "gateway_calls",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("read_only", sa.Boolean(), nullable=False),
        sa.Column("again", sa.Boolean(), nullable=False),
        sa.Column("may_have_run", sa.Boolean(), nullable=False),
        sa.Column("delivered_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("gateway_calls_runs_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("gateway_calls_pk")),
    )
    op.create_index("gateway_calls_by_run", "gateway_calls", ["run_id"])

    op.create_table(
        "sign_ins",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("sign_ins_pk")),
    )

    op.create_table(
        "servers",
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("tools", sa.Text(), nullable=False),
        sa.Column("policy", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("worker", name=op.f("servers_pk")),
    )

    op.create_table(
        "marks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("marks_pk")),
    )


def _add_columns() -> None:
    op.add_column("runs", sa.Column("attachments", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("key_name", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("on_behalf_of", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("runs", sa.Column("trigger", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("same", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("task_for_model", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("tally", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("failed_turns", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("retried_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("runs", sa.Column("earlier_thread", sa.Text(), nullable=True))

    op.add_column("messages", sa.Column("usage", sa.Text(), nullable=True))

    op.add_column("calls", sa.Column("preview_attempt", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("reason", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("why_not", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("tool_fingerprint", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("left_to_server", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("command", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("created_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("calls", sa.Column("policy", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("has_shares", sa.Boolean(), nullable=True))
    op.add_column("calls", sa.Column("attempts", sa.Text(), nullable=True))
    op.add_column("calls", sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True))

    op.add_column("requests", sa.Column("batch", sa.Text(), nullable=True))

    op.add_column("votes", sa.Column("names", sa.Text(), nullable=True))

    op.add_column("grants", sa.Column("tool_fingerprint", sa.Text(), nullable=True))
    op.add_column("grants", sa.Column("groups", sa.Text(), nullable=True))
    op.add_column("grants", sa.Column("request_key", sa.Text(), nullable=True))
    op.add_column("grants", sa.Column("lookup_keys", sa.Text(), nullable=True))

    op.add_column("keys", sa.Column("tools", sa.Text(), nullable=True))
    op.add_column("keys", sa.Column("hold_seconds", sa.Integer(), nullable=True))

    op.add_column("outbox", sa.Column("uploads", sa.Text(), nullable=True))


def _index_older_tables() -> None:
    is_live = sa.text("same IS NOT NULL AND ended_at IS NULL")
    op.create_index(
        "runs_one_live_per_same",
        "runs",
        ["workspace", "trigger", "same"],
        unique=True,
        sqlite_where=is_live,
        postgresql_where=is_live,
    )
    is_card = sa.text("kind = 'card'")
    op.create_index(
        "outbox_cards_by_message",
        "outbox",
        ["workspace", "channel", "ts"],
        sqlite_where=is_card,
        postgresql_where=is_card,
    )
