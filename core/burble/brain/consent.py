"""What one person has chosen, and what is held of them."""

import asyncio
from collections import Counter
from datetime import UTC, datetime
from typing import IO

import msgspec

from burble.storage import consent, imports, messages, plugin_data, state
from burble.storage.consent import Standing
from burble.storage.database import Database
from burble.types.events import Asker
from burble.types.room import Room


class Privacy:
    """For the asker alone, so that no plugin can consent for someone or learn their choices."""

    def __init__(self, database: Database, room: Room, asker: Asker) -> None:
        self._database, self._room, self._asker = database, room, asker

    async def standing(self) -> Standing:
        return await consent.standing(self._database, self._asker.person, self._room)

    async def opt_out(self) -> None:
        """Learn nothing more from them, in any room and from any source."""
        async with self._database.write() as connection:
            await consent.opt_out(connection, self._asker.person)

    async def opt_in(self) -> None:
        """End an opt-out, and agree to be learned here if this room asks for that."""
        async with self._database.write() as connection:
            await consent.opt_in(connection, self._asker.person, self._room.id, self._asker.time)
            # Their earlier messages were passed over, so the history is worth reading again.
            await state.pop(connection, imports.history_cursor(self._room.id))

    async def allow_mimic(self, allowed: bool) -> None:
        """In this room. Taking it back in a direct chat holds for all."""
        user = self._asker.person
        async with self._database.write() as connection:
            await consent.change(connection, user, self._room.id, allows_mimic=allowed)
            if self._room.is_direct and not allowed:
                await consent.change_everywhere(connection, user, allows_mimic=False)

    async def holdings(self) -> tuple[Counter[str], int]:
        """How many of their messages each room holds, and how many others uploaded."""
        held, uploads = Counter[str](), 0
        async for rows in messages.pages(self._database, messages.of_person(self._asker.person)):
            held.update(room for _, room, *_, uploaded in rows if not uploaded)
            uploads += sum(uploaded for *_, uploaded in rows)
        return held, uploads

    async def export(self, file: IO[bytes], with_uploads: bool = True) -> int:
        """Write all that is held of them, as JSON Lines. Returns how many messages."""
        user, encode, count = self._asker.person, msgspec.json.Encoder().encode_lines, 0
        async with self._database.read() as connection:
            lines = await consent.choices(connection, user)
            lines += await imports.uploaded_by(connection, user)
            lines += await plugin_data.of_person(connection, user)
        await asyncio.to_thread(file.write, encode(lines))
        async for rows in messages.pages(self._database, messages.of_person(user)):
            lines = [
                {"room": room, "time": time and datetime.fromtimestamp(time, UTC), "text": text}
                | {"id": message_id, "uploaded": bool(uploaded)}
                for _, room, time, text, message_id, uploaded in rows
                if with_uploads or not uploaded
            ]
            await asyncio.to_thread(file.write, encode(lines))
            count += len(lines)
        return count
