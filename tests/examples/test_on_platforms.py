"""Each example plugin, unchanged, on simcord and on Synapse."""

import socket
from pathlib import Path

import aiohttp
import pytest

from burble.testing.harness import eventually, serving
from burble_adapters.matrix import MatrixAdapter
from support.simulated import bot_said, shown, simulated_server
from support.talk import as_file, sentences

FILES = sorted((Path(__file__).parents[2] / "examples" / "plugins").glob("*.py"))


class OnDiscord:
    def __init__(self, server):
        self.server, self.bot, self.room = server, server.bot, server.room

    async def say(self, text):
        return await self.server.mod.send(self.server.channel, text)

    async def command(self, name, **arguments):
        await self.server.mod.slash(self.server.channel, name, **arguments)

    async def react(self, message, emoji):
        await self.server.mod.react(message, emoji)

    async def delete(self, message):
        await self.server.mod.delete(message)

    async def press(self, number):
        await self.server.mod.click(self.server.channel.last_message, custom_id=f"burble {number}")

    async def join(self, name):
        self.server.guild.add_member(self.server.env.create_user(name))
        await self.server.env.settle()

    async def seen(self):
        return "\n".join(map(shown, bot_said(self.server.channel)))


class OnMatrix:
    def __init__(self, bot, network, host, room_id):
        self.bot, self.network, self.host, self.id = bot, network, host, room_id
        self.room = f"matrix:{room_id}"

    async def say(self, text):
        return await self.host.say(self.id, text)

    async def command(self, name, **arguments):
        await self.say(" ".join([f"!{name}", *arguments.values()]))

    async def react(self, message, emoji):
        await self.host.react(self.id, message, emoji)

    async def delete(self, message):
        self.host.redact(self.id, message)

    async def press(self, number):
        await self.react((await self.host.from_bot())[-1]["event_id"], f"{number}\ufe0f\u20e3")

    async def join(self, name):
        newcomer = await self.network.member(name)
        await self.host.client.room_invite(self.id, newcomer.id)
        await newcomer.client.join(self.id)

    async def seen(self):
        await self.host.sync()
        gone = {getattr(event, "redacts", None) for event in self.host.events[self.id].values()}
        said = [event for event in await self.host.from_bot() if event["event_id"] not in gone]
        return "\n".join(e["content"].get("m.new_content", e["content"])["body"] for e in said)


async def shows(stage, text, present=True):
    async def found():
        return (text in await stage.seen()) == present

    await eventually(found)
    return await stage.seen()


def settings_of(bot, name):
    return bot.registry.plugins[name].host.settings


def matrix_adapter(network):
    return MatrixAdapter(MatrixAdapter.settings_model(**network.settings()))


@pytest.fixture(params=["discord", "matrix", "encrypted"])
async def stage(request, tmp_path, network):
    with socket.create_server(("127.0.0.1", 0)) as free:
        config = {"plugin_files": FILES, "monitor_port": free.getsockname()[1]}
    if request.param == "discord":
        async with simulated_server(tmp_path, **config) as server:
            yield OnDiscord(server)
        return
    async with serving(tmp_path, [matrix_adapter(network)], **config) as bot:
        await eventually(lambda: bot.online)
        host = await network.member()
        room = await host.room_with_bot(request.param == "encrypted", name="general")
        await host.ask(room, "!plugin", "welcome")
        yield OnMatrix(bot, network, host, room)


async def test_reminder(stage):
    await stage.command("remind", delay="1s", text="the kettle")
    assert "the kettle" in await shows(stage, "⏰")


async def test_poll(stage):
    await stage.command("poll", question="Lunch?", options="pizza, green salad")
    await shows(stage, "green salad")
    await stage.press(2)
    counted = "('green salad', '1')" if isinstance(stage, OnDiscord) else "green salad: 1"
    assert await shows(stage, counted)


async def test_starboard(stage):
    settings = settings_of(stage.bot, "starboard")
    settings.boards, settings.stars = {stage.room: stage.room}, 1
    message = await stage.say("a fine remark")
    await stage.react(message, "⭐")
    assert "⭐" in await shows(stage, "a fine remark")
    await stage.delete(message)
    await shows(stage, "a fine remark", present=False)


async def test_welcome(stage):
    await stage.join("zoe")
    assert "zoe" in await shows(stage, "Welcome to general")


async def test_announcer(stage):
    settings_of(stage.bot, "announcer").rooms = [stage.room]
    url = f"http://127.0.0.1:{stage.bot.config.monitor_port}/hooks/announcer/news"
    right = {"Authorization": f"Bearer {await stage.bot.hooks.secret('announcer/news')}"}
    async with aiohttp.ClientSession() as http:
        assert (await http.post(url, json={"title": "forged"})).status == 401
        assert (await http.post(url, data=b" " * ((1 << 20) + 1), headers=right)).status == 413
        answer = await http.post(url, json={"title": "v2 is out"}, headers=right)
        assert await answer.json() == {"posted": 1}
    assert "forged" not in await shows(stage, "v2 is out")


async def test_quiz(stage):
    await stage.command("quiz")
    for question, answer in (("Peru", "Lima"), ("spider", "six")):
        await shows(stage, question)
        await stage.say(answer)
    assert "You got 1 of 2" in (await shows(stage, "You got")).replace("**", "")


async def test_haiku(stage):
    brain = await stage.bot.directory.brain(stage.room)
    await brain.train.files([as_file("\n".join(sentences(80)).encode(), "a.txt")])
    await brain.set({"style": "haiku"})
    await stage.command("speak", topic="chess")
    assert "chess" in await shows(stage, " ~ ")


@pytest.mark.parametrize("encrypted", [False, True])
async def test_relay(tmp_path, network, encrypted):
    async with simulated_server(tmp_path, [matrix_adapter(network)], plugin_files=FILES) as server:
        await eventually(lambda: len(server.bot.online) == 2)
        host = await network.member()
        room = await host.room_with_bot(encrypted)
        await host.ask(room, "!plugin", "relay")
        discord, matrix = OnDiscord(server), OnMatrix(server.bot, network, host, room)
        settings_of(server.bot, "relay").pairs = [(discord.room, matrix.room)]

        message = await discord.say("<b>hi</b> *all*")
        html = (await host.hears("moderator: <b>hi"))["content"]["formatted_body"]
        assert html == "<p><strong>moderator:</strong> &lt;b&gt;hi&lt;/b&gt; *all*</p>"
        await server.mod.edit(message, "second thoughts")
        await shows(matrix, "moderator: second thoughts")
        await discord.delete(message)
        await shows(matrix, "<b>hi", present=False)

        event = await matrix.say("@everyone **look**")
        assert "\\@everyone \\*\\*look\\*\\*" in await shows(discord, "**host")
        await host.edit(room, event, "calmer")
        assert "look" not in await shows(discord, "calmer")
        await matrix.delete(event)
        await shows(discord, "calmer", present=False)
