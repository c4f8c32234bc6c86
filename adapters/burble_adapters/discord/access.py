"""Who can read a channel, and what the bot lacks in it."""

from typing import Any

import discord
from burble import Audience

_TO_SEE = discord.Permissions(view_channel=True)
_TO_READ = discord.Permissions(view_channel=True, read_message_history=True)
_TO_READ_VOICE = _TO_READ | discord.Permissions(connect=True)
# As Discord's own settings name them, where discord.py differs.
_TITLES = {"read_messages": "View Channel"}


def needed_to_read(channel: Any) -> discord.Permissions:
    is_vocal = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return _TO_READ_VOICE if is_vocal else _TO_READ


def needed_to_speak(channel: Any) -> discord.Permissions:
    needed = needed_to_read(channel) & ~discord.Permissions(read_message_history=True)
    if isinstance(channel, discord.Thread | discord.ForumChannel):
        return needed | discord.Permissions(send_messages_in_threads=True)
    return needed | discord.Permissions(send_messages=True)


def lacking(channel: Any, needed: discord.Permissions) -> str:
    """The names of those that the bot does not have, if any."""
    if getattr(channel, "guild", None) is None:
        return ""
    return titles(needed & ~channel.permissions_for(channel.guild.me))


def titles(permissions: discord.Permissions) -> str:
    names = (name for name, is_set in permissions if is_set)
    return ", ".join(_TITLES.get(name, name.replace("_", " ").title()) for name in names)


def is_public(channel: Any) -> bool:
    everyone = channel.permissions_for(channel.guild.default_role)
    shuts_out = any(deny for _, _, deny in _rules(channel))
    return bool(everyone >= needed_to_read(channel) and not channel.is_nsfw() and not shuts_out)


def _rules(channel: Any) -> list[tuple[int, int, int]]:
    """The overwrites that bear on reading, apart from that for everyone: id, allow and deny."""
    needed = needed_to_read(channel).value
    pairs = {target.id: overwrite.pair() for target, overwrite in channel.overwrites.items()}
    rules = [
        (id_, allow.value & needed, deny.value & needed) for id_, (allow, deny) in pairs.items()
    ]
    return sorted(rule for rule in rules if rule[0] != channel.guild.id and any(rule[1:]))


def audience_of(channel: Any) -> Audience:
    """By role, and by the people whom the channel lets in by name. Errs towards sharing less."""
    guild, needed = channel.guild, needed_to_read(channel)
    everyone = channel.permissions_for(guild.default_role)
    if is_public(channel):
        return Audience((str(guild.id),), (str(guild.id),))
    roles = [role for role in guild.roles if not role.permissions.administrator]
    granted = {role.id: channel.permissions_for(role) for role in roles}
    rules = _rules(channel)
    for id_, allow, deny in rules:
        if guild.get_role(id_) is None:
            granted[id_] = discord.Permissions(everyone.value & ~deny | allow)
    for own in (guild.me, guild.self_role):
        granted.pop(own.id if own else 0, None)
    conditions = ["of age"] if channel.is_nsfw() else []
    if any(deny for _, _, deny in rules):  # which shuts out some who have a reading role too
        conditions.append(f"rules {rules}")
    if any(deny and not deny & _TO_SEE.value for _, _, deny in rules):  # they see, but cannot read
        conditions.append(f"only {channel.id}")
    may_see, can_read = (
        tuple(sorted(str(id_) for id_, has in granted.items() if has >= wanted))
        for wanted in (_TO_SEE, needed)
    )
    return Audience((str(guild.id),) if everyone >= _TO_SEE else may_see, can_read, (*conditions,))


def text_rooms(guild: discord.Guild) -> list[Any]:
    return [c for c in guild.channels if not isinstance(c, discord.CategoryChannel)]


def open_channels(asked_in: Any) -> list[Any]:
    """The channels that a server's ordinary members read.

    Where a role gates most of the server, that is what the readers of `asked_in` can read.
    """
    guild, here = asked_in.guild, audience_of(asked_in)
    channels = [c for c in (*guild.text_channels, *guild.forums) if not c.is_nsfw()]
    public = [channel for channel in channels if is_public(channel)]
    gated = [c for c in channels if c not in public and audience_of(c).includes(here)]
    roles = filter(None, (guild.get_role(int(id_)) for id_ in here.may_see))
    is_for_members = any(not asked_in.permissions_for(role).manage_messages for role in roles)
    return public + gated if is_for_members and len(gated) >= len(public) else public
