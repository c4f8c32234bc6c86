"""Everything that speaks SQL. Functions take a connection, so callers own the transactions."""
