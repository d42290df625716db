"""The tables. Each column is explained on the record that reads it; a test holds the migrations equal to this file.

Where a column has a `key`, that is its name in the code. Its name in the database is stored data, and stays.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from storage import states
from storage.db.columns import Json, Time, Typed
from storage.records import (
    Attachment,
    Attempt,
    CommandLine,
    EarlierThread,
    LateResult,
    Membership,
    PastEdit,
    Preview,
    PreviewAttempt,
    ResumeState,
    Shown,
    Tally,
    UploadOutcome,
    Usage,
    WhyNot,
)

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(referred_table_name)s_fk",
        "ck": "%(table_name)s_%(constraint_name)s",
    }
)


def _required(name: str, *details: Any) -> Column[Any]:
    return Column(name, *details, nullable=False)


def _one_of(column: str, values: list[str]) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


# Runs, with their transcripts, calls and files

setups = Table(
    "setups",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("hash", Text, primary_key=True),
    _required("body", Json),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    _required("owner", Text),
    _required("agent", Json),
    _required("setup", Text),
    _required("task", Json),
    Column("requester", Text),
    Column("asked_in", Text),
    Column("channel", Text),
    Column("thread", Text),
    Column("conversation", Text),
    Column("previous", Text, ForeignKey("runs.id")),
    Column("next", Text),
    Column("voices", Json, key="participants"),
    Column("held", Json, key="pending_messages"),
    Column("attachments", Typed(Attachment)),
    Column("standing", Typed(Membership), key="membership"),
    Column("top", Text, ForeignKey("runs.id", name="runs_top_fk")),
    Column("path", Json),
    Column("key", Text),
    Column("outside", Text),
    _required("state", Text),
    _required("epoch", Integer),
    Column("worker", Text),
    _required("turns", Integer),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
    Column("text", Json),
    Column("limit_reached", Text),
    Column("error", Json),
    Column("cancelled_by", Text),
    Column("key_name", Text),
    Column("on_behalf_of", Text),
    Column("expires_at", Time),
    Column("trigger", Text),
    Column("same", Text),
    Column("task_for_model", Json),
    Column("tally", Typed(Tally)),
    Column("failed_turns", Typed(Usage)),
    Column("retried_at", Time),
    Column("earlier_thread", Typed(EarlierThread)),
    _required("created_at", Time),
    Column("ended_at", Time),
    Column("removed_at", Time),
    _partial("runs_by_conversation", "workspace", "conversation", where="conversation IS NOT NULL AND next IS NULL"),
    _partial("runs_by_requester", "workspace", "requester", "created_at", where="requester IS NOT NULL"),
    _partial("runs_live", "workspace", "requester", "created_at", where="ended_at IS NULL AND requester IS NOT NULL"),
    _partial(
        "runs_one_live_per_same",
        "workspace",
        "trigger",
        "same",
        where="same IS NOT NULL AND ended_at IS NULL",
        unique=True,
    ),
    _partial("runs_by_top", "top", where="top IS NOT NULL"),
    _partial("runs_to_remove", "ended_at", where="ended_at IS NOT NULL AND removed_at IS NULL"),
    ForeignKeyConstraint(["workspace", "setup"], ["setups.workspace", "setups.hash"]),
    _one_of("state", states.names(states.RUN)),
    _one_of("owner", ["server", "library"]),
    CheckConstraint("(state = 'incomplete') = (limit_reached IS NOT NULL)", name="names_its_limit"),
)

messages = Table(
    "messages",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id"), primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    _required("workspace", Text),
    _required("role", Text),
    _required("body", Json),
    Column("usage", Typed(Usage)),
    _one_of("role", ["user", "assistant"]),
)

calls = Table(
    "calls",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    _required("run_id", Text, ForeignKey("runs.id")),
    _required("made_by", Text),
    Column("path", Json),
    Column("child", Text),
    _required("message", Integer),
    _required("position", Integer),
    _required("model_id", Json),
    _required("tool", Json),
    Column("args", Json),
    Column("masked", Json),
    Column("terms", Json),
    _required("state", Text),
    _required("epoch", Integer),
    Column("worker", Text),
    Column("approved", Text),
    _required("approvers", Json),
    Column("remark", Json),
    Column("asked", Json),
    Column("answer", Json),
    Column("kept", Typed(ResumeState), key="resume_state"),
    Column("late", Typed(LateResult), key="late_result"),
    Column("preview", Typed(Preview)),
    Column("preview_attempt", Typed(PreviewAttempt)),
    Column("edits", Typed(PastEdit)),
    _required("declined", Boolean),
    Column("outcome", Text),
    Column("output", Json),
    Column("reason", Json),
    Column("why_not", Typed(WhyNot)),
    Column("tool_fingerprint", Text),
    Column("left_to_server", Json),
    Column("command", Typed(CommandLine)),
    Column("created_at", Time),
    Column("policy", Text),
    Column("has_shares", Boolean),
    Column("attempts", Typed(Attempt)),
    Column("ended_at", Time),
    UniqueConstraint("run_id", "message", "position", "made_by", name="calls_in_order"),
    _one_of("state", states.names(states.CALL)),
    _one_of("outcome", ["succeeded", "failed", "refused", "unknown"]),
    CheckConstraint("(state = 'done') = (outcome IS NOT NULL)", name="done_has_a_result"),
)

files = Table(
    "files",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    Column("run_id", Text, ForeignKey("runs.id")),
    Column("call_id", Text),
    Column("key", Text),
    _required("name", Json),
    _required("size", BigInteger),
    _required("hash", Text),
    _required("created_at", Time),
    Index("files_by_run", "run_id"),
)

file_parts = Table(
    "file_parts",
    metadata,
    Column("file_id", Text, ForeignKey("files.id"), primary_key=True),
    Column("start", BigInteger, primary_key=True, autoincrement=False),
    _required("workspace", Text),
    _required("data", LargeBinary),
)

# Requests, and what people do about them

requests = Table(
    "requests",
    metadata,
    Column("key", Text, primary_key=True),
    _required("workspace", Text),
    _required("run_id", Text, ForeignKey("runs.id")),
    _required("call_id", Text, ForeignKey("calls.id")),
    _required("origin", Text),
    _required("host_id", Json),
    _required("body", Json),
    _required("terms", Json),
    _required("digest", Text),
    _required("state", Text),
    _required("created_at", Time),
    _required("expires_at", Time),
    Column("answer", Json),
    Column("decided_by", Text),
    Column("decided_at", Time),
    Column("problem", Json),
    Column("shown", Typed(Shown)),
    Column("batch", Text),
    UniqueConstraint("run_id", "host_id", name="requests_by_host_id"),
    _partial("requests_one_open_per_call", "call_id", where="state = 'open'", unique=True),
    _one_of("state", states.names(states.REQUEST)),
    _one_of("origin", ["gate", "tool", "uncertain"]),
    CheckConstraint("(state = 'open') = (decided_at IS NULL)", name="settled_has_a_time"),
)

votes = Table(
    "votes",
    metadata,
    Column("request_key", Text, ForeignKey("requests.key", ondelete="CASCADE"), primary_key=True),
    Column("person", Text, primary_key=True),
    _required("workspace", Text),
    _required("seats", Json),
    Column("remark", Json),
    _required("for_grant", Boolean),
    _required("at", Time),
    Column("names", Json),
)

addressees = Table(
    "addressees",
    metadata,
    Column("request_key", Text, ForeignKey("requests.key"), primary_key=True),
    Column("name", Text, primary_key=True),
    _required("workspace", Text),
    _required("created_at", Time),
    Index("addressees_by_name", "workspace", "name", "created_at", "request_key"),
)

questions = Table(
    "questions",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    _required("run_id", Text, ForeignKey("runs.id")),
    _required("request_keys", Json),
    _required("asker", Text),
    _required("text", Json),
    _required("channel", Text),
    Column("thread", Text),
    _required("attempts", Integer),
    _required("asked_at", Time),
    Column("ended_at", Time),
    Index("questions_by_run", "run_id"),
)

lookups = Table(
    "lookups",
    metadata,
    Column("key", Text, primary_key=True),
    _required("workspace", Text),
    _required("members", Json),
    _required("good_until", Time),
    Column("read_at", Time),
    Column("problem", Json),
    _required("attempts", Integer),
)

lookup_uses = Table(
    "lookup_uses",
    metadata,
    Column("request_key", Text, ForeignKey("requests.key", ondelete="CASCADE"), primary_key=True),
    Column("lookup_key", Text, primary_key=True),
    _required("workspace", Text),
    Column("seen", Text),
    _required("needs_new_reading", Boolean),
    Index("lookup_uses_by_answer", "lookup_key"),
)

# What the rules rest on

policies = Table(
    "policies",
    metadata,
    Column("hash", Text, primary_key=True),
    _required("workspace", Text),
    _required("body", Json),
    _required("created_at", Time),
)

grants = Table(
    "grants",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    _required("requester", Text),
    _required("tool", Text),
    _required("rule", Text),
    _required("same", Text),
    _required("approvers", Json),
    _required("uses", Integer),
    Column("most_uses", Integer),
    _required("expires_at", Time),
    Column("ended", Text),
    Column("ended_by", Text),
    Column("tool_fingerprint", Text),
    Column("groups", Json),
    Column("request_key", Text),
    Column("lookup_keys", Json),
    CheckConstraint("most_uses IS NULL OR uses <= most_uses", name="not_overspent"),
    Index("grants_by_end", "expires_at"),
)

freezes = Table(
    "freezes",
    metadata,
    Column("workspace", Text, primary_key=True),
    _required("by", Text),
    _required("at", Time),
)

budget_shares = Table(
    "budget_shares",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    _required("account", Text),
    _required("amount", Text),
    Column("call_id", Text),
    _required("seconds", Integer),
    Column("counts_until", Time),
    Index("budget_shares_by_age", "workspace", "account", "counts_until"),
    Index("budget_shares_of_call", "call_id"),
)

budget_totals = Table(
    "budget_totals",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("account", Text, primary_key=True),
    _required("total", Text),
)

# Outside agents

keys = Table(
    "keys",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    _required("name", Text),
    _required("owner", Text),
    _required("channel", Text),
    _required("hash", Text),
    _required("created_at", Time),
    Column("revoked_at", Time),
    Column("tools", Json),
    Column("hold_seconds", Integer),
    UniqueConstraint("hash", name="keys_by_hash"),
    _partial("keys_one_per_name", "workspace", "name", where="revoked_at IS NULL", unique=True),
)

idempotency = Table(
    "idempotency",
    metadata,
    Column("key", Text, ForeignKey("keys.id"), primary_key=True),
    Column("hash", Text, primary_key=True),
    _required("workspace", Text),
    _required("content", Text),
    _required("run_id", Text),
    _required("at", Time),
)

gateway_calls = Table(
    "gateway_calls",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    _required("run_id", Text, ForeignKey("runs.id")),
    _required("read_only", Boolean),
    _required("again", Boolean),
    _required("may_have_run", Boolean),
    Column("delivered_at", Time),
    Index("gateway_calls_by_run", "run_id"),
)

# Slack, and other services that Sayso signs in to

outbox = Table(
    "outbox",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _required("workspace", Text),
    Column("run_id", Text, ForeignKey("runs.id")),
    _required("kind", Text),
    _required("subject", Text),
    Column("lane", Text, key="destination", nullable=False),
    _required("copy", Boolean),
    Column("body", Json),
    _required("version", Integer),
    Column("due", Time),
    _required("failures", Integer),
    _required("refusals", Integer),
    _required("parts", Integer),
    Column("channel", Text),
    Column("ts", Text),
    Column("drawn", Text),
    Column("uploads", Typed(UploadOutcome)),
    Index("outbox_by_run", "run_id"),
    _partial("outbox_cards_by_message", "workspace", "channel", "ts", where="kind = 'card'"),
    _partial("outbox_one_home_each", "workspace", "destination", where="kind = 'home'", unique=True),
    _partial("outbox_unsent", "workspace", "destination", "id", where="due IS NOT NULL"),
)

receipts = Table(
    "receipts",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    _required("at", Time),
)

installations = Table(
    "installations",
    metadata,
    Column("workspace", Text, primary_key=True),
    _required("bot_user", Text),
    _required("url", Text),
    Column("token", Text),
    Column("refresh_token", Text),
    Column("expires_at", Time),
    Column("refresher", Text),
    _required("installed_by", Text),
    _required("installed_at", Time),
)

install_states = Table(
    "install_states",
    metadata,
    Column("hash", Text, primary_key=True),
    _required("workspace", Text),
    _required("expires_at", Time),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("id", Text, primary_key=True),
    _required("workspace", Text),
    _required("server", Text),
    _required("value", Text),
    Column("expires_at", Time),
)

# The audit log, and the servers with their work

audit = Table(
    "audit",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    _required("event", Text),
    _required("hash", Text),
)

servers = Table(
    "servers",
    metadata,
    Column("worker", Text, primary_key=True),
    _required("tools", Json),
    _required("policy", Text),
)

marks = Table(
    "marks",
    metadata,
    Column("name", Text, primary_key=True),
    _required("workspace", Text),
    _required("value", Text),
)

jobs = Table(
    "jobs",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    _required("workspace", Text),
    _required("due", Time),
    _required("version", Integer),
    _required("failures", Integer),
    Index("jobs_due", "kind", "due"),
)
