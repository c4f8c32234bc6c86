"""The tables. A change here needs a migration, and REVISION must name the newest."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)

REVISION = "0003"
EVERYWHERE = 0  # in a room_id column: not bound to a room

metadata = MetaData()
_RowId = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER is SQLite's row id


def _counter(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False, server_default=text("0"))


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


rooms = Table(
    "rooms",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("settings", Text, nullable=False),  # JSON, as are the next two
    Column("blocked", Text, nullable=False, server_default="[]"),
    Column("plugins", Text, nullable=False, server_default="{}"),
    Column("account", Text),
    Column("server", Text, index=True),
    _flag("public"),
    _flag("shares_server"),
    _flag("announced"),
    Column("left_at", BigInteger),
    _counter("size"),
    # These three tell a model in any process what it has missed.
    _counter("additions"),
    _counter("erasures"),
    _counter("compactions"),
    Column("partner", Text),  # the person, if it is a direct chat
    Column("audience", Text),  # JSON
    _counter("text_bytes"),
    _counter("old_filters_until"),  # the last message that was stored under weaker filters
    _counter("listening_since"),  # catching up learns nothing from before it
    Column("title", Text),
    sqlite_autoincrement=True,
)

# Rows are appended, and erased by setting every column but the first two to NULL. Deleting or
# growing a row makes SQLite move its neighbours, which leaves stale copies of their text behind.
messages = Table(
    "messages",
    metadata,
    Column("id", _RowId, primary_key=True),
    Column("room_id", Integer, nullable=False),
    Column("key", Text),  # the message id, which the platform or the file gave
    Column("author", Text),
    Column("name", Text),
    Column("time", BigInteger),
    Column("text", Text),
    Column("reply_to", Text),
    Column("previous", Text),
    Column("import_id", Integer),
    Column("carrier", Text),  # the id of an edit or a thread whose deletion erases this too
    Column("by_bot", Boolean),  # true on the bot's own replies, which are never learned
    Index("ix_messages_key", "key", "room_id", unique=True),
    Index("ix_messages_room", "room_id", "id"),
)
for _name, _column, _condition in (
    ("ix_messages_blank", messages.c.room_id, messages.c.text.is_(None)),
    ("ix_messages_carrier", messages.c.carrier, messages.c.carrier.is_not(None)),
):
    Index(_name, _column, sqlite_where=_condition, postgresql_where=_condition)

reply_sources = Table(
    "reply_sources",
    metadata,
    Column("message_id", BigInteger, primary_key=True),
    Column("reply_id", BigInteger, primary_key=True, index=True),
)

tombstones = Table(  # keyed hashes of the ids of messages that must not come back
    "tombstones",
    metadata,
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    Column("room_id", Integer, nullable=False),
)

edits = Table(  # keyed hashes of the ids of edited messages, and of their latest words
    "edits",
    metadata,
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    Column("room_id", Integer, nullable=False),
    Column("wording", Integer, nullable=False),
    Column("noted", BigInteger, nullable=False),
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("room_id", Integer, nullable=False, index=True),
    Column("label", Text, nullable=False),
    Column("started", BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("fingerprint", Text),
    Column("uploader", Text),
    sqlite_autoincrement=True,
)

holders = Table(  # the imports that have a message, beside the one that brought it
    "holders",
    metadata,
    Column("message_id", BigInteger, primary_key=True),
    Column("import_id", Integer, primary_key=True, index=True),
)

people = Table(
    "people",
    metadata,
    Column("author", Text, primary_key=True),
    Column("room_id", Integer, primary_key=True),
    _flag("opted_out"),
    _flag("opted_in"),
    _flag("ignored"),
    _flag("allows_mimic"),
    Column("forgotten_at", BigInteger),
)
Index("ix_people_ignored", people.c.room_id, people.c.ignored)

links = Table(
    "links",
    metadata,
    Column("taker_id", Integer, primary_key=True),
    Column("giver_id", Integer, primary_key=True),
)

chains = Table(  # snapshots
    "chains",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("signature", Text, nullable=False, index=True),  # its rooms and layout
    Column("state", Text, nullable=False),
    Column("manifest", JSON),
    sqlite_autoincrement=True,
)
chain_rooms = Table(
    "chain_rooms",
    metadata,
    Column("room_id", Integer, primary_key=True),
    Column("chain_id", Integer, primary_key=True),
)
chain_parts = Table(
    "chain_parts",
    metadata,
    Column("chain_id", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

plugin_data = Table(
    "plugin_data",
    metadata,
    Column("plugin", Text, primary_key=True),
    Column("room_id", Integer, primary_key=True),
    Column("author", Text, primary_key=True),  # empty when it belongs to nobody
    Column("key", Text, primary_key=True),
    Column("value", JSON),
    # Only on jobs, which are kept among the values so that exports and erasure reach them.
    Column("job", Text),
    Column("due", BigInteger, index=True),
    Column("cron", Text),  # the line, a space and the time zone
)

state = Table(
    "state",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON),
)
