"""Saying once, on joining, what the bot is and how to start."""

from burble import Arrival, Context, Markdown, Plugin

plugin = Plugin()

_WHAT = "Hello! I am a bot that learns how a room talks, and answers in its voice when addressed."
_HOW = (
    "I learn nothing until a moderator uses `{}listen on`, or `{}train history` for the past too."
)


@plugin.on(Arrival)
async def greet(ctx: Context, _: Arrival) -> str | None:
    if await ctx.store().get("greeted"):
        return None
    await ctx.store().set("greeted", True)
    room, prefix, lines = ctx.brain.room, ctx.prefix, [_WHAT]
    if not room.settings.listen:
        lines.append(Markdown(_HOW, prefix, prefix))
        if room.place.server:
            lines.append(Markdown("With `scope=server`, those take in every open room."))
    return Markdown.lines([*lines, Markdown("`{}help` lists all commands.", prefix)])
