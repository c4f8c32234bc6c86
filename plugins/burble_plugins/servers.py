"""Which server a room is part of, and leaving either."""

from typing import Annotated

from burble import Confirm, Context, Markdown, Plugin, Role, UserError

plugin = Plugin(required=True)

_NONE = "none"


@plugin.command(role=Role.MODERATOR, quiet=True)
async def server(
    ctx: Context, name: Annotated[str | None, "A space that lists this room, or: none"] = None
) -> Confirm | str:
    """Show which server this room is part of, or choose one."""
    offers = await ctx.server.offers()
    if name is None:
        others = [id_ for id_ in offers if id_ != ctx.brain.room.place.server]
        offer = "**{}** lists this room. To be part of it: `{}server {}`"
        lines = (Markdown(offer, offers[id_], ctx.prefix, id_) for id_ in others)
        return Markdown.lines([_belonging(ctx), *lines])
    if name.lower() == _NONE:
        await ctx.server.choose(None)
        return _belonging(ctx)
    meant = [id_ for id_, title in offers.items() if name.lower() in (id_.lower(), title.lower())]
    if len(meant) != 1:
        raise UserError(
            f"Give the id of a space that lists this room. {ctx.prefix}server shows them."
        )

    async def agree(ctx: Context) -> str:
        await ctx.server.choose(meant[0])
        return _belonging(ctx)

    question = "Its moderators can then change my settings here, and erase what I know. Go on?"
    return Confirm(question, agree)


@plugin.command(role=Role.MODERATOR, scoped=True, slow=True)
async def leave(ctx: Context) -> Confirm:
    """Have me leave. What I know is erased 30 days later."""
    whole = ctx.scope.room.is_server or ctx.server.is_indivisible
    if whole and not await ctx.server.is_managed():
        raise UserError(
            "I can only leave the whole server, and only for someone who manages it. "
            "To keep me out of one room, take away my right to see it."
        )

    async def go(ctx: Context) -> None:
        await ctx.say("Leaving now.")  # which cannot be said afterwards
        await ctx.server.leave(whole)

    what = "this whole server" if whole else "this room"
    return Confirm(f"Leave {what}? Unless I am invited back, I forget it after 30 days.", go)


def _belonging(ctx: Context) -> str:
    place = ctx.brain.room.place
    if place.server is None:
        return "This room is not part of a server."
    return Markdown("This room is part of **{}**.", place.server_title or place.server)
