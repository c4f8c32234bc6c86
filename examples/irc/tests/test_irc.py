"""The adapter contract, against ngIRCd on loopback."""

import asyncio
import shutil
import socket
import subprocess
from contextlib import suppress
from importlib.metadata import entry_points

import pytest

from burble.testing.contract import AdapterContract, Stage, probe
from burble.testing.harness import eventually, serving

CONFIG = """
[Global]
Name = irc.test
Listen = 127.0.0.1
Ports = {port}
[Limits]
MaxPenaltyTime = 0
[Options]
DNS = no
Ident = no
PAM = no
"""


class Person:
    async def join(self, port, nick):
        async def connected():
            with suppress(OSError):
                return await asyncio.open_connection("127.0.0.1", port)

        reader, self.writer = await eventually(connected)
        self.lines = []
        self.reading = asyncio.create_task(self._read(reader))
        self.writer.write(f"NICK {nick}\r\nUSER {nick} 0 * :x\r\nJOIN #room\r\n".encode())
        await eventually(lambda: any(" JOIN " in line for line in self.lines))
        return self

    async def _read(self, reader):
        async for line in reader:
            self.lines.append(line.decode().rstrip("\r\n"))


class IrcStage(Stage):
    room = "irc:#room"

    def __init__(self, bot, people):
        self.bot, self._people = bot, people

    async def say(self, text, addressed=False, moderator=True):
        line = f"PRIVMSG #room :{'burble: ' * addressed}{text}\r\n"
        self._people[moderator].writer.write(line.encode())

    async def command(self, name, moderator=True, **arguments):
        await self.say(" ".join([f"!{name}", *arguments.values()]), moderator=moderator)

    async def seen(self, moderator=True):
        lines = self._people[moderator].lines
        return "\n".join(line.partition(" :")[2] for line in lines if line.startswith(":burble!"))


class TestIrc(AdapterContract):
    @pytest.fixture
    async def stage(self, tmp_path):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            port = unused.getsockname()[1]
        (config := tmp_path / "ngircd.conf").write_text(CONFIG.format(port=port))
        program = shutil.which("ngircd") or "/usr/sbin/ngircd"
        server = subprocess.Popen([program, "--nodaemon", "--config", config])
        try:
            # Whoever joins first is the channel's operator.
            people = {
                True: await Person().join(port, "op"),
                False: await Person().join(port, "guest"),
            }
            kind = entry_points(group="burble.adapters")["irc"].load()
            settings = kind.settings_model(host="127.0.0.1", port=port, tls=False, channels="#room")
            async with serving(tmp_path / "data", [kind(settings)], {"probe": probe}) as bot:
                await eventually(lambda: bot.online)
                yield IrcStage(bot, people)
            for person in people.values():
                person.writer.close()
        finally:
            server.kill()
            server.wait()
