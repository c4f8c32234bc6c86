"""The operator's logins: a code that works once, and the session that it begins."""

import math
from hashlib import sha256
from secrets import token_urlsafe

from burble.storage import state
from burble.storage.database import Database
from burble.types.events import Clock

CODE_LIFETIME, IDLE_LIFETIME, LIFETIME = 600, 3600, 12 * 3600  # seconds
_CODES = "login codes"


class Logins:
    """Codes go through the database, so that the shell can make one for a running bot."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._sessions: dict[str, tuple[float, float]] = {}  # when each began, and was last used

    async def new_code(self) -> str:
        code, now = token_urlsafe(24), self._clock()
        async with self._database.write() as connection:
            codes = await state.pop(connection, _CODES) or {}
            valid = {digest: expires for digest, expires in codes.items() if expires > now}
            await state.put(connection, _CODES, valid | {_digest(code): now + CODE_LIFETIME})
        return code

    async def begin(self, code: str) -> str | None:
        """A new session's token, if the code is good."""
        async with self._database.read() as connection:  # so that guesses hold up no writer
            if _digest(code) not in (await state.get(connection, _CODES) or {}):
                return None
        async with self._database.write() as connection:
            codes = await state.pop(connection, _CODES) or {}
            expires = codes.pop(_digest(code), -math.inf)
            await state.put(connection, _CODES, codes)
        if expires <= (now := self._clock()):
            return None
        self._sessions[_digest(token := token_urlsafe(24))] = now, now
        return token

    def admits(self, token: str, counts_as_use: bool) -> bool:
        now = self._clock()
        began, used = self._sessions.get(_digest(token), (-math.inf, -math.inf))
        if now - began >= LIFETIME or now - used >= IDLE_LIFETIME:
            self.end(token)
            return False
        self._sessions[_digest(token)] = began, now if counts_as_use else used
        return True

    def end(self, token: str) -> None:
        self._sessions.pop(_digest(token), None)


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
