"""The settings, plugins and lists of a room or a server."""

from aiohttp import web

from burble import UserError, counted
from burble_plugins.dashboard.visit import ROOM, RoomVisit, action, in_room


def add_to(app: web.Application) -> None:
    app.router.add_get(f"{ROOM}/settings", in_room(_settings, servers_too=True))
    app.router.add_get(f"{ROOM}/lists", in_room(_lists, servers_too=True))
    for tab, name, run in (
        ("settings", "set", _set),
        ("settings", "plugin", _switch),
        ("lists", "block", block),
        ("lists", "unblock", _unblock),
        ("lists", "ignore", _ignore),
        ("lists", "unignore", _heed),
    ):
        app.add_routes([action(name, tab, run, servers_too=True)])


async def _settings(visit: RoomVisit) -> web.Response:
    return visit.page("settings", settings=visit.brain.explained(), plugins=_switchable(visit))


async def _set(visit: RoomVisit) -> str | web.Response:
    name = await visit.field("name")
    value = await visit.field("reset") or await visit.field("value")
    expiring = await visit.brain.expiring({name: value})
    if expiring and not await visit.field("sure"):
        question, fields = f"That erases {expiring} right away.", {"name": name, "value": value}
        return visit.page("confirm", tab="settings", form="set", question=question, fields=fields)
    [told] = await visit.brain.set({name: value})
    visit.note(f"set {name}")
    if name == "listen" and visit.brain.room.needs_notice:
        told += " Nothing is learned until the bot has posted its notice, at the next message."
    return told


async def _switch(visit: RoomVisit) -> str:
    name, on = await visit.field("name"), await visit.field("state") == "on"
    if name not in _switchable(visit):
        raise UserError("That plugin cannot be switched.")
    await visit.brain.switch_plugin(name, on)
    visit.note("plugin")
    return f"The {name} plugin is {'on' if on else 'off'} {visit.brain.room.where}."


def _switchable(visit: RoomVisit) -> list[str]:
    host = visit.host
    return [name for name, required in host.plugins.items() if not required and name != host.name]


async def _lists(visit: RoomVisit) -> web.Response:
    own, inherited = await visit.brain.ignored(), await visit.brain.ignored(inherited=True)
    return visit.page("lists", ignored=own, ignored_by_server=inherited)


async def block(visit: RoomVisit) -> str:
    """One `phrase` as it is, or `phrases` as they are typed in chat."""
    one = await visit.field("phrase")
    if not (count := await visit.brain.block([one] if one else await visit.field("phrases"))):
        raise UserError("That is blocked already.")
    visit.note("block")
    return (
        f"Blocked “{one}”. Lists can undo that." if one else f"Blocked {counted(count, 'phrase')}."
    )


async def _unblock(visit: RoomVisit) -> str:
    if not await visit.brain.block([await visit.field("phrase")], False):
        raise UserError("That was not blocked.")
    visit.note("unblock")
    return "Unblocked."


async def _ignore(visit: RoomVisit) -> str:
    user, room = await visit.field("user"), visit.brain.room
    if not user or not (room.is_local or user.startswith(room.name.partition(":")[0] + ":")):
        raise UserError("Give the person's id, such as discord:1234 or matrix:@ann:example.org.")
    if not await visit.brain.ignore(user):
        raise UserError("They are ignored already.")
    visit.note("ignore")
    return "They are now ignored."


async def _heed(visit: RoomVisit) -> str:
    if not await visit.brain.ignore(await visit.field("user"), False):
        raise UserError("They were not ignored.")
    visit.note("unignore")
    return "They are no longer ignored."
