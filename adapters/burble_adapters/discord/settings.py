"""The [discord] section, and what the bot asks of Discord."""

from typing import Self

from pydantic import BaseModel, Field, SecretStr, model_validator

import discord
from burble import CommaSeparated, Join, Leave, Reaction

TOKEN_FIX = (
    "Discord refused the token: reset it on the Bot page of the Developer Portal, "
    "and put the new one in discord.token (BURBLE_DISCORD__TOKEN)."
)
INTENT_FIX = "Turn on Message Content Intent on the Bot page of Discord's Developer Portal."
MEMBERS_FIX = (
    "A plugin handles joins or leaves: turn on Server Members Intent on the Bot page of "
    "Discord's Developer Portal."
)


class Settings(BaseModel, extra="forbid"):
    token: SecretStr = Field(description="The token, from the Bot page of the Developer Portal")
    servers: CommaSeparated[int] = []
    shard_count: int | None = Field(None, ge=1)
    shard_ids: CommaSeparated[int] | None = None

    @model_validator(mode="after")
    def _shards_fit(self) -> Self:
        if not all(0 <= shard < (self.shard_count or 0) for shard in self.shard_ids or ()):
            raise ValueError("shard_ids need a shard_count, and must lie below it")
        return self

    def allows(self, guild_id: int | None) -> bool:
        """Whether the operator lets it serve a server. Direct messages have none."""
        return not (self.servers and guild_id) or guild_id in self.servers

    def covers(self, guild_id: int | None) -> bool:
        """Whether a server is on this process's shards. Direct messages go to shard 0."""
        if not (self.shard_ids and self.shard_count):
            return True
        return ((guild_id or 0) >> 22) % self.shard_count in self.shard_ids


def intents_for(needs: set[object]) -> discord.Intents:
    return discord.Intents(
        guilds=True,
        messages=True,
        message_content=True,
        reactions=Reaction in needs,
        members=Join in needs or Leave in needs,
    )


def permissions_for(needs: set[object]) -> discord.Permissions:
    return discord.Permissions(
        view_channel=True,
        send_messages=True,
        send_messages_in_threads=True,
        read_message_history=True,
        attach_files=True,
        add_reactions=Reaction in needs or "reactions" in needs,
        embed_links="cards" in needs,
    )


def invite_url(application_id: int, needs: set[object]) -> str:
    return discord.utils.oauth_url(application_id, permissions=permissions_for(needs))
