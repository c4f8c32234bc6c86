"""Greets whoever joins."""

from burble import Context, Join, Markdown, Plugin

plugin = Plugin()


@plugin.on(Join)
async def welcome(ctx: Context, event: Join) -> Markdown:
    return Markdown("Welcome to {}, **{}**!", await ctx.room_name(), await ctx.name(event.user))
