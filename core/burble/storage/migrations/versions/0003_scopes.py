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
    connection = op.get_bind()
    rewrite = sa.text("UPDATE rooms SET settings = :settings, plugins = :plugins WHERE id = :id")
    rows = connection.execute(sa.text("SELECT id, name, settings, disabled_plugins FROM rooms"))
    for room_id, name, settings, disabled in rows.all():
        chosen = json.dumps(_without_defaults(name, json.loads(settings)))
        switches = json.dumps(dict.fromkeys(json.loads(disabled), False))
        connection.execute(rewrite, {"id": room_id, "settings": chosen, "plugins": switches})
    op.drop_column("rooms", "disabled_plugins")


def _without_defaults(room: str, settings: dict[str, str]) -> dict[str, str]:
    defaults = _DEFAULTS | {
        "listen": "off" if ":" in room else "on",
        "order": "6" if settings.get("unit") == "character" else "2",
    }
    return {name: value for name, value in settings.items() if value != defaults.get(name)}
