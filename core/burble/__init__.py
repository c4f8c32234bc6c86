"""Burble's public names. They load on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from burble.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name == "Babbler":  # needs neither the database nor the bot
        return import_module("burble.library.babbler").Babbler
    if name.endswith("Error"):
        return getattr(import_module("burble.errors"), name)
    if name == "__all__":
        return [name for name in dir(import_module("burble.api")) if name[0].isalpha()]
    if name[:1].isupper() or name in ("counted", "run", "split_message"):
        return getattr(import_module("burble.api"), name)
    raise AttributeError(f"module 'burble' has no attribute {name!r}")
