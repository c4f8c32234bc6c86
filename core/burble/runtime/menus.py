"""Remembers which buttons the bot's messages offer, so that a press finds its function."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache

from burble.errors import UserError
from burble.storage.database import Database
from burble.storage.plugin_data import Store
from burble.types.events import Clock
from burble.types.reply import Reply
from burble.types.room import Room

MOST_MENUS = 200  # that stay usable in a room
_OWNER = "burble buttons"  # among plugins' values, so that erasure reaches what they hold
_MOST_QUESTIONS = 1000


class Choice(NamedTuple):
    message_id: str
    plugin: str
    action: str
    arguments: Sequence[Any]


class Menus:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        # Those of a Confirm, whose action lives only in memory anyway. By room and user.
        self._passing = LRUCache[tuple[int, str], dict[str, Any]](_MOST_QUESTIONS)
        self._writing = asyncio.Lock()

    async def offer(
        self, room: Room, message_id: str, reply: Reply, plugin: str, user: str
    ) -> None:
        """A private reply's buttons are for the person who got it."""
        buttons = [{button.action: button.arguments} for button in reply.buttons]
        menu = {message_id: [self._clock(), {plugin: buttons}]}  # names as keys: no phrase matches
        if reply.confirmation:
            self._passing[room.id, user] = menu
            return
        store = Store(self._database, _OWNER, room.id, user if reply.private else "")
        async with self._writing:
            await store.set(message_id, menu[message_id])
            times = {id_: time for id_, (time, _) in (await store.items()).items()}
            for oldest in sorted(times, key=times.__getitem__)[:-MOST_MENUS]:
                await store.delete(oldest)

    async def choice(
        self, room: Room, user: str, message_id: str | None, index: int
    ) -> Choice | None:
        """In one message, or by default in the latest that has buttons."""
        menus = dict(self._passing.get((room.id, user), {}))
        for owner in ("", user):
            menus |= await Store(self._database, _OWNER, room.id, owner).items()
        message_id = message_id or max(reversed(menus), key=lambda id_: menus[id_][0], default="")
        if message_id not in menus:
            return None
        [(plugin, buttons)] = menus[message_id][1].items()
        if index >= len(buttons):
            raise UserError(f"Choose from 1 to {len(buttons)}.")
        [(action, arguments)] = buttons[index].items()
        return Choice(message_id, plugin, action, arguments)
