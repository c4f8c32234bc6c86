"""Learning from a room, and talking in it."""

import random
import time
from typing import Annotated

from burble import Context, Message, Plugin, Reply

# Asked last, so that any other plugin gets its chance to answer.
plugin = Plugin(rank=100)

_WEEK = 7 * 86400


@plugin.observer
async def learn(ctx: Context, message: Message) -> None:
    await ctx.brain.learn(message)
    if ctx.brain.settings.listen and ctx.brain.is_full:
        await _report_full(ctx)


@plugin.responder
async def reply(ctx: Context, message: Message) -> Reply | str | None:
    settings = ctx.brain.settings
    if not message.addressed and 100 * random.random() >= settings.chance:
        return None
    if said := await ctx.brain.reply(message):
        return said
    parrot_is_silent = settings.style == "parrot" and (settings.listen or ctx.brain.room.size > 0)
    return _why_silent(ctx) if message.addressed and not parrot_is_silent else None


@plugin.command()
async def speak(ctx: Context, topic: Annotated[str, "What to talk about"] = "") -> Reply | str:
    """Say something in this room's voice."""
    return await ctx.brain.speak(topic) or _why_silent(ctx)


def _why_silent(ctx: Context) -> str:
    if not ctx.brain.settings.listen:
        return f"I am not learning here yet. A moderator can start that with {ctx.prefix}listen on."
    return f"I know too little to say anything yet. Keep talking, or use {ctx.prefix}train."


async def _report_full(ctx: Context) -> None:
    if time.time() - await ctx.store().get("reported full", 0) > _WEEK:
        await ctx.store().set("reported full", time.time())
        await ctx.notify(
            ctx.brain.room.name,
            f"This room has reached its quota of {ctx.brain.quota}, so I "
            f"have stopped learning. {ctx.prefix}forget or a shorter retention makes room.",
        )
