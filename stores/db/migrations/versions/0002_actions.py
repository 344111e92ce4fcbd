"""Proposals, and the audit trail with the triggers that keep it append-only."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, Text

from stores.db.schema import Serial

revision = "0002"
down_revision = "0001"

_REFUSAL = "'the audit trail is append-only'"
_TRIGGERS = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_{verb} BEFORE {verb} ON audit "
        f"BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN RAISE EXCEPTION {_REFUSAL}; END $$",
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit "
        "FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse()",
    ],
}


def upgrade() -> None:
    op.create_table(
        "proposals",
        Column("id", Text, primary_key=True),
        Column("thread", Text, nullable=False),
        Column("version", Integer, nullable=False),
        Column("subject", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("counted_at", Double),
        Column("body", JSON, nullable=False),
    )
    op.create_index("proposals_by_thread", "proposals", ["thread"])
    op.create_index("proposals_by_subject", "proposals", ["subject", "counted_at"])
    op.create_table(
        "audit",
        Column("id", Serial, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("at", Double, nullable=False),
        Column("actor", Text, nullable=False),
        Column("event", Text, nullable=False),
        Column("proposal", Text, nullable=False),
        Column("thread", Text, nullable=False),
        Column("cluster", Text, nullable=False),
        Column("target", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("before", JSON, nullable=False),
        Column("after", JSON, nullable=False),
        Column("detail", Text, nullable=False),
    )
    op.create_index("audit_by_event", "audit", ["event"])
    for statement in _TRIGGERS[op.get_bind().dialect.name]:
        op.execute(statement)
