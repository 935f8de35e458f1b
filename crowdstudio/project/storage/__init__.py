"""The SQLite file itself: its tables, its transactions and its arrays."""
