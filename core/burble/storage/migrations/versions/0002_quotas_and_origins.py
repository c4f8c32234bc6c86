"""Quotas in bytes, direct chats, audiences, the origins of imports, early edits, and jobs."""

import sqlalchemy as sa
from alembic import op

from burble.text.cleaning import redacted_file_name

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("rooms", sa.Column("partner", sa.Text()))
    op.add_column("rooms", sa.Column("audience", sa.Text()))
    for name in ("text_bytes", "old_filters_until", "listening_since"):
        op.add_column(
            "rooms", sa.Column(name, sa.BigInteger(), server_default=sa.text("0"), nullable=False)
        )
    op.add_column("imports", sa.Column("fingerprint", sa.Text()))
    op.add_column("imports", sa.Column("uploader", sa.Text()))
    op.create_table(
        "holders",
        sa.Column("message_id", sa.BigInteger(), primary_key=True),
        sa.Column("import_id", sa.Integer(), primary_key=True, index=True),
    )
    op.create_table(
        "edits",
        sa.Column("digest", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("room_id", sa.Integer(), nullable=False),
        sa.Column("wording", sa.Integer(), nullable=False),
        sa.Column("noted", sa.BigInteger(), nullable=False),
    )
    for name, kind in (("job", sa.Text()), ("due", sa.BigInteger()), ("cron", sa.Text())):
        op.add_column("plugin_data", sa.Column(name, kind))
    op.create_index("ix_plugin_data_due", "plugin_data", ["due"])
    _measure_rooms()
    _describe_imports()
    # One plugin used to learn and to talk.
    op.execute(
        "UPDATE rooms SET disabled_plugins = "
        """replace(disabled_plugins, '"talk"', '"learn", "talk"')"""
    )
    op.execute("UPDATE messages SET time = NULL WHERE time > 253402300799")  # past the year 9999
    # Reading forwards, Matrix histories on other servers seemed to be at their end at once.
    op.execute("DELETE FROM state WHERE key LIKE 'history %'")
    # A notice used to count as posted even if it could not be sent.
    op.execute("UPDATE rooms SET announced = false")


def _measure_rooms() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    size = "length(CAST(text AS BLOB))" if is_sqlite else "octet_length(text)"
    own = "FROM messages WHERE room_id = rooms.id"
    op.execute(
        f"UPDATE rooms SET old_filters_until = (SELECT coalesce(max(id), 0) {own}), "
        f"text_bytes = (SELECT coalesce(sum({size}), 0) {own} AND by_bot IS NULL)"
    )
    op.execute("UPDATE chains SET state = 'tainted'")  # compiled from text under the old filters


def _describe_imports() -> None:
    op.execute("UPDATE imports SET fingerprint = 'history' WHERE label = 'the room''s history'")
    op.execute(
        "UPDATE imports SET uploader = 'unknown' WHERE fingerprint IS NULL "
        "AND room_id IN (SELECT id FROM rooms WHERE name LIKE '%:%')"
    )
    connection = op.get_bind()
    rename = sa.text("UPDATE imports SET label = :label WHERE id = :id")
    for import_id, label in connection.execute(sa.text("SELECT id, label FROM imports")).all():
        redacted = ", ".join(map(redacted_file_name, label.split(", ")))
        connection.execute(rename, {"id": import_id, "label": redacted})
    if connection.scalar(sa.text("SELECT count(*) FROM imports")):
        op.execute("INSERT INTO state (key, value) VALUES ('small tables hold old text', 'true')")
