"""Speaking in one person's voice, or in that of several rooms."""

from typing import Annotated

from burble import Context, Plugin, Reply, Role, User, UserError, counted

# Required, since a room must always be able to unlink.
plugin = Plugin(required=True)


@plugin.command()
async def mimic(
    ctx: Context, user: Annotated[User | None, "By default, you"] = None
) -> Reply | str:
    """Imitate you, or someone who allows it."""
    if said := await ctx.brain.mimic(user or ctx.user):
        return said
    if user in (None, ctx.user):
        return "I know too little of your voice to imitate it."
    # One answer for both, since their choice is nobody's business.
    return "They have not allowed imitation here, or I know too little of their voice."


@plugin.command(role=Role.MODERATOR, quiet=True, slow=True)
async def link(
    ctx: Context,
    code: Annotated[str | None, "A code from another room, or: server"] = None,
) -> Reply | str:
    """Let rooms speak from each other's messages."""
    if code is None:
        return Reply(
            f"To link this room with another, have a moderator there run {ctx.prefix}link "
            f"{await ctx.brain.links.offer()} within ten minutes. The code works once.",
            private=True,
        )
    is_for_server = code.lower().removeprefix("scope=") == "server"
    return await (_link_server(ctx) if is_for_server else _link_room(ctx, code))


@plugin.command(role=Role.MODERATOR, slow=True)
async def unlink(ctx: Context) -> str:
    """Separate this room from all that it is linked with."""
    others = await ctx.brain.links.unlink()
    if not others:
        return "This room is not linked."
    for other in others:
        if not other.shares_server:
            await ctx.notify(
                other.name, f"This room is no longer linked with {await ctx.room_name()}."
            )
    return f"Unlinked from {counted(len(others), 'room')}. I speak from this one alone."


async def _link_room(ctx: Context, code: str) -> str:
    here, there = ctx.brain.room, await ctx.brain.links.offering(code)
    if there.place.may_give_to(here.place) and not ctx.host.reaches(there.name):
        raise UserError("I cannot tell the other room, since another process serves its platform.")
    await ctx.brain.links.accept(code)
    for room, other in ((here, there), (there, here)):
        name = await ctx.room_name(other.name)
        takes = (
            "I speak here from its messages too"
            if other.place.may_give_to(room.place)
            else "Its messages stay there"
        )
        gives = (
            "I speak there from this room's"
            if room.place.may_give_to(other.place)
            else "this room's stay here"
        )
        await ctx.notify(
            room.name,
            f"This room is now linked with {name}. {takes}, and {gives}. "
            "A moderator can undo that with the unlink command.",
        )
    return "Linked."


async def _link_server(ctx: Context) -> str:
    rooms = await ctx.public_rooms()
    if len(rooms) < 2:
        raise UserError("You do not moderate two rooms that this server's members can all read.")
    for room in await ctx.brain.links.share(rooms):
        if room.size or room.settings.listen:
            await ctx.notify(
                room.name,
                "What I learn here is now pooled with this server's other open rooms. "
                f"A moderator can undo that with {ctx.prefix}unlink.",
            )
    return f"{counted(len(rooms), 'room')} now speak from one pool."
