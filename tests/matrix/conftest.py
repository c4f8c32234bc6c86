from contextlib import asynccontextmanager

import pytest

from burble.testing.harness import eventually, serving
from burble_adapters.matrix import MatrixAdapter
from support.talk import texts


@pytest.fixture
def online(network, tmp_path):
    """Runs the bot, on the same data folder each time."""

    @asynccontextmanager
    async def run(folder=tmp_path, config=None, **settings):
        adapter = MatrixAdapter(MatrixAdapter.settings_model(**network.settings(**settings)))
        config = {"replies_per_minute": 1000, "disabled_plugins": ["greet"]} | (config or {})
        async with serving(folder, [adapter], **config) as bot:
            await eventually(lambda: bot.online)

            async def comes_to_hold(room, expected):
                async def holds():
                    return await texts(bot.directory, f"matrix:{room}") == expected

                return await eventually(holds)

            bot.comes_to_hold = comes_to_hold
            yield bot

    return run


@pytest.fixture
async def bot(online):
    async with online() as bot:
        yield bot


@pytest.fixture
async def host(network):
    return await network.member()


@pytest.fixture
async def room(bot, host):
    """Encrypted, and listened to."""
    room = await host.room_with_bot(encrypted=True)
    await host.ask(room, "!listen on", "I am listening")
    return room
