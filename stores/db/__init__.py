"""The bot's own database: one schema, on SQLite or PostgreSQL.

Each module defines its tables and the class that reads and writes them. Start at `database.py`, and
at `inbox.py` for the work queue. A schema change needs a new file in `migrations/versions/`;
released migrations are never edited.
"""
