"""A progress message that is edited in place, until an answer replaces it."""

import time
from dataclasses import replace

from burble.events import Reply, Respond

_PAUSE = 5  # seconds; Synapse allows one event in five, by default


class Updating:
    def __init__(self, respond: Respond) -> None:
        self._respond = respond
        self._shown: str | None = None
        self._shown_at: float | None = None

    async def say(self, reply: Reply) -> str | None:
        shown, self._shown = self._shown, None
        return await self._respond(replace(reply, replaces=reply.replaces or shown))

    async def progress(self, text: str) -> None:
        now = time.monotonic()
        if self._shown_at is None or now - self._shown_at >= _PAUSE:
            self._shown_at = now
            self._shown = await self.say(Reply(text))
