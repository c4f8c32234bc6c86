"""The Discord adapter under simcord, which logs the client in by itself."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import simcord

import discord
from burble.testing.harness import eventually, serving
from burble_adapters.discord import DiscordAdapter
from burble_adapters.discord.client import Client
from burble_adapters.discord.settings import Settings


class SimulatedAdapter(DiscordAdapter):
    def __init__(self):
        super().__init__(Settings(token="simulated"))

    async def run(self, bot):
        self.client = Client(self, bot)
        await asyncio.Future()


@asynccontextmanager
async def _simulation(client):
    """simcord must start and stop in one task, which a fixture's two halves are not."""
    started, stop = asyncio.Future(), asyncio.Event()

    async def hold():
        async with simcord.run(client, shard_count=1, settle_timeout=60) as env:
            started.set_result(env)
            await stop.wait()

    holder = asyncio.create_task(hold())
    try:
        await asyncio.wait([started, holder], return_when=asyncio.FIRST_COMPLETED)
        yield started.result()
    finally:
        stop.set()
        await holder


@asynccontextmanager
async def simulated_server(folder, others=(), extra=None, **config):
    """A bot on a server with one channel, a moderator and a member."""
    adapter = SimulatedAdapter()
    async with serving(folder, [adapter, *others], extra, **config) as bot:
        await eventually(lambda: hasattr(adapter, "client"))
        async with _simulation(adapter.client) as env:
            guild = env.create_guild()
            mods = guild.create_role("mods", permissions=discord.Permissions(manage_messages=True))
            channel = guild.create_text_channel("general")
            server = SimpleNamespace(
                bot=bot, adapter=adapter, env=env, guild=guild, channel=channel
            )
            server.mod = guild.add_member(env.create_user("moderator"), roles=[mods])
            server.member = guild.add_member(env.create_user("member"))
            server.room, server.mention = f"discord:{channel.id}", adapter.client.user.mention
            await env.settle()
            yield server


def answer(result):
    """All that an interaction was answered with."""
    return "\n".join(message.content for message in [result.response, *result.followups] if message)


def bot_said(channel, viewer=None):
    return [message for message in channel.history(viewer=viewer) if message.author.bot]
