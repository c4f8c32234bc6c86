"""Hands the gateway's events to the bot."""

import json
import logging
from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import discord
from burble import Bot, Deletion, Edit, Place, Presence
from burble_adapters.discord import sending, slash
from burble_adapters.discord.settings import INTENTS, invite_url
from burble_adapters.discord.translating import (
    message_of,
    named,
    place_of,
    refusal,
    snowflake_of,
    text_of,
    thread_key,
)

if TYPE_CHECKING:
    from burble_adapters.discord.adapter import DiscordAdapter

log = logging.getLogger(__name__)


class Client(discord.AutoShardedClient):
    def __init__(self, adapter: "DiscordAdapter", bot: Bot) -> None:
        super().__init__(
            intents=INTENTS,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,  # a cache of them would outlive /forget
            shard_count=adapter.settings.shard_count,
            shard_ids=adapter.settings.shard_ids or None,  # type: ignore[arg-type]
        )
        self._adapter, self._bot = adapter, bot
        self.tree = discord.app_commands.CommandTree(self)
        slash.declare_all(bot, self.tree)

    @property
    def account(self) -> int:
        assert self.user is not None
        return self.user.id

    async def find_channel(self, channel_id: int) -> Any:
        """Archived threads and direct chats are not cached."""
        return self.get_channel(channel_id) or await self.fetch_channel(channel_id)

    async def setup_hook(self) -> None:
        assert self.application_id is not None
        log.info("Invite the bot with %s", invite_url(self.application_id))
        declared = json.dumps([command.to_dict(self.tree) for command in self.tree.get_commands()])
        key, digest = (
            f"discord commands {self.application_id}",
            sha256(declared.encode()).hexdigest(),
        )
        if await self._bot.recall(key) != digest:
            await self.tree.sync()
            await self._bot.memorise(key, digest)

    async def on_ready(self) -> None:
        await self._reconcile()
        self._bot.connected(self._adapter)

    async def on_shard_disconnect(self, _: int) -> None:
        self._bot.disconnected(self._adapter)

    async def on_shard_resumed(self, _: int) -> None:
        if not any(shard.is_closed() for shard in self.shards.values()):
            self._bot.connected(self._adapter)

    async def on_message(self, message: discord.Message) -> None:
        if not refusal(message):
            respond = partial(sending.to_channel, message.channel, asked_in=message)
            self._bot.submit(message_of(message, self.account), respond)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type is discord.InteractionType.component:
            await slash.on_button(self._bot, interaction)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        if message.edited_at and not refusal(message):  # a link preview is no edit
            place, text = (
                await self._room_of(event.channel_id, event.guild_id),
                text_of(message, self.account),
            )
            self._bot.submit(Edit(place, str(message.id), named(message.author.id), text))

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(event.channel_id, event.guild_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(event.channel_id, event.guild_id, event.message_ids)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        self._bot.submit(Deletion(Place(named(event.parent_id)), [thread_key(event.thread_id)]))

    async def on_guild_channel_update(self, _: object, channel: discord.abc.GuildChannel) -> None:
        if not isinstance(channel, discord.CategoryChannel):
            self._bot.submit(Presence(place_of(channel, self.account)))

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        self._bot.submit(Presence(Place(named(channel.id)), present=False))

    async def on_guild_role_update(self, _: object, role: discord.Role) -> None:
        if role.is_default():
            await self._reconcile(role.guild)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self._reconcile(guild)

    on_guild_remove = on_guild_join

    async def on_guild_available(self, guild: discord.Guild) -> None:
        if self.is_ready():
            await self._reconcile(guild)

    async def _deleted(self, channel_id: int, guild_id: int | None, ids: Iterable[int]) -> None:
        self._bot.submit(Deletion(await self._room_of(channel_id, guild_id), [*map(str, ids)]))

    async def _room_of(self, channel_id: int, guild_id: int | None) -> Place:
        channel = await self.find_channel(channel_id) if guild_id else None
        return Place(
            named(channel.parent_id if isinstance(channel, discord.Thread) else channel_id)
        )

    async def _reconcile(self, only: discord.Guild | None = None) -> None:
        """Compare the known rooms with what Discord shows now."""
        for place in await self._bot.known_places(self._adapter):
            if not place.server or (only and place.server != named(only.id)):
                continue
            guild = self.get_guild(snowflake_of(place.server))
            if not self._adapter.serves(place) or (guild and guild.unavailable):
                continue
            if channel := guild and guild.get_channel(snowflake_of(place.room)):
                self._bot.submit(Presence(place_of(channel, self.account)))
            elif place.account == str(self.account):
                self._bot.submit(Presence(place, present=False))
