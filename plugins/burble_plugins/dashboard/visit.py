"""One request to the dashboard: its room, its form, and the ways to answer it."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from secrets import token_hex
from typing import Any, NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler
from cachetools import TTLCache
from jinja2 import Environment, PackageLoader, StrictUndefined

from burble import Brain, Host, StorageError, UserError, counted

ROOT = "/dashboard"
ROOM = r"/rooms/{room:[0-9]{1,9}}"
HOST = web.AppKey("host", Host)
audit = logging.getLogger("burble.audit")
log = logging.getLogger(__name__)

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["root"] = ROOT
_templates.filters |= {
    "counted": counted,
    "number": "{:,}".format,
    "day": lambda time: f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}",
    "minute": lambda time: f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC",
}


class Told(NamedTuple):
    text: str
    is_refusal: bool = False


# What the next page says of an action. Its address has only a key, and so no member's words.
_told: TTLCache[str, Told] = TTLCache(100, ttl=60)


@dataclass
class Visit:
    request: web.Request

    @property
    def host(self) -> Host:
        return self.request.app[HOST]

    def query(self, name: str) -> str:
        return self.request.query.get(name, "").replace("\0", "").strip()

    async def field(self, name: str) -> str:
        value = (await self.request.post()).get(name, "")
        return value.replace("\0", "").strip() if isinstance(value, str) else ""

    def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        values = {"told": _told.pop(self.query("told"), None), **values}
        html = _templates.get_template(f"{template}.html").render(values)
        return web.Response(text=html, status=status, content_type="text/html")

    def go_to(self, path: str, told: Told | None = None) -> web.Response:
        if told:
            _told[key := token_hex(8)] = told
            path += f"?told={key}"
        return web.Response(status=303, headers={"Location": ROOT + path})


@dataclass
class RoomVisit(Visit):
    brain: Brain

    def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        return super().page(
            template, status, **{"room": self.brain.room, "tab": template, **values}
        )

    def back_to(self, tab: str, told: Told | None = None) -> web.Response:
        return self.go_to(f"/rooms/{self.brain.room.id}/{tab}", told)

    def note(self, action: str) -> None:
        """Log what has been done."""
        audit.info("The operator ran %s in %s", action, self.brain.room.name)


def in_room(
    view: Callable[[RoomVisit], Awaitable[web.StreamResponse]], servers_too: bool = False
) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        return await view(await visit_to(request, int(request.match_info["room"]), servers_too))

    return handle


def action(
    name: str,
    tab: str,
    run: Callable[[RoomVisit], Awaitable[str | web.StreamResponse]],
    servers_too: bool = False,
) -> web.RouteDef:
    """A form of a room's. What it returns or refuses is said on the tab."""

    async def act(visit: RoomVisit) -> web.StreamResponse:
        try:
            answer = await run(visit)
        except UserError as refusal:
            return visit.back_to(tab, Told(str(refusal), is_refusal=True))
        return visit.back_to(tab, Told(answer)) if isinstance(answer, str) else answer

    return web.post(f"{ROOM}/{tab}/{name}", in_room(act, servers_too))


async def visit_to(request: web.Request, room_id: int, servers_too: bool = False) -> RoomVisit:
    brain = await request.app[HOST].overview.brain(room_id)
    if brain is None or brain.room.is_direct or (brain.room.is_server and not servers_too):
        raise web.HTTPNotFound
    return RoomVisit(request, brain)


@web.middleware
async def explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPException as error:
        status, cause = error.status, f"{error.reason}. Go back, and try again."
        if isinstance(error, web.HTTPNotFound | web.HTTPMethodNotAllowed):
            cause = "There is no such page. A room may have been removed, or an upload has expired."
    except UserError as refusal:
        status, cause = 400, str(refusal)
    except StorageError:
        status, cause = 503, "The database is unavailable. Run burble doctor to see why."
    except Exception:
        log.exception("A page of the dashboard failed")
        status, cause = 500, "That went wrong. The bot's log has the details."
    return Visit(request).page("failure", status, cause=cause)
