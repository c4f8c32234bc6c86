"""Discord, through discord.py."""

from burble_adapters.discord.adapter import DiscordAdapter

__all__ = ["DiscordAdapter"]
