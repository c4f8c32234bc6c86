"""Talking in a room's voice."""

import random
from typing import Annotated

from burble import Context, Markdown, Message, Plugin, Reply

# Asked last, so that any other plugin gets its chance to answer.
plugin = Plugin(rank=100)


@plugin.responder
async def reply(ctx: Context, message: Message) -> Reply | str | None:
    settings = ctx.brain.settings
    if not message.addressed and 100 * random.random() >= settings.chance:
        return None
    if said := await ctx.brain.reply(message):
        return said
    may_be_silent = ctx.brain.style.quotes and (settings.listen or ctx.brain.room.size > 0)
    return _why_silent(ctx) if message.addressed and not may_be_silent else None


@plugin.command()
async def speak(
    ctx: Context,
    topic: Annotated[str, "What to talk about"] = "",
    *,
    style: Annotated[str | None, "Another style than the room's"] = None,
    start: Annotated[str, "Its first words"] = "",
    min_length: Annotated[int, "At least so many characters"] = 0,
    max_length: Annotated[int | None, "At most so many characters"] = None,
) -> Reply | str:
    """Say something in this room's voice."""
    brain = ctx.brain
    said = await brain.speak(
        topic, style, start=start, min_length=min_length, max_length=max_length
    )
    if not said and brain.room.size and (start or min_length or max_length):
        return "I found nothing new to say that fits."
    return said or _why_silent(ctx)


def _why_silent(ctx: Context) -> str:
    if not ctx.brain.settings.listen:
        return Markdown(
            "I am not learning here yet. A moderator can start that with `{}listen on`.", ctx.prefix
        )
    return Markdown(
        "I know too little to say anything yet. Keep talking, or use `{}train`.", ctx.prefix
    )
