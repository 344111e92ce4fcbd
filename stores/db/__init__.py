"""Our own database: one schema, on SQLite or PostgreSQL."""
