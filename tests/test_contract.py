"""One suite, over all three adapters."""

import io
import os

import pytest

from burble import Place
from burble.testing.contract import AdapterContract, Stage, probe
from burble.testing.harness import eventually, serving
from burble_adapters.console import ConsoleAdapter
from burble_adapters.matrix import MatrixAdapter
from support.simulated import bot_said, shown, simulated_server


class ConsoleStage(Stage):
    room, is_solitary, acts = "default", True, 2

    def __init__(self, bot, keyboard, screen):
        self.bot, self._keyboard, self._screen = bot, keyboard, screen

    async def say(self, text, addressed=False):
        print(text, file=self._keyboard, flush=True)

    async def command(self, name, moderator=True, **arguments):
        await self.say(" ".join([f"/{name}", *arguments.values()]))

    async def seen(self, moderator=True):
        return self._screen.getvalue()


class TestConsole(AdapterContract):
    @pytest.fixture
    async def stage(self, tmp_path, monkeypatch):
        (reading, writing), screen = os.pipe(), io.StringIO()
        monkeypatch.setattr("burble_adapters.console._tell", lambda text: print(text, file=screen))
        with (
            os.fdopen(reading, encoding="utf-8") as source,
            os.fdopen(writing, "w", encoding="utf-8") as keyboard,
        ):
            adapter = ConsoleAdapter(ConsoleAdapter.settings_model(), source, screen)
            async with serving(tmp_path, [adapter], {"probe": probe}) as bot:
                yield ConsoleStage(bot, keyboard, screen)


class DiscordStage(Stage):
    acts, has_reactions = 3, True

    def __init__(self, server):
        self.bot, self.room, self._server = server.bot, server.room, server
        self._people = {True: server.mod, False: server.member}

    async def say(self, text, addressed=False):
        await self._server.mod.send(
            self._server.channel, f"{self._server.mention} " * addressed + text
        )

    async def command(self, name, moderator=True, **arguments):
        await self._people[moderator].slash(self._server.channel, name, **arguments)

    async def seen(self, moderator=True):
        return "\n".join(map(shown, bot_said(self._server.channel, self._people[moderator])))

    async def press(self, number):
        await self._server.mod.click(
            self._server.channel.last_message, custom_id=f"burble {number}"
        )

    async def react(self, emoji):
        await self._server.mod.react(self._server.channel.last_message, emoji)


class TestDiscord(AdapterContract):
    @pytest.fixture
    async def stage(self, tmp_path):
        async with simulated_server(tmp_path, extra={"probe": probe}) as server:
            yield DiscordStage(server)


class MatrixStage(Stage):
    acts, has_reactions = 3, True

    def __init__(self, bot, room_id, moderator, member):
        self.bot, self.room, self._id = bot, f"matrix:{room_id}", room_id
        self._people = {True: moderator, False: member}

    async def say(self, text, addressed=False):
        moderator = self._people[True]
        await moderator.say(self._id, f"{moderator.bot_id}: " * addressed + text, to_bot=addressed)

    async def command(self, name, moderator=True, **arguments):
        await self._people[moderator].say(self._id, " ".join([f"!{name}", *arguments.values()]))

    async def seen(self, moderator=True):
        return "\n".join(
            event["content"]["body"] for event in await self._people[moderator].from_bot()
        )

    async def press(self, number):
        await self.react(f"{number}\ufe0f\u20e3")

    async def react(self, emoji):
        moderator = self._people[True]
        await moderator.react(self._id, (await moderator.from_bot())[-1]["event_id"], emoji)


class TestMatrix(AdapterContract):
    @pytest.fixture
    async def stage(self, tmp_path, network):
        adapter = MatrixAdapter(MatrixAdapter.settings_model(**network.settings()))
        async with serving(tmp_path, [adapter], {"probe": probe}) as bot:
            await eventually(lambda: bot.online)
            host, guest = await network.member(), await network.member("guest")
            room = await host.room_with_bot(encrypted=True, others=[guest])
            await eventually(lambda: adapter.serves(Place(f"matrix:{room}")))
            yield MatrixStage(bot, room, host, guest)
