"""Learning from what is said in a room."""

import time

from burble import Context, Message, Plugin

plugin = Plugin(rank=100, learns=True)

_WEEK = 7 * 86400


@plugin.observer
async def learn(ctx: Context, message: Message) -> None:
    await ctx.brain.learn(message)
    room, quota = ctx.brain.room, ctx.brain.quota
    is_full = room.size >= quota.messages or room.text_bytes >= quota.text_bytes
    if room.settings.listen and is_full and time.time() - await ctx.store().get("told", 0) > _WEEK:
        await ctx.store().set("told", time.time())
        await ctx.notify(
            room.name,
            f"This room has reached its quota of {quota}, so I have stopped learning. "
            f"{ctx.prefix}forget or a shorter retention makes room.",
        )
