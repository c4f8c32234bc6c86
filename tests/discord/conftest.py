from contextlib import asynccontextmanager

import pytest

import discord
from burble.testing.harness import eventually, serving
from support.discord_fake import FakeDiscord, adapter


@pytest.fixture
async def fake(monkeypatch):
    async def at_once(*_, **__):
        pass

    monkeypatch.setattr(discord.Client, "before_identify_hook", at_once)  # else 5 s for each
    async with FakeDiscord().serving(monkeypatch) as fake:
        yield fake


@pytest.fixture
def connected(fake, tmp_path):
    @asynccontextmanager
    async def connect(**settings):
        async with serving(tmp_path, [adapter(**settings)]) as bot:
            await eventually(lambda: bot.online)
            await bot.dispatcher.drain()
            yield bot

    return connect
