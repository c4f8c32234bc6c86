"""The terminal. Piped, it answers each line of speech with exactly one line."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Awaitable
from concurrent.futures import Future
from contextlib import aclosing
from itertools import chain, count
from pathlib import Path
from secrets import token_urlsafe
from threading import Thread
from typing import IO

from pydantic import BaseModel

from burble import (
    Adapter,
    Attachment,
    Bot,
    File,
    FileError,
    Invocation,
    Message,
    Place,
    Reply,
    Respond,
)

USER = "console"
_ACTION = "/me "
_CHUNK = 1 << 20


class Settings(BaseModel, extra="forbid"):
    room: str = "default"


class ConsoleAdapter(Adapter):
    name = "console"
    settings_model = Settings
    is_local = True

    def __init__(
        self, settings: Settings, source: IO[str] | None = None, output: IO[str] | None = None
    ) -> None:
        super().__init__(settings)
        self._place = Place(settings.room)
        self._source, self._output = source or sys.stdin, output or sys.stdout
        self._interactive = self._source.isatty() and self._output.isatty()
        self._asking = False  # whether the last thing said was a question to confirm

    async def run(self, bot: Bot) -> None:
        bot.connected(self)
        if not await bot.size_of(self._place.room):
            _tell("This room knows nothing yet. Just talk, or teach it with /train file PATH.")
        async with aclosing(self._lines(bot)) as lines:
            async for line in lines:
                answers_question = self._asking and line.strip().lower() in ("yes", "no")
                self._asking = False
                is_command = line.startswith(self.prefix) and not line.startswith(_ACTION)
                if is_command or answers_question:
                    await self._command(bot, line.removeprefix(self.prefix))
                else:
                    await self._speech(bot, line)

    def responder(self, room: str) -> Respond:
        async def notice(reply: Reply) -> None:
            _tell(reply.text)

        return notice

    def whisperer(self, user: str) -> Respond:
        return self.responder(self._place.room)

    async def react(self, room: str, message_id: str, emoji: str) -> bool:
        _tell(emoji)
        return True

    async def users_called(self, room: str, name: str) -> set[str]:
        return {USER} if name == USER else set()

    async def find_room(self, word: str, user: str) -> str | None:
        return word

    async def _lines(self, bot: Bot) -> AsyncGenerator[str, None]:
        if self._interactive:
            from burble_adapters.console.terminal import typed_lines  # slow to import

            _tell(f"Talking in {self._place.room}. /help lists the commands; Ctrl-D leaves.")
            async for line in typed_lines(bot.commands):
                yield line
        else:
            while line := await _next_line(self._source):
                yield line.rstrip("\r\n")

    async def _speech(self, bot: Bot, line: str) -> None:
        said: list[str] = []

        async def collect(reply: Reply) -> None:
            said.extend(reply.text.splitlines())

        if line.strip():
            message = Message(self._place, "+" + token_urlsafe(9), USER, line.removeprefix(_ACTION))
            message.addressed, message.is_action = True, line.startswith(_ACTION)
            if not await bot.submit(message, collect):
                _tell("That line could not be stored.")
        if said or not self._interactive:
            self._show(" ".join(said), "speech")

    async def _command(self, bot: Bot, line: str) -> None:
        async def show(reply: Reply) -> None:
            text, self._asking = reply.text, bool(reply.confirmation)
            if reply.file:
                text += f" Written to {await asyncio.to_thread(_keep, reply.file)}"
            self._show(
                f"{text} (yes/no)" if self._asking else text,
                "speech" if reply.sources else "answer",
            )

        await bot.submit(Invocation(self._place, USER, line, _always, attachment=_open), show)

    def _show(self, text: str, kind: str) -> None:
        if self._interactive:
            from burble_adapters.console.terminal import show

            show(text, kind)
        else:
            print(text, file=self._output, flush=True)


def _next_line(source: IO[str]) -> Awaitable[str]:
    """Read in a daemon thread: one of the event loop's own would hold up the exit."""
    line: Future[str] = Future()

    def read() -> None:
        if line.set_running_or_notify_cancel():
            try:
                line.set_result(source.readline())
            except OSError:
                line.set_result("")

    Thread(target=read, daemon=True).start()
    return asyncio.wrap_future(line)


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


async def _always() -> bool:
    return True


async def _open(word: str) -> Attachment | None:
    """Whoever sits at the console may read the machine's files anyway, so a path will do."""

    async def chunks() -> AsyncGenerator[bytes, None]:
        try:
            with await asyncio.to_thread(lambda: Path(word).expanduser().open("rb")) as file:
                while chunk := await asyncio.to_thread(file.read, _CHUNK):
                    yield chunk
        except OSError as error:
            raise FileError(f"{word}: {error.strerror}.") from error

    return Attachment(word, None, chunks) if word else None


def _keep(file: File) -> Path:
    """Write a file into the current folder, under a name that is not taken."""
    stem, dot, suffixes = Path(file.name).name.partition(".")
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    names = (Path(f"{stem}{dot}{suffixes}") for stem in stems)
    path = next(name for name in names if not name.exists())
    file.save(path)
    return path
