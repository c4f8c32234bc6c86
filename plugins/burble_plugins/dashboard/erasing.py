"""Erasing by person, phrase or import. Each shows the count and asks first."""

from aiohttp import web

from burble import Erasure, UserError
from burble_plugins.dashboard.visit import ROOM, RoomVisit, action, in_room


def add_to(app: web.Application) -> None:
    app.router.add_get(f"{ROOM}/erase", in_room(_erase, servers_too=True))
    app.add_routes(
        [action("forget", "erase", _forget, servers_too=True), action("undo", "imports", _undo)]
    )


async def _erase(visit: RoomVisit) -> web.Response:
    return visit.page("erase")


async def _forget(visit: RoomVisit) -> str | web.Response:
    forget = visit.brain.forget
    if user := await visit.field("user"):
        return await _asked(visit, await forget.user(user), "erase", "forget", user=user)
    phrase = await visit.field("phrase")
    return await _asked(visit, await forget.phrase(phrase), "erase", "forget", phrase=phrase)


async def _undo(visit: RoomVisit) -> str | web.Response:
    if not (number := await visit.field("number")).isdecimal():
        raise UserError("Give the import's number.")
    erasure = await visit.brain.forget.an_import(int(number))
    return await _asked(visit, erasure, "imports", "undo", number=number)


async def _asked(
    visit: RoomVisit, erasure: Erasure, tab: str, form: str, **fields: str
) -> str | web.Response:
    if await visit.field("sure"):
        await erasure.run()
        return f"Erased {erasure}."
    if not erasure and form != "undo":
        raise UserError("No message matches. Nothing has changed.")
    return visit.page("confirm", tab=tab, form=form, question=f"Erase {erasure}?", fields=fields)
