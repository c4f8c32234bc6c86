"""/remind 10m tea"""

from datetime import timedelta

from burble import Context, Markdown, Plugin, Reply

plugin = Plugin()


@plugin.job
async def ring(ctx: Context, text: str) -> Reply:
    return Reply(Markdown("⏰ **{}**", text), ping=ctx.user)


@plugin.command()
async def remind(ctx: Context, delay: timedelta, text: str) -> str:
    """Remind you of something later."""
    await ctx.jobs(ctx.user).after(delay, ring, text)
    return f"I will remind you in {delay}."


@plugin.command(private=True)
async def reminders(ctx: Context) -> str:
    """List your reminders here."""
    waiting = (await ctx.jobs(ctx.user).listed()).values()
    lines = [Markdown("- {:%Y-%m-%d %H:%M} UTC: {}", time, text) for time, text in waiting]
    return Markdown.lines(lines) or "You have none."
