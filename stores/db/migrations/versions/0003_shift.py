"""Alerts and their threads, and the memory of past incidents."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, Integer, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "episodes",
        Column("id", Text, primary_key=True),
        Column("channel", Text, nullable=False),
        Column("thread", Text, nullable=False),
        Column("active_at", Double, nullable=False),
        Column("body", JSON, nullable=False),
    )
    op.create_index("episodes_by_channel", "episodes", ["channel", "active_at"])
    op.create_table(
        "permits",
        Column("name", Text, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("holder", Text, nullable=False),
        Column("until", Double, nullable=False),
    )
    op.create_table(
        "memories",
        Column("thread", Text, primary_key=True),
        Column("service", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("signature", JSON, nullable=False),
        Column("cause", Text, nullable=False),
        Column("forgotten", Boolean, nullable=False),
    )
    op.create_index("memories_by_service", "memories", ["service", "at"])
    op.create_table(
        "recalls",
        Column("thread", Text, primary_key=True),
        Column("source", Text, primary_key=True),
        Column("turn", Text, nullable=False),
    )
