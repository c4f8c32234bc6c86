"""Keeping words and people out, and finding where a reply came from."""

import csv
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from typing import Annotated

from burble import Context, File, Markdown, Plugin, Record, Reply, Role, User, counted

plugin = Plugin(required=True)
moderators = partial(plugin.command, role=Role.MODERATOR)

Phrase = Annotated[str, "Words or phrases, between commas. macro* takes any ending"]
Person = Annotated[User, "The person"]
_SOURCES_SHOWN = 20
_SOURCE_LENGTH = 300


@moderators("block add", quiet=True)
async def block(ctx: Context, phrase: Phrase) -> str:
    """Never learn or say these phrases here."""
    return _blocked(ctx, await ctx.brain.block(_between_commas(phrase)))


@moderators("block remove", quiet=True)
async def unblock(ctx: Context, phrase: Phrase) -> str:
    """Allow blocked phrases again."""
    as_one = phrase.lower() in map(str.lower, ctx.brain.room.blocked.phrases)
    count = await ctx.brain.block(phrase if as_one else _between_commas(phrase), False)
    return f"Unblocked {counted(count, 'phrase')}." if count else "That was not blocked."


@moderators("block list", private=True)
async def list_blocked(ctx: Context) -> str:
    """List the blocked phrases."""
    if not (phrases := sorted(ctx.brain.room.blocked.phrases)):
        return "Nothing is blocked."
    return Markdown.lines([Markdown("**Blocked:**"), *(Markdown("- {}", p) for p in phrases)])


@moderators("block import", quiet=True)
async def import_blocked(ctx: Context, file: Annotated[File, "One phrase on each line"]) -> str:
    """Block the phrases in a text file."""
    return _blocked(ctx, await ctx.brain.block(file))


@moderators("block export", private=True)
async def export_blocked(ctx: Context) -> Reply | str:
    """Get the blocked phrases as a file."""
    if not (phrases := sorted(ctx.brain.room.blocked.phrases)):
        return "Nothing is blocked."
    file = File("blocked.txt", BytesIO("".join(f"{phrase}\n" for phrase in phrases).encode()))
    return Reply(f"This room blocks {counted(len(phrases), 'phrase')}.", file)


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
    for room, sources in origin.linked.items():
        lines.append(Markdown("…and from {} in **{}**:", len(sources), await ctx.room_name(room)))
        lines += [await _quoted(ctx, source) for source in sources[:_SOURCES_SHOWN]]
    for room, count in origin.hidden.items():
        shown_there = "…and from {} in **{}**, which only its moderators can see."
        lines.append(Markdown(shown_there, count, await ctx.room_name(room)))
    return Markdown.lines(lines)


def _between_commas(typed: str) -> list[str]:
    """Or on lines of their own. Double quotes keep a comma in a phrase."""
    rows = csv.reader(typed.splitlines(), skipinitialspace=True)
    return [phrase for row in rows for phrase in row if phrase.strip()]


def _blocked(ctx: Context, count: int) -> str:
    if not count:
        return "That is blocked already."
    erasing = "To erase the stored messages that contain one, use `{}forget phrase`."
    return Markdown("Blocked {}. " + erasing, counted(count, "phrase"), ctx.prefix)


async def _quoted(ctx: Context, source: Record) -> str:
    author = source.name or await ctx.name(source.author or "unsigned")
    when = f", {datetime.fromtimestamp(source.time, UTC):%Y-%m-%d}" if source.time else ""
    cut = "…" if len(source.text) > _SOURCE_LENGTH else ""
    return Markdown("- **{}**{}: {}", author, when, source.text[:_SOURCE_LENGTH] + cut)
