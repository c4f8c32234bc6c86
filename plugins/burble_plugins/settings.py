"""The settings and the plugins of a room or a server."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

from burble import Confirm, Context, Host, Markdown, Plugin, Role, Room, Suggest, UserError, counted

plugin = Plugin(required=True)
moderators = partial(plugin.command, role=Role.MODERATOR, scoped=True)

_ROOMS_NAMED = 10
_examples: dict[str, list[str]] = {}  # to suggest, by setting


def _values(typed: Mapping[str, Any]) -> list[str]:
    return [*_examples.get(str(typed.get("name")).lower(), ()), "reset"]


@plugin.on_start
async def note_settings(host: Host) -> None:
    _examples.clear()
    _examples.update((setting.name, setting.examples) for setting in host.room_settings)


@moderators(slow=True)
async def listen(ctx: Context, state: Annotated[Literal["on", "off"], "On or off"]) -> str:
    """Start or stop learning from what is said here."""
    if state == "off":
        await ctx.scope.set({"listen": state})
        stopped = "I have stopped learning {}. What I know stays until `{}forget room`."
        return Markdown(stopped, ctx.scope.room.where, ctx.prefix)
    await ctx.listen()
    if ctx.scope.room.is_server:
        return await _listening_rooms(ctx)
    return Markdown(
        "I am listening. To learn what was said before, use `{}train history`.", ctx.prefix
    )


@moderators("set", slow=True)
async def change(
    ctx: Context,
    name: Annotated[str, "Which setting", Suggest(lambda _: list(_examples))],
    value: Annotated[str, "Its new value, or: reset", Suggest(_values)],
) -> Confirm | str:
    """Change a setting, or reset it."""

    async def apply(ctx: Context) -> str:
        [told] = await ctx.scope.set({name: value})
        if name.strip().lower() != "listen" or ctx.scope.room.own.settings.get("listen") != "on":
            return told
        await ctx.listen()
        return await _listening_rooms(ctx) if ctx.scope.room.is_server else told

    if expiring := await ctx.scope.expiring({name: value}):
        return Confirm(f"That erases {expiring} right away, for good. Go on?", apply)
    return await apply(ctx)


@plugin.command("settings", quiet=True)
async def show(ctx: Context) -> str:
    """Show this room's settings, and where each comes from."""
    off = ctx.brain.room.disabled_plugins
    lines = [
        Markdown("{}: **{}** ({})", setting.name, setting.value, setting.source)
        for setting in ctx.brain.explained()
        if setting.name.rpartition(".")[0] not in off
    ]
    if linked := await ctx.brain.links.linked():
        lines.append(Markdown("linked rooms: **{}**", len(linked)))
    if off:
        lines.append(Markdown("plugins switched off: **{}**", ", ".join(off)))
    return Markdown.lines(lines)


@moderators("plugin")
async def switch(
    ctx: Context,
    name: Annotated[str | None, "Which plugin"] = None,
    state: Annotated[Literal["on", "off"] | None, "On or off"] = None,
) -> str:
    """List the plugins, or switch one on or off."""
    if name is None:
        return Markdown.lines(
            Markdown("- **{}**: {}", n, _state_of(ctx, n)) for n in ctx.host.plugins
        )
    optional = [name for name, required in ctx.host.plugins.items() if not required]
    if name not in optional:
        raise UserError(f"These plugins can be switched: {', '.join(optional)}.")
    if state:
        await ctx.scope.switch_plugin(name, state == "on")
    is_off = name in ctx.scope.room.disabled_plugins
    apart = sum((name in room.disabled_plugins) != is_off for room in await ctx.scope.rooms())
    but = f", apart from {counted(apart, 'room')} where it was switched" if apart else ""
    return f"The {name} plugin is {_state_of(ctx, name)} {ctx.scope.room.where}{but}."


async def _listening_rooms(ctx: Context) -> str:
    rooms = [room for room in await ctx.scope.rooms() if not room.left_at]
    hearing = sum(room.announced for room in rooms)
    told = f"I am listening in {counted(hearing, 'room')}, and will in new ones that all can read."
    if closed := sum(not (room.place.is_open or room.settings.listen) for room in rooms):
        told += (
            f" I leave out {counted(closed, 'private, age-restricted or encrypted room')},"
            f" where a moderator can use {ctx.prefix}listen on."
        )
    open_rooms = [room for room in rooms if room.place.is_open]
    if off := [room for room in open_rooms if not room.settings.listen]:
        told += f" It was switched off in {_named(off)}, and stays so."
    if mute := [room for room in open_rooms if room.needs_notice]:
        told += f" I cannot start yet in {_named(mute)}; {ctx.prefix}listen on there says why."
    return told


def _named(rooms: list[Room]) -> str:
    more = f" and {len(rooms) - _ROOMS_NAMED} more" if len(rooms) > _ROOMS_NAMED else ""
    return ", ".join(room.title for room in rooms[:_ROOMS_NAMED]) + more


def _state_of(ctx: Context, name: str) -> str:
    if ctx.host.plugins[name]:
        return "always on"
    return "off" if name in ctx.scope.room.disabled_plugins else "on"
