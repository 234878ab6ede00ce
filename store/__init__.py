"""The event log on SQLite and PostgreSQL. It knows no one feature."""
