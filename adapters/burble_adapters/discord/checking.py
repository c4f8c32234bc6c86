"""What `burble doctor` asks of Discord. It needs no gateway connection."""

from collections.abc import AsyncIterator

import aiohttp

import discord
from burble import BurbleError, ConfigError, Finding
from burble_adapters.discord import access
from burble_adapters.discord.settings import (
    INTENT_FIX,
    MEMBERS_FIX,
    TOKEN_FIX,
    intents_for,
    invite_url,
    permissions_for,
)

_PAGE = 200


async def check(token: str, needs: set[object]) -> list[Finding]:
    async with discord.Client(intents=discord.Intents.none()) as client:
        try:
            await client.login(token)
            servers = [guild async for guild in _servers(client)]
        except discord.LoginFailure:
            raise ConfigError(TOKEN_FIX) from None
        except (discord.HTTPException, aiohttp.ClientError) as error:
            raise BurbleError(type(error).__name__) from error
        assert client.application is not None
        flags, invite = client.application.flags, invite_url(client.application.id, needs)
        findings = [Finding(f"Discord accepts the token of {client.user}. Invite it with {invite}")]
    if may_read_content(flags):
        findings.append(Finding("The Message Content intent is on."))
    else:
        findings.append(Finding("The Message Content intent is off.", INTENT_FIX))
    if intents_for(needs).members and may_see_members(flags):
        findings.append(Finding("The Server Members intent, which a plugin needs, is on."))
    elif intents_for(needs).members:
        findings.append(Finding("The Server Members intent is off.", MEMBERS_FIX))
    for name, granted in servers:
        if (
            lacks := access.titles(permissions_for(needs) & ~granted)
        ) and not granted.administrator:
            findings.append(
                Finding(f"On {name} the bot lacks {lacks}.", f"Invite it again: {invite}")
            )
        else:
            findings.append(Finding(f"On {name} the bot has its permissions."))
    return findings


def may_read_content(flags: discord.ApplicationFlags) -> bool:
    return flags.gateway_message_content or flags.gateway_message_content_limited


def may_see_members(flags: discord.ApplicationFlags) -> bool:
    return flags.gateway_guild_members or flags.gateway_guild_members_limited


async def _servers(client: discord.Client) -> AsyncIterator[tuple[str, discord.Permissions]]:
    """discord.py's own `fetch_guilds` drops the permissions that Discord lists."""
    after = None
    while page := await client.http.get_guilds(_PAGE, after=after, with_counts=False):
        for guild in page:
            yield repr(guild["name"]), discord.Permissions(int(guild.get("permissions") or 0))
        after = page[-1]["id"]
