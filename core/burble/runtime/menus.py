"""Remembers which buttons the bot's messages offer, so that a press finds its function."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache

from burble.errors import UserError
from burble.storage import plugin_data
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
    is_private: bool


class _Menu(NamedTuple):
    user: str  # who caused it, and with whom it is forgotten
    time: float
    is_private: bool
    buttons: dict[str, Any]  # with plugin and action as keys, which no forgotten phrase matches


class Menus:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        # Those of a Confirm, whose action lives only in memory anyway. By room and user.
        self._passing = LRUCache[tuple[int, str], dict[str, _Menu]](_MOST_QUESTIONS)
        self._writing = asyncio.Lock()

    async def offer(
        self, room: Room, message_id: str, reply: Reply, plugin: str, user: str, pressed: str
    ) -> None:
        buttons = {plugin: [{button.action: button.arguments} for button in reply.buttons]}
        menu = _Menu(user, self._clock(), reply.private, buttons)
        if reply.confirmation:
            self._passing[room.id, user] = {message_id: menu}
            return
        async with self._writing:
            menus = await self._stored(room)
            if message_id == pressed and message_id not in menus:
                return  # it has been erased since the press
            await self._store(room, menus.pop(message_id, menu)).set(message_id, menu[1:])
            for oldest in sorted(menus, key=lambda id_: menus[id_].time)[: 1 - MOST_MENUS]:
                await self._store(room, menus[oldest]).delete(oldest)

    async def withdraw(self, room: Room, message_id: str) -> None:
        if menu := (await self._stored(room)).get(message_id):
            await self._store(room, menu).delete(message_id)

    async def choice(
        self, room: Room, user: str, message_id: str | None, index: int
    ) -> Choice | None:
        """In one message, or by default in the latest whose buttons the person has seen."""
        stored = await self._stored(room) | self._passing.get((room.id, user), {})
        menus = {
            id_: menu for id_, menu in stored.items() if not menu.is_private or menu.user == user
        }
        message_id = message_id or max(menus, key=lambda id_: menus[id_].time, default="")
        if message_id not in menus:
            return None
        [(plugin, buttons)] = menus[message_id].buttons.items()
        if index >= len(buttons):
            raise UserError(f"Choose from 1 to {len(buttons)}.")
        [(action, arguments)] = buttons[index].items()
        return Choice(message_id, plugin, action, arguments, menus[message_id].is_private)

    async def _stored(self, room: Room) -> dict[str, _Menu]:
        rows = await plugin_data.of_room(self._database, _OWNER, room.id)
        return {message_id: _Menu(user, *value) for user, message_id, value in rows}

    def _store(self, room: Room, menu: _Menu) -> Store:
        return Store(self._database, _OWNER, room.id, menu.user)
