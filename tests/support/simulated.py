"""The Discord adapter under simcord, which logs the client in by itself."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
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
        async with simcord.run(client, shard_count=1, settle_timeout=30) as env:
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
    server = SimpleNamespace(adapter=SimulatedAdapter())

    async def start():
        server.adapter.client = None
        started = serving(folder, [server.adapter, *others], extra, **config)
        server.bot = await life.enter_async_context(started)
        return await eventually(lambda: server.adapter.client)

    async def restart():
        await life.aclose()
        await env.restart_bot(await start())

    async with AsyncExitStack() as life, _simulation(await start()) as env:
        server.env, server.guild, server.restart = env, env.create_guild(), restart
        mods = env.guild.create_role("mods", permissions=discord.Permissions(manage_messages=True))
        server.channel = env.guild.create_text_channel("general")
        server.mod = env.guild.add_member(env.create_user("moderator"), roles=[mods])
        server.member = env.guild.add_member(env.create_user("member"))
        server.room, server.mention = (
            f"discord:{server.channel.id}",
            server.adapter.client.user.mention,
        )
        await env.settle()
        yield server


def answer(result):
    """All that an interaction was answered with."""
    return "\n".join(message.content for message in [result.response, *result.followups] if message)


def bot_said(channel, viewer=None):
    return [message for message in channel.history(viewer=viewer) if message.author.bot]


def shown(message):
    """All the words of a message, its cards and its buttons."""
    cards = [
        f"{e.title} {e.description} {[(f.name, f.value) for f in e.fields]}" for e in message.embeds
    ]
    labels = [button.label for row in message.components for button in row.children]
    return " ".join([message.content, *cards, *labels])
