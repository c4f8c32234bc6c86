"""Erasing messages. Whatever erases other people's shows the count and asks first."""

from functools import partial
from typing import Annotated

from burble import Confirm, Context, Erasure, Markdown, Plugin, Record, Role, User, counted

plugin = Plugin(required=True)
moderators = partial(plugin.command, role=Role.MODERATOR, quiet=True, slow=True)


@plugin.command("forget me", private=True, slow=True, late=True)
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


@moderators("forget user", scoped=True)
async def by_user(ctx: Context, user: Annotated[User, "Whose messages to erase"]) -> Confirm:
    """Erase one person's messages."""
    return _ask(await ctx.scope.forget.user(user), "by that person")


@moderators("forget phrase", scoped=True)
async def by_phrase(
    ctx: Context, phrase: Annotated[str, "Whole words, in any case and with any accents"]
) -> Confirm:
    """Erase the messages that contain a phrase."""
    return _ask(await ctx.scope.forget.phrase(phrase), "with that phrase")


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

    erasures = [await ctx.brain.forget.messages([origin.id, *_ids(origin.sources)])]
    for name, sources in origin.linked.items():
        there = await ctx.host.room(name)
        erasures.append(await there.brain.forget.messages(_ids(sources)))
    rest = ", ".join([await ctx.room_name(name) for name in origin.hidden])
    left = f" Its sources in {rest} stay, since you do not moderate there." if rest else ""

    async def erase(ctx: Context) -> str:
        erased = counted(sum([await erasure.run() for erasure in erasures]), "message")
        if await ctx.retract(origin.id):
            return f"Erased {erased}. The reply is removed.{left}"
        return f"Erased {erased}. I could not remove the reply itself.{left}"

    found = counted(sum(erasure.count for erasure in erasures), "message")
    return Confirm(
        f"Erase {found} that the reply was made from? This cannot be undone.{left}", erase
    )


def _ids(sources: list[Record]) -> list[str]:
    return [str(source.id) for source in sources]


def _ask(erasure: Erasure, which: str) -> Confirm:
    async def erase(ctx: Context) -> str:
        await erasure.run()
        return f"Erased {erasure}."

    return Confirm(f"Erase {erasure} {which}? This cannot be undone.", erase)
