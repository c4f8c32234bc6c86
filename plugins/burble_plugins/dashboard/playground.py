"""Trying a room's voice, and its real replies, each with the messages that it was spliced from."""

import asyncio

from aiohttp import web

from burble import Provenance, UserError
from burble_plugins.dashboard import rules
from burble_plugins.dashboard.splices import Explained, explained
from burble_plugins.dashboard.visit import ROOM, RoomVisit, Told, action, in_room

_TRIED = ("style", "order")
_TURNS_KEPT = 12


def add_to(app: web.Application) -> None:
    app.router.add_get(f"{ROOM}/playground", in_room(_empty))
    app.router.add_post(f"{ROOM}/playground", in_room(_talk))
    app.router.add_get(f"{ROOM}/replies", in_room(_replies))
    app.add_routes([action("set", "playground", _keep_settings)])
    for tab in ("playground", "replies"):
        app.add_routes([action("block", tab, rules.block), action("forget", tab, _erase_source)])


async def _empty(visit: RoomVisit) -> web.Response:
    return await _playground(visit, _saved(visit), [], None, None)


async def _talk(visit: RoomVisit) -> web.Response:
    """The turns so far travel in the form, so nothing of them is kept."""
    tried = {name: await visit.field(name) for name in _TRIED}
    turns = [str(turn) for turn in (await visit.request.post()).getall("turn", ())][-_TURNS_KEPT:]
    prompt, reply, told = await visit.field("prompt"), None, None
    try:
        reply = await visit.brain.rehearse(prompt, turns, tried)
    except UserError as refusal:
        told = Told(str(refusal), is_refusal=True)
    return await _playground(visit, tried, turns if told else [*turns, prompt], reply, told)


async def _playground(
    visit: RoomVisit,
    tried: dict[str, str],
    turns: list[str],
    reply: Provenance | None,
    told: Told | None,
) -> web.Response:
    return visit.page(
        "playground",
        styles=visit.host.styles,
        tried=tried,
        is_saved=tried == _saved(visit),
        turns=turns,
        shown=reply and await _explained(visit, reply),
        told=told or visit.told(),
    )


async def _replies(visit: RoomVisit) -> web.Response:
    replies = await visit.brain.replies()
    return visit.page("replies", replies=[await _explained(visit, reply) for reply in replies])


async def _keep_settings(visit: RoomVisit) -> str:
    tried = {name: await visit.field(name) for name in _TRIED}
    changes = {name: value for name, value in tried.items() if value != _saved(visit)[name]}
    return " ".join(await visit.brain.set(changes)) or "Those are the settings already."


async def _erase_source(visit: RoomVisit) -> str:
    name, here = await visit.field("room"), visit.brain
    if name not in [here.room.name, *(room.name for room in await here.links.linked())]:
        raise UserError("That room is no longer linked with this one. Erase it on its own page.")
    there = (await visit.host.room(name)).brain
    erasure = await there.forget.messages([await visit.field("id")])
    await erasure.run()
    return f"Erased {erasure}."


def _saved(visit: RoomVisit) -> dict[str, str]:
    return {name: visit.brain.settings.as_text()[name] for name in _TRIED}


async def _explained(visit: RoomVisit, reply: Provenance) -> Explained:
    return await asyncio.to_thread(explained, reply, visit.brain.room.name)
