"""Keeping words and people out, and finding where a reply came from."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from burble import Context, Markdown, Plugin, Record, Role, User, counted

plugin = Plugin(required=True)
moderators = partial(plugin.command, role=Role.MODERATOR)

Phrase = Annotated[str, "A word or a phrase"]
Person = Annotated[User, "The person"]
_SOURCES_SHOWN = 20
_SOURCE_LENGTH = 300


@moderators("block add", quiet=True)
async def block(ctx: Context, phrase: Phrase) -> str:
    """Never learn or say a phrase here."""
    if not await ctx.brain.block(phrase):
        return "That is blocked already."
    return Markdown(
        "Blocked. To erase the stored messages that contain it, use `{}forget phrase`.", ctx.prefix
    )


@moderators("block remove", quiet=True)
async def unblock(ctx: Context, phrase: Phrase) -> str:
    """Allow a blocked phrase again."""
    return "Unblocked." if await ctx.brain.block(phrase, False) else "That was not blocked."


@moderators("block list", private=True)
async def list_blocked(ctx: Context) -> str:
    """List the blocked phrases."""
    phrases = ", ".join(sorted(ctx.brain.room.blocked.phrases))
    return Markdown("**Blocked:** {}", phrases) if phrases else "Nothing is blocked."


@moderators("ignore add", quiet=True)
async def ignore(ctx: Context, user: Person) -> str:
    """Neither learn from a person nor answer them here."""
    await ctx.brain.ignore(user)
    return Markdown(
        "I now ignore **{}** here. To erase what they have said, use `{}forget user`.",
        await ctx.name(user),
        ctx.prefix,
    )


@moderators("ignore remove", quiet=True)
async def heed(ctx: Context, user: Person) -> str:
    """Stop ignoring a person."""
    if not await ctx.brain.ignore(user, False):
        return "I was not ignoring them."
    return Markdown("I no longer ignore **{}**.", await ctx.name(user))


@moderators("ignore list", private=True)
async def list_ignored(ctx: Context) -> str:
    """List the ignored people."""
    people = [ctx.spell(user) for user in await ctx.brain.ignored()]  # names need not be unique
    return f"Ignored: {', '.join(people)}" if people else "Nobody is ignored."


@moderators(private=True)
async def why(
    ctx: Context, message: Annotated[str | None, "Its id or link; by default the latest"] = None
) -> str:
    """Show which messages one of my replies was made from."""
    origin = await ctx.trace(message)
    lines = [
        Markdown("**I said:** {}", origin.text),
        f"It came from {counted(len(origin.sources), 'message')} here:",
    ]
    lines += [await _quoted(ctx, source) for source in origin.sources[:_SOURCES_SHOWN]]
    if origin.elsewhere:
        lines.append(f"…and from {origin.elsewhere} in linked rooms, which only those can show.")
    return Markdown.lines(lines)


async def _quoted(ctx: Context, source: Record) -> str:
    author = source.name or await ctx.name(source.author or "unsigned")
    when = f", {datetime.fromtimestamp(source.time, UTC):%Y-%m-%d}" if source.time else ""
    cut = "…" if len(source.text) > _SOURCE_LENGTH else ""
    return Markdown("- **{}**{}: {}", author, when, source.text[:_SOURCE_LENGTH] + cut)
