"""What the bot can ask of Discord."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from cachetools import TTLCache

import discord
from burble import (
    Adapter,
    Bot,
    CannotSpeakError,
    ConfigError,
    Finding,
    HistoryPage,
    Message,
    Place,
    Reply,
    Respond,
    UserError,
)
from burble_adapters.discord import access, checking, history, sending
from burble_adapters.discord.client import Client
from burble_adapters.discord.settings import INTENT_FIX, MEMBERS_FIX, TOKEN_FIX, Settings
from burble_adapters.discord.translating import (
    message_of,
    named,
    place_of,
    refusal,
    snowflake_of,
    thread_of,
)

_FATAL_CLOSE_CODES = {
    4004: TOKEN_FIX,
    4010: "Discord refused the shards: correct discord.shard_ids and discord.shard_count.",
    4011: "Discord wants more shards: raise discord.shard_count, or leave it unset.",
}
_UNKNOWN_CHANNEL = 10003
_NAME_KEPT_FOR = 60  # seconds
_ID = re.compile(r"<(?:@!?|#)(\d+)>|(?:discord:)?(\d{17,20})").fullmatch
_THREADS_TRIED = 20  # a reply is filed under its room, which does not say in which thread it is
log = logging.getLogger(__name__)
# Burble has no use for voice, so these warnings would only puzzle.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class DiscordAdapter(Adapter):
    name = "discord"
    settings_model = Settings
    questions = ("token",)
    settings: Settings
    has_buttons = has_pings = joins_servers = True
    room_ids = r"\d{17,20}"
    client: Client

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._names: TTLCache[tuple[str, str], str | None] = TTLCache(10_000, _NAME_KEPT_FOR)

    async def run(self, bot: Bot) -> None:
        self.client = Client(self, bot)
        try:
            async with self.client:
                await self.client.login(self.settings.token.get_secret_value())
                await self._check_before_connecting()
                await self.client.connect()
        except discord.LoginFailure:
            raise ConfigError(TOKEN_FIX) from None
        except discord.PrivilegedIntentsRequired:
            raise ConfigError(INTENT_FIX) from None
        except discord.ConnectionClosed as error:
            if error.code in _FATAL_CLOSE_CODES:
                raise ConfigError(_FATAL_CLOSE_CODES[error.code]) from None
            raise
        raise ConnectionError("Discord closed the connection")

    async def _check_before_connecting(self) -> None:
        """Discord resets the token of a bot that connects 1,000 times a day, as a loop would."""
        assert self.client.application is not None
        if not checking.may_read_content(self.client.application.flags):
            raise ConfigError(INTENT_FIX)
        if self.client.intents.members and not checking.may_see_members(
            self.client.application.flags
        ):
            raise ConfigError(MEMBERS_FIX)
        limits = await self.client.fetch_session_start_limits()
        if limits.remaining < limits.total // 10:
            seconds = limits.reset_after / 1000
            log.error("The bot has connected too often today; waiting for %d s", seconds)
            await asyncio.sleep(seconds)

    def responder(self, room: str) -> Respond:
        async def respond(reply: Reply) -> str | None:
            channel = await self._holder(room, reply.replaces or "")
            if isinstance(channel, discord.ForumChannel):  # only its posts take messages
                posts = [post for post in channel.threads if not post.is_private()]
                if not posts:  # writing in an archived one opens it again
                    posts = [post async for post in channel.archived_threads() if not post.locked]
                channel = max(posts, key=lambda post: post.last_message_id or 0, default=None)
            if channel is None:
                raise CannotSpeakError("the forum has no open post")
            return await sending.to_channel(channel, reply, only_edit=True)

        return respond

    async def history(self, room: str, cursor: Any, user: str | None) -> AsyncIterator[HistoryPage]:
        channel = await self._channel(room)
        if guild := getattr(channel, "guild", None):
            history.require_access(channel, guild.me, "I")
            if user:
                history.require_access(channel, await guild.fetch_member(snowflake_of(user)), "You")
        async for page in history.whole(channel, cursor, self.client.account):
            yield page

    async def public_rooms(self, room: str, moderator: str) -> list[Place]:
        asked_in = await self._channel(room)
        guild = getattr(asked_in, "guild", None)
        if guild is None:
            return await super().public_rooms(room, moderator)
        member = await guild.fetch_member(snowflake_of(moderator))
        return [
            place_of(channel, self.client.account)
            for channel in access.open_channels(asked_in)
            if channel.permissions_for(member).manage_messages
        ]

    async def server_rooms(self, room: str, reader: str | None) -> list[Place]:
        guild = (await self._channel(room)).guild
        readers = (
            [guild.me, await guild.fetch_member(snowflake_of(reader))] if reader else [guild.me]
        )
        return [
            place_of(channel, self.client.account)
            for channel in access.text_rooms(guild)
            if all(channel.permissions_for(r) >= access.needed_to_read(channel) for r in readers)
        ]

    async def manages(self, room: str, user: str) -> bool:
        with suppress(discord.NotFound):
            if guild := getattr(await self._channel(room), "guild", None):
                member = await guild.fetch_member(snowflake_of(user))
                return bool(member.guild_permissions.manage_guild)
        return False

    async def depart(self, room: str, whole_server: bool) -> None:
        if not whole_server:
            raise UserError("A bot cannot leave a direct chat. You can close it.")
        await (await self._channel(room)).guild.leave()

    async def moderates(self, room: str, user: str) -> bool:
        channel = await self._channel(room)
        with suppress(discord.NotFound):
            if isinstance(channel, discord.abc.GuildChannel) and snowflake_of(user):
                granted = channel.permissions_for(
                    await channel.guild.fetch_member(snowflake_of(user))
                )
                return granted.manage_messages and granted >= access.needed_to_read(channel)
        return False

    async def is_deleted(self, carrier: str) -> bool:
        try:
            await self.client.fetch_channel(thread_of(carrier))
        except discord.HTTPException as error:
            return error.code == _UNKNOWN_CHANNEL
        return False

    async def obstacle(self, room: str) -> str | None:
        try:
            channel = await self._channel(room)
        except UserError:
            return "give the bot View Channel"
        lacking = access.lacking(channel, access.needed_to_speak(channel))
        return f"give the bot {lacking}" if lacking else None

    async def retract(self, room: str, reply_id: str) -> bool:
        channel = await self._holder(room, reply_id)
        threads = sorted(getattr(channel, "threads", ()), key=lambda t: -(t.last_message_id or 0))
        for holder in (channel, *threads[:_THREADS_TRIED]):
            if reply_id.isdecimal() and hasattr(holder, "get_partial_message"):
                with suppress(discord.NotFound, discord.Forbidden):
                    await holder.get_partial_message(int(reply_id)).delete()
                    return True
        return False

    async def react(self, room: str, message_id: str, emoji: str) -> bool:
        channel = await self._holder(room, message_id)
        if access.lacking(channel, discord.Permissions(add_reactions=True)):
            return False
        with suppress(discord.HTTPException):
            await channel.get_partial_message(snowflake_of(message_id)).add_reaction(emoji)
            return True
        return False

    async def fetch(self, room: str, message_id: str) -> Message | None:
        channel = await self._holder(room, message_id)
        with suppress(discord.NotFound, discord.Forbidden):
            message = await channel.fetch_message(snowflake_of(message_id))
            return None if refusal(message) else message_of(message, self.client.account)
        return None

    @asynccontextmanager
    async def typing(self, room: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as shown:
            channel = await self._channel(room)
            with suppress(discord.HTTPException):
                if not isinstance(channel, discord.ForumChannel):
                    await shown.enter_async_context(channel.typing())
            yield

    def whisperer(self, user: str) -> Respond:
        async def whisper(reply: Reply) -> str | None:
            try:
                person = await self.client.fetch_user(snowflake_of(user))
            except discord.NotFound as error:
                raise CannotSpeakError("there is no such person") from error
            return await sending.to_channel(person, reply)

        return whisper

    async def name_of(self, room: str, user: str | None) -> str | None:
        channel = await self._channel(room)
        if user is None:
            return getattr(channel, "name", None)
        if (room, user) not in self._names:
            self._names[room, user] = await self._display_name(channel, snowflake_of(user))
        return self._names[room, user]

    async def find_room(self, word: str, user: str) -> str | None:
        with suppress(UserError, discord.NotFound):
            channel = await self._channel(self.user_id(word) or "")
            if isinstance(channel, discord.abc.GuildChannel):
                member = await channel.guild.fetch_member(snowflake_of(user))
                return named(channel.id) if channel.permissions_for(member).view_channel else None
        return None

    async def refresh(self) -> None:
        await self.client.sync_commands()

    def spell(self, user: str) -> str:
        return f"<@{snowflake_of(user)}>" if user.startswith("discord:") else user

    def user_id(self, word: str) -> str | None:
        return named(int(found[1] or found[2])) if (found := _ID(word)) else None

    def serves(self, place: Place) -> bool:
        server = snowflake_of(place.server) if place.server else None
        return self.settings.covers(server) and self.settings.allows(server)

    async def check(self, bot: Bot) -> list[Finding]:
        return await checking.check(self.settings.token.get_secret_value(), bot.needs)

    async def _display_name(self, channel: Any, user_id: int) -> str | None:
        """Their nickname, or if they have left the server, their account's name."""
        guild = getattr(channel, "guild", None)
        for fetch in filter(None, (guild and guild.fetch_member, self.client.fetch_user)):
            with suppress(discord.NotFound):
                return str((await fetch(user_id)).display_name) if user_id else None
        return None

    async def _holder(self, room: str, message_id: str) -> Any:
        """The room's channel, or the thread in it that a message is known to be in."""
        channel = await self._channel(room)
        if thread_id := self.client.threads_of.get(message_id):
            thread = await self._channel(named(thread_id))
            return thread if thread.parent_id == channel.id else channel
        return channel

    async def _channel(self, room: str) -> Any:
        if self.client is None or self.client.user is None:
            raise UserError("Discord is not connected.")
        try:
            return await self.client.find_channel(snowflake_of(room))
        except (discord.NotFound, discord.Forbidden) as error:
            raise UserError("I cannot see that channel.") from error
