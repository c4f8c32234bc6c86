"""What moderators have decided for a room or a server, and how one inherits from the other."""

from collections.abc import Mapping
from typing import NamedTuple

from burble.text.phrases import Phrases


class Rules(NamedTuple):
    """Only what was set. Settings are as typed, and a plugin's are named PLUGIN.NAME."""

    settings: Mapping[str, str] = {}
    blocked: Phrases = Phrases(())
    plugins: Mapping[str, bool] = {}  # whether each is on


def layered(*scopes: Mapping[str, str]) -> dict[str, str]:
    """Settings from the widest scope to the narrowest. An order does not outlast its unit."""
    merged: dict[str, str] = {}
    for scope in scopes:
        if "unit" in scope and scope["unit"] != merged.get("unit", "word"):
            merged.pop("order", None)
        merged |= scope
    return merged
