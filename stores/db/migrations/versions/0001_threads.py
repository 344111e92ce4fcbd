"""The inbox, threads and what they hold."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, Text

from stores.db.schema import Serial

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "inbox",
        Column("id", Serial, primary_key=True),
        Column("lane", Text, nullable=False),
        Column("key", Text, nullable=False, unique=True),
        Column("kind", Text, nullable=False),
        Column("payload", JSON, nullable=False),
        Column("due_at", Double, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("done", Boolean, nullable=False),
    )
    op.create_index("inbox_by_state", "inbox", ["done", "lane"])
    op.create_index("inbox_by_lane", "inbox", ["lane", "done"])
    op.create_table(
        "leases",
        Column("lane", Text, primary_key=True),
        Column("owner", Text, nullable=False),
        Column("until", Double, nullable=False),
    )
    op.create_table(
        "threads",
        Column("id", Text, primary_key=True),
        Column("active_at", Double, nullable=False),
        Column("muted", Boolean, nullable=False),
        Column("last_asker", Text, nullable=False),
        Column("last_ts", Text, nullable=False),
    )
    op.create_table(
        "journal",
        Column("id", Serial, primary_key=True),
        Column("thread", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("kind", Text, nullable=False),
        Column("turn", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("data", JSON, nullable=False),
    )
    op.create_index("journal_by_key", "journal", ["thread", "key"], unique=True)
    op.create_table(
        "evidence",
        Column("thread", Text, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("turn", Text, nullable=False),
        Column("reading", Text, nullable=False),
    )
    op.create_table(
        "posts",
        Column("thread", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("ts", Text),
    )
    op.create_table(
        "counters",
        Column("key", Text, primary_key=True),
        Column("total", BigInteger, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table(
        "memos",
        Column("key", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )
