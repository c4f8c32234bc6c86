"""Consent, and what is held of each person."""

import asyncio
from collections import Counter
from datetime import UTC, datetime
from typing import IO

import msgspec

from burble.brain.services import Facet
from burble.storage import imports, messages, people, plugin_data, state
from burble.storage.people import Standing
from burble.storage.schema import EVERYWHERE


class Members(Facet):
    async def standing(self, user: str) -> Standing:
        async with self._database.read() as connection:
            return (await people.standings(connection, [user])).of(user, self._room.id)

    async def opt_out(self, user: str) -> None:
        """Learn nothing more from a person, in any room and from any source."""
        async with self._database.write() as connection:
            await people.withdraw(connection, user)
            await people.change(connection, user, EVERYWHERE, opted_out=True)

    async def opt_in(self, user: str) -> None:
        """End an opt-out, and agree to be learned here if this room asks for that."""
        async with self._database.write() as connection:
            await people.change(connection, user, EVERYWHERE, opted_out=False)
            await people.forgotten_by(connection, user, self._now)
            await people.change(connection, user, self._room.id, opted_in=True)
            # Their earlier messages were passed over, so the history is worth reading again.
            await state.pop(connection, imports.history_cursor(self._room.id))

    async def allow_mimic(self, user: str, allowed: bool) -> None:
        async with self._database.write() as connection:
            await people.change(connection, user, self._room.id, allows_mimic=allowed)

    async def ignore(self, user: str, ignored: bool = True) -> None:
        """Neither learn from a person here, nor answer them."""
        async with self._database.write() as connection:
            await people.change(connection, user, self._room.id, ignored=ignored)

    async def ignored(self) -> list[str]:
        async with self._database.read() as connection:
            return await people.ignored(connection, self._room.id)

    async def holdings(self, user: str) -> tuple[Counter[str], int]:
        """How many of a person's messages each room holds, and how many others uploaded."""
        held, uploads = Counter[str](), 0
        async for rows in messages.pages(self._database, messages.of_person(user)):
            held.update(room for _, room, _, _, uploaded in rows if not uploaded)
            uploads += sum(uploaded for *_, uploaded in rows)
        return held, uploads

    async def export(self, user: str, file: IO[bytes], with_uploads: bool = True) -> int:
        """Write all that is held of a person, as JSON Lines. Returns how many messages."""
        encode = msgspec.json.Encoder().encode_lines
        async with self._database.read() as connection:
            lines = await people.choices(connection, user)
            lines += await plugin_data.of_person(connection, user)
        await asyncio.to_thread(file.write, encode(lines))
        count = 0
        async for rows in messages.pages(self._database, messages.of_person(user)):
            lines = [
                {"room": room, "time": time and datetime.fromtimestamp(time, UTC), "text": text}
                | {"uploaded": bool(uploaded)}
                for _, room, time, text, uploaded in rows
                if with_uploads or not uploaded
            ]
            await asyncio.to_thread(file.write, encode(lines))
            count += len(lines)
        return count
