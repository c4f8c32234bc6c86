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
    number = await visit.field("number")
    for each in await visit.brain.train.listed():
        if str(each.id) == number:
            erasure = await visit.brain.forget.an_import(each.id)
            return await _asked(visit, erasure, "imports", "undo", number=number, name=each.label)
    raise UserError("This room has no such import.")


async def _asked(
    visit: RoomVisit, erasure: Erasure, tab: str, form: str, **fields: str
) -> str | web.Response:
    if not erasure and form != "undo":
        raise UserError("No message matches. Nothing has changed.")
    if not await visit.field("sure"):
        return visit.page(
            "confirm", tab=tab, form=form, question=f"Erase {erasure}?", fields=fields
        )
    await erasure.run()
    visit.note(f"forget {'import' if form == 'undo' else next(iter(fields))}")
    return f"Erased {erasure}."
