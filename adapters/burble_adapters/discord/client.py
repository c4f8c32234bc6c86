"""Hands the gateway's events to the bot."""

import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any

from cachetools import LRUCache

import discord
from burble import (
    Adapter,
    Arrival,
    Bot,
    Deletion,
    Edit,
    Join,
    Leave,
    Place,
    Presence,
    Reaction,
    StorageError,
)
from burble_adapters.discord import sending, slash
from burble_adapters.discord.catching_up import DIRECT_CHATS, CatchUp
from burble_adapters.discord.settings import intents_for, invite_url
from burble_adapters.discord.translating import (
    is_confidential,
    message_of,
    named,
    place_of,
    refusal,
    snowflake_of,
    text_of,
    thread_key,
    welcome_channel,
)
from discord import app_commands

_REMEMBERED = 20_000
log = logging.getLogger(__name__)


class Client(discord.AutoShardedClient):
    def __init__(self, adapter: Adapter, bot: Bot) -> None:
        super().__init__(
            intents=intents_for(bot.needs),
            chunk_guilds_at_startup=False,
            member_cache_flags=discord.MemberCacheFlags.none(),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,  # a cache of them would outlive /forget
            shard_count=adapter.settings.shard_count,
            shard_ids=adapter.settings.shard_ids or None,  # type: ignore[arg-type]
        )
        self._adapter, self._bot = adapter, bot
        self._catch_up = CatchUp(bot, self.find_channel)
        # An id is filed under its room, which does not say in which thread it is.
        self.threads_of = LRUCache[str, int](_REMEMBERED)
        self._shards_up: set[int] = set()
        # discord.py keeps a server that it does not hear of again, but replaces all others.
        self._before_gap: dict[int, discord.Guild] = {}
        self.tree = app_commands.CommandTree(
            self,
            allowed_installs=app_commands.AppInstallationType(guild=True),
            allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=True),
        )

    @property
    def account(self) -> int:
        assert self.user is not None
        return self.user.id

    def serves(self, guild: discord.Guild | None) -> bool:
        return bool(self._adapter.settings.allows(guild and guild.id))

    async def find_channel(self, channel_id: int) -> Any:
        """Archived threads and direct chats are not cached."""
        return self.get_channel(channel_id) or await self.fetch_channel(channel_id)

    async def close(self) -> None:
        with suppress(StorageError):
            await self._catch_up.note()
        await super().close()

    async def setup_hook(self) -> None:
        assert self.application_id is not None
        log.info("Invite the bot with %s", invite_url(self.application_id, self._bot.needs))
        await self.sync_commands()

    async def sync_commands(self) -> None:
        self.tree.clear_commands(guild=None)
        slash.declare_all(self._bot, self.tree)
        declared = json.dumps([command.to_dict(self.tree) for command in self.tree.get_commands()])
        key = f"discord commands {self.application_id}"
        digest = sha256(declared.encode()).hexdigest()
        if await self._bot.recall(key) != digest:
            await self.tree.sync()
            await self._bot.memorise(key, digest)

    async def on_shard_ready(self, shard: int) -> None:
        """A new session, to which Discord replays nothing."""
        places = await self._known_places(lambda server: self._shard_of(server) == shard)
        self._reconcile(places)
        self._note_up(shard)
        servers = [guild.id for guild in self.guilds if guild.shard_id == shard]
        self._start_catching_up([*servers, DIRECT_CHATS] if shard == 0 else servers, places)

    async def on_shard_disconnect(self, shard: int) -> None:
        self._shards_up.discard(shard)
        self._bot.disconnected(self._adapter)
        for guild in self.guilds:
            if guild.shard_id == shard:
                self._before_gap[guild.id] = guild

    async def on_shard_connect(self, shard: int) -> None:
        for server in (DIRECT_CHATS, *(guild.id for guild in self.guilds)):
            if self._shard_of(server) == shard:
                self._catch_up.pause(server)

    async def on_shard_resumed(self, shard: int) -> None:
        self._before_gap = {id_: g for id_, g in self._before_gap.items() if g.shard_id != shard}
        self._note_up(shard)

    async def on_message(self, message: discord.Message) -> None:
        self._catch_up.hear(message.guild.id if message.guild else DIRECT_CHATS, message.id)
        if isinstance(message.channel, discord.Thread):
            self.threads_of[str(message.id)] = message.channel.id
        if not refusal(message) and self.serves(message.guild):
            respond = partial(sending.to_channel, message.channel, asked_in=message)
            self._bot.submit(message_of(message, self.account), respond)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self._catch_up.hear(interaction.guild_id or DIRECT_CHATS, interaction.id, at_once=True)
        if interaction.type is discord.InteractionType.component:
            await slash.on_button(self._bot, interaction)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        if message.edited_at and not refusal(message):  # a link preview is no edit
            place = await self._room_of(event.channel_id, event.guild_id)
            author, text = named(message.author.id), text_of(message, self.account)
            if not is_confidential(self.get_channel(event.channel_id)):
                self._bot.submit(Edit(place, str(message.id), author, text, raw=event))

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        if event.user_id == self.account or (event.member and event.member.bot):
            return
        channel = await self.find_channel(event.channel_id)
        if isinstance(channel, discord.Thread):
            self.threads_of[str(event.message_id)] = channel.id
        if not is_confidential(channel) and self.serves(getattr(channel, "guild", None)):
            place, added = (
                place_of(channel, self.account, event.user_id),
                event.event_type == "REACTION_ADD",
            )
            reaction = Reaction(
                place,
                named(event.user_id),
                str(event.message_id),
                str(event.emoji),
                added,
                raw=event,
            )
            self._bot.submit(reaction, partial(sending.to_channel, channel))

    on_raw_reaction_remove = on_raw_reaction_add

    async def on_member_join(self, member: discord.Member) -> None:
        if not member.bot and (channel := self._welcome_channel(member.guild)):
            self._bot.submit(Join(place_of(channel, self.account), named(member.id), raw=member))

    async def on_raw_member_remove(self, event: discord.RawMemberRemoveEvent) -> None:
        guild = self.get_guild(event.guild_id)
        if not event.user.bot and (channel := guild and self._welcome_channel(guild)):
            self._bot.submit(
                Leave(place_of(channel, self.account), named(event.user.id), raw=event)
            )

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(event, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(event, event.message_ids)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        self._bot.submit(Deletion(Place(named(event.parent_id)), [thread_key(event.thread_id)]))

    async def on_guild_channel_update(self, _: object, channel: discord.abc.GuildChannel) -> None:
        self._catch_up.note_new_rules(channel.guild.id)
        if not isinstance(channel, discord.CategoryChannel):
            self._bot.submit(Presence(place_of(channel, self.account)))

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        self._bot.submit(Presence(Place(named(channel.id)), present=False))

    async def on_guild_role_create(self, role: discord.Role) -> None:
        await self._reconcile_server(role.guild)

    on_guild_role_delete = on_guild_role_create

    async def on_guild_role_update(self, before: discord.Role, role: discord.Role) -> None:
        if before.permissions != role.permissions:
            self._catch_up.note_new_rules(role.guild.id)
            await self._reconcile_server(role.guild)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        if not self.serves(guild):
            log.warning("Left the server %d, which discord.servers does not list", guild.id)
            await guild.leave()
            return
        await self._reconcile_server(guild)
        self._start_catching_up([guild.id], [])  # what it missed as no member is not for it
        if channel := welcome_channel(guild):
            self._bot.submit(Arrival(place_of(channel, self.account)))

    async def on_guild_update(self, before: discord.Guild, guild: discord.Guild) -> None:
        if before.name != guild.name:
            await self._reconcile_server(guild)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self._reconcile_server(guild)

    async def on_guild_unavailable(self, guild: discord.Guild) -> None:
        self._catch_up.pause(guild.id)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        if guild.shard_id in self._shards_up:
            self._start_catching_up([guild.id], await self._reconcile_server(guild))

    async def _deleted(self, event: Any, ids: Iterable[int]) -> None:
        place = await self._room_of(event.channel_id, event.guild_id)
        self._bot.submit(Deletion(place, [*map(str, ids)], raw=event))

    async def _room_of(self, channel_id: int, guild_id: int | None) -> Place:
        channel = await self.find_channel(channel_id) if guild_id else None
        return Place(
            named(channel.parent_id if isinstance(channel, discord.Thread) else channel_id)
        )

    def _welcome_channel(self, guild: discord.Guild) -> discord.TextChannel | None:
        return welcome_channel(guild) if self.serves(guild) else None

    def _shard_of(self, server: int) -> int:
        return (server >> 22) % (self.shard_count or 1)

    def _note_up(self, shard: int) -> None:
        self._shards_up.add(shard)
        if self._shards_up >= set(self.shard_ids or range(self.shard_count or 1)):
            self._bot.connected(self._adapter)

    def _server(self, server: int) -> discord.Guild | None:
        guild = self.get_guild(server)
        return None if guild is self._before_gap.get(server) else guild

    async def _known_places(self, on: Callable[[int], bool]) -> list[Place]:
        return [p for p in await self._bot.known_places(self._adapter) if on(_server_id(p))]

    async def _reconcile_server(self, guild: discord.Guild) -> list[Place]:
        places = await self._known_places(lambda server: server == guild.id)
        if guild.shard_id in self._shards_up:  # or else all of its shard's will be, soon
            self._reconcile(places)
        return places

    def _reconcile(self, places: list[Place]) -> None:
        """Compare the known rooms with what Discord shows now."""
        for place in places:
            guild = self._server(_server_id(place))
            if not place.server or (guild and guild.unavailable):
                continue
            if channel := guild and guild.get_channel(snowflake_of(place.room)):
                self._bot.submit(Presence(place_of(channel, self.account)))
            elif place.account == str(self.account):
                self._bot.submit(Presence(place, present=False))

    def _start_catching_up(self, servers: list[int], places: list[Place]) -> None:
        by_server = defaultdict(list)
        for place in places:
            if place.account == str(self.account):
                by_server[_server_id(place)].append(place)
        for server in servers:
            guild = self._server(server)
            if not self.serves(guild):
                log.warning("Not serving %d, which discord.servers does not list", server)
            elif server == DIRECT_CHATS or (guild and not guild.unavailable):
                self._bot.spawn(self._catch_up.run(server, by_server[server], self.account))


def _server_id(place: Place) -> int:
    return snowflake_of(place.server) if place.server else DIRECT_CHATS
