"""The sync loop. It never waits for a room, and its token never passes an unstored event."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from burble import Place, Presence
from burble.formats.matrix import field
from burble_adapters.matrix import membership
from burble_adapters.matrix.connection import Connection
from burble_adapters.matrix.homeserver import Json, MatrixError
from burble_adapters.matrix.inbox import Inbox, Receipts, settled
from burble_adapters.matrix.rooms import Room
from burble_adapters.matrix.spaces import Spaces

_LONG_POLL = 30_000  # milliseconds
_NOTHING = {"not_types": ["*"]}
_FILTER = json.dumps(
    {
        "presence": _NOTHING,
        "account_data": _NOTHING,
        "room": {
            "timeline": {"limit": 50},
            "state": {"lazy_load_members": True},
            "ephemeral": _NOTHING,
            "account_data": _NOTHING,
        },
    }
)


class Syncer:
    def __init__(
        self, link: Connection, inbox: Inbox, spaces: Spaces, tasks: asyncio.TaskGroup
    ) -> None:
        self._link, self._inbox, self._spaces, self._tasks = link, inbox, spaces, tasks
        self._reading: dict[str, asyncio.Task[Receipts]] = {}  # each room's latest
        self._token_key = f"matrix token {link.account}"
        self._unreadable_key = f"matrix unreadable {link.account}"
        self._unreadable_stored: set[str] = set()

    async def run(self, known: list[Place], on_ready: Callable[[], None]) -> None:
        """`known` are the rooms that the bot was in when it last ran."""
        link = self._link
        self._inbox.unreadable |= await link.bot.recall(self._unreadable_key) or {}
        self._unreadable_stored = set(self._inbox.unreadable)
        since, sync = await self._catch_up(await link.bot.recall(self._token_key))
        commit = await self._dispatch(sync, since, None)
        for place in known:
            if place.account == link.account and place.room.partition(":")[2] not in link.rooms:
                link.bot.submit(Presence(place, present=False))
        on_ready()
        while True:
            since = sync["next_batch"]
            sync = await link.server.get("sync", since=since, timeout=_LONG_POLL, filter=_FILTER)
            commit = await self._dispatch(sync, since, commit)

    async def _catch_up(self, since: str | None) -> tuple[str | None, Json]:
        try:
            return since, await self._link.server.get(
                "sync", since=since, full_state="true", filter=_FILTER
            )
        except MatrixError as error:
            if since and error.code and error.status == HTTPStatus.BAD_REQUEST:  # unknown token
                return await self._catch_up(None)
            raise

    async def _dispatch(
        self, sync: Json, since: str | None, earlier: asyncio.Task[None] | None
    ) -> asyncio.Task[None]:
        link, is_first = self._link, earlier is None
        await link.encryption.take_in(sync)  # now, since the next sync discards these keys
        work = []
        for room, news, new in self._take_in_state(sync):
            reading = self._read(room, news, since, new, is_first, self._reading.get(room.id))
            self._reading[room.id] = self._tasks.create_task(reading)
            work.append(self._reading[room.id])
        for room_id, invitation in (field(sync, "rooms", "invite") or {}).items():
            work.append(self._tasks.create_task(self._answer(room_id, invitation)))
        retry = is_first or bool(field(sync, "to_device", "events"))
        return self._tasks.create_task(self._commit(sync["next_batch"], work, retry, earlier))

    def _take_in_state(self, sync: Json) -> list[tuple[Room, Json, bool]]:
        """All rooms' before any is read, since a space bears on the places of others.

        Returns each room with its news, and whether it is new.
        """
        link, before, heard_of = self._link, dict[str, Place](), []
        for section in ("join", "leave"):
            for room_id, news in (field(sync, "rooms", section) or {}).items():
                new, room = room_id not in link.rooms, link.rooms.enter(room_id)
                if not new:
                    for each in (room, *self._spaces.rooms_of(room)):
                        before.setdefault(each.id, each.place)
                _update_state(room, news)
                if section == "leave":
                    del link.rooms[room_id]
                heard_of.append((room, news, new))
        newcomers = {room.id for room, _, new in heard_of if new}
        concerned = {*before, *(id_ for room, *_ in heard_of for id_ in (room.id, *room.children))}
        for room in filter(None, map(link.rooms.get, concerned)):
            self._spaces.assign(room)
            if room.id not in newcomers and room.place != before.get(room.id):
                link.bot.submit(Presence(room.place))
        return heard_of

    async def _read(
        self,
        room: Room,
        news: Json,
        since: str | None,
        new: bool,
        backlog: bool,
        earlier: asyncio.Task[Receipts] | None,
    ) -> Receipts:
        if earlier:
            await earlier
        link, timeline = self._link, news.get("timeline", {})
        if room.id in link.rooms:
            with suppress(MatrixError):  # it may have been removed since
                if new:
                    await link.rooms.partner(room)  # or its place would not say that it is direct
                    link.bot.submit(Presence(room.place))
                is_misled = new and await self._spaces.has_misled(room)
                if is_misled or not await membership.may_stay(link, room):
                    await membership.leave(link, room.id)
                    return []
            if room.is_space:
                await self._spaces.join_rooms(room)
            return await self._inbox.read(room, timeline, since, new, backlog)
        receipts = await self._inbox.read(room, timeline, None, False, True)
        return [*receipts, link.bot.submit(Presence(room.place, present=False))]

    async def _answer(self, room_id: str, invitation: Json) -> Receipts:
        await membership.answer_invitation(self._link, room_id, invitation)
        return []

    async def _commit(
        self,
        token: str,
        work: list[asyncio.Task[Receipts]],
        retry: bool,
        earlier: asyncio.Task[None] | None,
    ) -> None:
        bot, unreadable = self._link.bot, self._inbox.unreadable
        receipts = await self._inbox.retry_unreadable() if retry else []
        for task in work:
            receipts += await task
        await settled(receipts)
        if earlier:
            await earlier
        if unreadable.keys() != self._unreadable_stored:
            self._unreadable_stored = set(unreadable)
            await bot.memorise(self._unreadable_key, dict(unreadable))
        await bot.memorise(self._token_key, token)


def _update_state(room: Room, news: Json) -> None:
    if field(news, "timeline", "limited"):
        room.doubt_members()
    for event in field(news, "state", "events") or ():
        if event.get("type") != "m.room.member":  # lazy loading repeats those without a change
            room.apply(event)
    for event in field(news, "timeline", "events") or ():
        room.apply(event)
