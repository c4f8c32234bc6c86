"""The [discord] section, and what the bot asks of Discord."""

from typing import Self

from pydantic import BaseModel, Field, SecretStr, model_validator

import discord
from burble import CommaSeparated

INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True)
PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
    attach_files=True,
)
TOKEN_FIX = (
    "Discord refused the token: reset it on the Bot page of the Developer Portal, "
    "and put the new one in discord.token (BURBLE_DISCORD__TOKEN)."
)
INTENT_FIX = "Turn on Message Content Intent on the Bot page of Discord's Developer Portal."


class Settings(BaseModel, extra="forbid"):
    token: SecretStr = Field(description="The token, from the Bot page of the Developer Portal")
    shard_count: int | None = Field(None, ge=1)
    shard_ids: CommaSeparated[int] | None = None

    @model_validator(mode="after")
    def _shards_fit(self) -> Self:
        if not all(0 <= shard < (self.shard_count or 0) for shard in self.shard_ids or ()):
            raise ValueError("shard_ids need a shard_count, and must lie below it")
        return self

    def covers(self, guild_id: int | None) -> bool:
        """Whether a server is on this process's shards. Direct messages go to shard 0."""
        if not (self.shard_ids and self.shard_count):
            return True
        return ((guild_id or 0) >> 22) % self.shard_count in self.shard_ids


def invite_url(application_id: int) -> str:
    return discord.utils.oauth_url(application_id, permissions=PERMISSIONS)
