"""Discord's channels and messages in Burble's terms."""

import re
from collections.abc import AsyncGenerator
from typing import Any

import aiohttp

import discord
from burble import Attachment, FileError, Message, Place, Record, Skip
from burble_adapters.discord.access import audience_of, is_public, lacking, needed_to_speak

_SPEECH = (discord.MessageType.default, discord.MessageType.reply)
_MENTION = re.compile(r"<(?:@[!&]?|#)(\d+)>")


def named(snowflake: int) -> str:
    return f"discord:{snowflake}"


def snowflake_of(name: str) -> int:
    number = name.removeprefix("discord:")
    return int(number) if number.isdecimal() else 0


def thread_key(thread_id: int) -> str:
    """Not the bare id, which a thread shares with the message that started it."""
    return f"thread:{thread_id}"


def thread_of(key: str) -> int:
    return int(key.removeprefix("thread:"))


def place_of(channel: Any, account: int, person: int = 0) -> Place:
    """A thread belongs to its parent's room. `person` is whoever speaks in a direct chat."""
    guild = getattr(channel, "guild", None)
    if guild is None:
        return Place(named(channel.id), str(account), partner=named(person))
    in_thread = isinstance(channel, discord.Thread)
    room_id, room = (channel.parent_id, channel.parent) if in_thread else (channel.id, channel)
    if room is None or guild.unavailable or guild.default_role is None:
        return Place(named(room_id))  # not cached just now, so what is known of it stays
    return Place(
        named(room_id),
        str(account),
        named(guild.id),
        is_public(room),
        audience=audience_of(room),
        title=room.name,
        server_title=guild.name,
    )


def welcome_channel(guild: discord.Guild) -> discord.TextChannel | None:
    """People join a server, not a room: so its system channel, or else its first open one."""
    candidates = filter(None, [guild.system_channel, *filter(is_public, guild.text_channels)])
    return next((c for c in candidates if not lacking(c, needed_to_speak(c))), None)


def is_confidential(channel: object) -> bool:
    return isinstance(channel, discord.Thread) and channel.is_private()


def carrier_of(channel: Any) -> str | None:
    return thread_key(channel.id) if isinstance(channel, discord.Thread) else None


def refusal(message: discord.Message) -> Skip | None:
    """Why a message is not a person's speech."""
    if message.author.bot or message.webhook_id:
        return Skip("from bots")
    if message.type not in _SPEECH or message.author.system:
        return Skip("system notices")
    return Skip("forwarded") if message.message_snapshots else None


def text_of(message: discord.Message, account: int) -> str:
    """A name within a sentence is part of it. The bot's, or one in front, only addresses."""
    names = {str(user.id): user.display_name for user in message.mentions}
    names |= {str(role.id): role.name for role in message.role_mentions}
    if "<#" in message.content:
        names |= {str(c.id): c.name for c in message.channel_mentions if _is_open_channel(c)}
    own = {
        str(account),
        *(str(role.id) for role in message.role_mentions if _is_own(role, account)),
    }

    def spell(mention: re.Match[str]) -> str:
        if mention[1] in own:
            return ""
        is_address = mention.start() == 0 and mention[0].startswith("<@")
        return mention[0] if is_address else names.get(mention[1], mention[0])

    text = _MENTION.sub(spell, message.content).strip()
    was_addressed = _MENTION.match(message.content) and text[:2] in (", ", ": ")
    return text[2:].lstrip() if was_addressed else text


def _is_open_channel(channel: object) -> bool:
    return isinstance(channel, discord.abc.GuildChannel) and is_public(channel)


def _is_own(role: discord.Role, account: int) -> bool:
    """The bot's own role has its name, so people often pick that from the list."""
    return role.tags is not None and role.tags.bot_id == account


def record_of(message: discord.Message, account: int) -> Record:
    answered = message.reference and message.reference.message_id
    return Record(
        text_of(message, account),
        str(message.id),
        named(message.author.id),
        time=int(message.created_at.timestamp()),
        reply_to=str(answered) if answered else None,
        carrier=carrier_of(message.channel),
        edited_at=message.edited_at.timestamp() if message.edited_at else None,
    )


def message_of(message: discord.Message, account: int) -> Message:
    said, channel = record_of(message, account), message.channel
    return Message(
        place_of(channel, account, message.author.id),
        str(message.id),
        named(message.author.id),
        said.text,
        said.time,
        said.reply_to,
        said.carrier,
        addressed=_addresses(message, account),
        confidential=is_confidential(channel),
        attachments=[*map(attachment_of, message.attachments)],
        raw=message,
    )


def _addresses(message: discord.Message, account: int) -> bool:
    answered = message.reference and message.reference.resolved
    return (
        message.guild is None
        or any(user.id == account for user in message.mentions)
        or (isinstance(answered, discord.Message) and answered.author.id == account)
        or any(_is_own(role, account) for role in message.role_mentions)
    )


def attachment_of(attachment: discord.Attachment) -> Attachment:
    return Attachment(attachment.filename, attachment.size, lambda: _download(attachment))


async def _download(attachment: discord.Attachment) -> AsyncGenerator[bytes, None]:
    """In one piece, since the size that was checked is Discord's own measurement."""
    try:
        yield await attachment.read()
    except (discord.HTTPException, aiohttp.ClientError, TimeoutError) as error:
        raise FileError("I could not download that file. Attach it again.") from error
