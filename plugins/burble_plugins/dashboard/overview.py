"""The first page, and the first of each room and server."""

import time
from typing import Any, NamedTuple

from aiohttp import web
from cachetools import LRUCache

from burble import Room, Stats
from burble_plugins.dashboard.visit import ROOM, RoomVisit, Visit, in_room

_PER_PAGE = 50
_SLOW_TO_COUNT, _STALE_AFTER = 20_000, 300  # messages; seconds


class _Counted(NamedTuple):
    stats: Stats
    state: object  # what makes it wrong at once, and not merely old
    time: float


_COUNTED = web.AppKey("counted", LRUCache[int, _Counted])


def add_to(app: web.Application) -> None:
    app[_COUNTED] = LRUCache(32)
    app.router.add_get("/", _home)
    app.router.add_get("/running", _running)
    app.router.add_get(f"{ROOM}/", in_room(_room, servers_too=True))
    app.router.add_get(f"{ROOM}/charts", in_room(_charts))


async def _home(request: web.Request) -> web.Response:
    visit = Visit(request)
    overview = visit.host.overview
    return visit.page(
        "overview",
        totals=await overview.totals(),
        findings=await overview.findings(),
        running=overview.running(),
        plugins=visit.host.plugins,
        **await _listing(visit, None),
    )


async def _running(request: web.Request) -> web.Response:
    visit = Visit(request)
    return visit.page("running", running=visit.host.overview.running())


async def _room(visit: RoomVisit) -> web.Response:
    room = visit.brain.room
    if room.is_server:
        return visit.page("server", tab="", **await _listing(visit, room))
    stats = await visit.brain.stats() if room.size < _SLOW_TO_COUNT else _remembered(visit)
    return visit.page("activity", tab="", stats=stats, linked=await visit.brain.links.linked())


async def _charts(visit: RoomVisit) -> web.Response:
    """A large room's page comes at once, and asks for these."""
    if not _remembered(visit):
        room, stats = visit.brain.room, await visit.brain.stats()
        visit.request.app[_COUNTED][room.id] = _Counted(stats, _state(room), time.monotonic())
    return visit.back_to("")


def _remembered(visit: RoomVisit) -> Stats | None:
    known = visit.request.app[_COUNTED].get(visit.brain.room.id)
    is_recent = known and time.monotonic() - known.time < _STALE_AFTER
    return known.stats if known and is_recent and known.state == _state(visit.brain.room) else None


def _state(room: Room) -> object:
    return room.erasures, room.blocked.phrases


async def _listing(visit: Visit, server: Room | None) -> dict[str, Any]:
    search, typed = visit.query("search"), visit.query("page")
    number = max(1, int(typed)) if typed.isdecimal() and len(typed) < 7 else 1
    listed = await visit.host.overview.rooms(
        search, server, (number - 1) * _PER_PAGE, _PER_PAGE + 1
    )
    has_more = len(listed) > _PER_PAGE
    return {"listed": listed[:_PER_PAGE], "search": search, "page": number, "has_more": has_more}
