"""Erasing messages. Whatever erases other people's shows the count and asks first."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from burble import Confirm, Context, Erasure, Markdown, Plugin, Role, User, counted

plugin = Plugin(required=True)
moderators = partial(plugin.command, role=Role.MODERATOR, quiet=True, slow=True)


@plugin.command("forget me", private=True, slow=True)
async def me(ctx: Context) -> str:
    """Erase everything that I have learned from you, in every room."""
    theirs = await ctx.brain.forget.me()
    erased, standing = await theirs.run(), await ctx.brain.privacy.standing()
    receipt = f"Erased {counted(erased, 'message')} of yours, in all rooms."
    if standing.opted_out:
        return f"{receipt} You have opted out, so I learn nothing more from you."
    return Markdown(
        "{} I still learn from what you say next; `{}privacy opt-out` stops that.",
        receipt,
        ctx.prefix,
    )


@moderators("forget user")
async def by_user(ctx: Context, user: Annotated[User, "Whose messages to erase"]) -> Confirm:
    """Erase one person's messages from this room."""
    return _ask(await ctx.brain.forget.user(user), "by that person")


@moderators("forget phrase")
async def by_phrase(
    ctx: Context, phrase: Annotated[str, "Whole words, in any case and with any accents"]
) -> Confirm:
    """Erase the messages that contain a phrase."""
    return _ask(await ctx.brain.forget.phrase(phrase), "with that phrase")


@moderators("forget import")
async def by_import(ctx: Context, number: Annotated[int, "Its number in the list"]) -> Confirm:
    """Undo one training or loading."""
    return _ask(await ctx.brain.forget.an_import(number), f"from import {number}")


@moderators("forget room")
async def room(ctx: Context) -> Confirm:
    """Erase everything that was learned in this room."""
    return _ask(await ctx.brain.forget.everything(), "from this room, which is all of them")


@moderators("forget reply")
async def by_reply(
    ctx: Context, message: Annotated[str | None, "Its id or link; by default the latest"] = None
) -> Confirm:
    """Remove one of my replies, and erase the messages that it was made from."""
    origin = await ctx.trace(message)

    async def retract(ctx: Context) -> str:
        removed = await ctx.retract(origin.id)
        return " The reply is removed." if removed else " I could not remove the reply itself."

    made_from = await ctx.brain.forget.messages([origin.id, *(str(s.id) for s in origin.sources)])
    return _ask(made_from, "that the reply was made from", retract)


def _ask(
    erasure: Erasure, which: str, then: Callable[[Context], Awaitable[str]] | None = None
) -> Confirm:
    async def erase(ctx: Context) -> str:
        await erasure.run()
        receipt = f"Erased {erasure}."
        return receipt + await then(ctx) if then else receipt

    return Confirm(f"Erase {erasure} {which}? This cannot be undone.", erase)
