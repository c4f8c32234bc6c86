"""Rooms store only what was set, so that they inherit the rest. They also have names."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_DEFAULTS = {
    "style": "chat",
    "unit": "word",
    "case": "blend",
    "weighting": "frequency",
    "chance": "0%",
    "cooldown": "30s",
    "quiet": "off",
    "consent": "opt-out",
    "retention": "forever",
}


def upgrade() -> None:
    op.add_column("rooms", sa.Column("title", sa.Text()))
    op.add_column("rooms", sa.Column("plugins", sa.Text(), server_default="{}", nullable=False))
    op.create_index("ix_people_ignored", "people", ["room_id", "ignored"])
    connection = op.get_bind()
    rewrite = sa.text("UPDATE rooms SET settings = :settings, plugins = :plugins WHERE id = :id")
    columns = "id, name, settings, disabled_plugins, listening_since + old_filters_until"
    rows = connection.execute(sa.text(f"SELECT {columns} FROM rooms"))
    for room_id, name, settings, disabled, has_listened in rows.all():
        chosen = json.dumps(_without_defaults(name, json.loads(settings), has_listened))
        switches = json.dumps(dict.fromkeys(json.loads(disabled), False))
        connection.execute(rewrite, {"id": room_id, "settings": chosen, "plugins": switches})
    op.drop_column("rooms", "disabled_plugins")


def _without_defaults(room: str, settings: dict[str, str], has_listened: int) -> dict[str, str]:
    defaults = _DEFAULTS | {
        "listen": "off" if ":" in room else "on",
        "order": "6" if settings.get("unit") == "character" else "2",
    }
    if has_listened and ":" in room:  # so if it is off, somebody has switched it off
        del defaults["listen"]
    return {name: value for name, value in settings.items() if value != defaults.get(name)}
