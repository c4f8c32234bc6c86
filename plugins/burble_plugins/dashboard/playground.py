"""Trying a room's voice, and its real replies, each with the messages that it was spliced from."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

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
    app.add_routes([action("set", "playground", partial(_then_talk, _keep_settings))])
    for name, run in (("block", rules.block), ("forget", _erase_source)):
        app.add_routes([action(name, "replies", run)])
        app.add_routes([action(name, "playground", partial(_then_talk, run))])


async def _then_talk(run: Callable[[RoomVisit], Awaitable[str]], visit: RoomVisit) -> web.Response:
    try:
        told = Told(await run(visit))
    except UserError as refusal:
        told = Told(str(refusal), is_refusal=True)
    return await _talk(visit, told)


async def _empty(visit: RoomVisit) -> web.Response:
    return await _playground(visit, _saved(visit), [], None, None)


async def _talk(visit: RoomVisit, told: Told | None = None) -> web.Response:
    """The turns so far travel in the form, so nothing of them is kept."""
    tried = {name: await visit.field(name) for name in _TRIED}
    turns = [str(turn) for turn in (await visit.request.post()).getall("turn", ())][-_TURNS_KEPT:]
    prompt = await visit.field("prompt")
    try:
        reply = await visit.brain.rehearse(prompt, turns, tried)
    except UserError as refusal:
        return await _playground(visit, tried, turns, None, Told(str(refusal), is_refusal=True))
    return await _playground(visit, tried, [*turns, prompt], reply, told)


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
        turns=turns,
        shown=reply and await _explained(visit, reply),
        told=told,
    )


async def _replies(visit: RoomVisit) -> web.Response:
    replies = await visit.brain.replies()
    return visit.page("replies", replies=[await _explained(visit, reply) for reply in replies])


async def _keep_settings(visit: RoomVisit) -> str:
    tried = {name: await visit.field(name) for name in _TRIED}
    changes = {name: value for name, value in tried.items() if value != _saved(visit)[name]}
    if not changes:
        raise UserError("Those are the room's settings already.")
    told = await visit.brain.set(changes)
    visit.note(f"set {' and '.join(changes)}")
    return " ".join(told)


async def _erase_source(visit: RoomVisit) -> str:
    name, here = await visit.field("room"), visit.brain
    if name not in [here.room.name, *(room.name for room in await here.links.linked())]:
        raise UserError("That room is no longer linked with this one. Erase it on its own page.")
    there = (await visit.host.room(name)).brain
    if not (erasure := await there.forget.messages([await visit.field("id")])):
        raise UserError("That message is gone already.")
    await erasure.run()
    RoomVisit(visit.request, there).note("forget message")
    return f"Erased {erasure}, and the record of every reply that was made from it."


def _saved(visit: RoomVisit) -> dict[str, str]:
    return {name: visit.brain.settings.as_text()[name] for name in _TRIED}


async def _explained(visit: RoomVisit, reply: Provenance) -> Explained:
    return await asyncio.to_thread(explained, reply, visit.brain.room.name)
