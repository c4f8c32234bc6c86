"""Burble on IRC. People are known by nick, which suits only a network that protects nicks."""

import asyncio
import re
from functools import partial
from uuid import uuid4

from pydantic import BaseModel

from burble import (
    Adapter,
    Bot,
    CommaSeparated,
    ConfigError,
    Invocation,
    Message,
    Place,
    Reply,
    Respond,
    split_message,
)

_LINE = re.compile(r"(?::([^! ]+)\S* )?(\S+)(.*?)(?: :(.*))?").fullmatch
_LONGEST = 100  # characters of up to four bytes each, in a line of 512 bytes
_WELCOME, _WHO_REPLY, _END_OF_WHO, _BAD_NICK = "001", "352", "315", "432"


class Settings(BaseModel, extra="forbid"):
    host: str
    port: int = 6697
    tls: bool = True
    nick: str = "burble"
    channels: CommaSeparated[str]


class IrcAdapter(Adapter):
    name = "irc"
    settings_model = Settings
    prefix = "!"
    settings: Settings

    async def run(self, bot: Bot) -> None:
        settings = self.settings
        reader, self._writer = await asyncio.open_connection(
            settings.host, settings.port, ssl=settings.tls
        )
        self._operators: asyncio.Queue[str | None] = asyncio.Queue()
        self._asking = asyncio.Lock()
        try:
            self._write(f"NICK {settings.nick}")
            self._write(f"USER {settings.nick} 0 * :Burble")
            async for raw in reader:
                if line := _LINE(raw.decode(errors="replace").rstrip("\r\n")):
                    self._handle(bot, line[1] or "", line[2], line[3].split(), line[4] or "")
        finally:
            self._writer.close()
        raise ConnectionError("the server closed the connection")

    def responder(self, room: str) -> Respond:
        return partial(self._answer, room.removeprefix("irc:"), None)

    def _handle(self, bot: Bot, nick: str, verb: str, words: list[str], text: str) -> None:
        if verb == "PING":
            self._write(f"PONG :{text}")
        elif verb == _BAD_NICK:
            raise ConfigError("The server refuses irc.nick.")
        elif verb == _WELCOME:
            self._write(f"JOIN {','.join(self.settings.channels)}")
        elif verb == "JOIN" and nick == self.settings.nick:
            bot.connected(self)
        elif verb == _WHO_REPLY and "@" in words[6]:
            self._operators.put_nowait(words[5])
        elif verb == _END_OF_WHO:
            self._operators.put_nowait(None)
        elif verb == "PRIVMSG" and words[0].startswith("#") and not text.startswith("\x01"):
            self._submit(bot, words[0].lower(), nick, text)

    def _submit(self, bot: Bot, channel: str, nick: str, text: str) -> None:
        place, user = Place(f"irc:{channel}", self.settings.nick), f"irc:{nick.lower()}"
        respond = partial(self._answer, channel, nick)
        if not text.startswith(self.prefix):
            speech = text.removeprefix(f"{self.settings.nick}: ")
            bot.submit(Message(place, uuid4().hex, user, speech, addressed=speech != text), respond)
        elif bot.commands.knows(text[1:]):
            moderates = partial(self._is_operator, channel, nick)
            bot.submit(Invocation(place, user, text[1:], moderates, prefix=self.prefix), respond)

    async def _is_operator(self, channel: str, nick: str) -> bool:
        async with self._asking:
            self._write(f"WHO {channel}")
            operators = set()
            while operator := await self._operators.get():
                operators.add(operator)
        return nick in operators

    async def _answer(self, channel: str, asker: str | None, reply: Reply) -> None:
        text = reply.text + " Answer !confirm or !cancel." * bool(reply.confirmation)
        text += " (IRC cannot carry the file.)" * bool(reply.file)
        for line in "\n".join(split_message(text, _LONGEST)).splitlines():
            self._write(f"NOTICE {asker if reply.private and asker else channel} :{line}")
        await self._writer.drain()

    def _write(self, line: str) -> None:
        self._writer.write(f"{line}\r\n".encode())
