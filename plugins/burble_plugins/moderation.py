"""Keeping words and people out, and finding where a reply came from."""

from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from typing import Annotated

from burble import Context, File, Markdown, Plugin, Record, Reply, Role, User, counted

plugin = Plugin(required=True)
moderators = partial(plugin.command, role=Role.MODERATOR, scoped=True)

Phrase = Annotated[str, "Words or phrases, between commas. macro* takes any ending"]
Person = Annotated[User, "The person"]
_SOURCES_SHOWN = 20
_SOURCE_LENGTH = 300


@moderators("block add", quiet=True)
async def block(ctx: Context, phrase: Phrase) -> str:
    """Never learn or say these phrases here."""
    return _blocked(ctx, await ctx.scope.block(phrase))


@moderators("block remove", quiet=True)
async def unblock(ctx: Context, phrase: Phrase) -> str:
    """Allow blocked phrases again."""
    as_one = phrase.lower() in map(str.lower, ctx.scope.room.blocked.phrases)
    count = await ctx.scope.block([phrase] if as_one else phrase, False)
    if not count:
        return f"That was not blocked {ctx.scope.room.where}."
    return f"Unblocked {counted(count, 'phrase')}.{_own_lists(ctx)}"


@moderators("block list", private=True)
async def list_blocked(ctx: Context) -> str:
    """List the blocked phrases."""
    room, lines = ctx.scope.room, []
    for title, rules in (("Blocked", room.own), ("Blocked for the whole server", room.inherited)):
        if phrases := sorted(rules.blocked.phrases):
            lines += [Markdown("**{}:**", title), *(Markdown("- {}", p) for p in phrases)]
    return Markdown.lines(lines) or "Nothing is blocked."


@moderators("block import", quiet=True)
async def import_blocked(ctx: Context, file: Annotated[File, "One phrase on each line"]) -> str:
    """Block the phrases in a text file."""
    return _blocked(ctx, await ctx.scope.block(file))


@moderators("block export", private=True)
async def export_blocked(ctx: Context) -> Reply | str:
    """Get the blocked phrases as a file."""
    if not (phrases := sorted(ctx.scope.room.blocked.phrases)):
        return "Nothing is blocked."
    file = File("blocked.txt", BytesIO("".join(f"{phrase}\n" for phrase in phrases).encode()))
    return Reply(f"I block {counted(len(phrases), 'phrase')} {ctx.scope.room.where}.", file)


@moderators("ignore add", quiet=True)
async def ignore(ctx: Context, user: Person) -> str:
    """Neither learn from a person nor answer them here."""
    await ctx.scope.ignore(user)
    return Markdown(
        "I now ignore **{}** {}. To erase what they have said, use `{}forget user`.",
        await ctx.name(user),
        ctx.scope.room.where,
        ctx.prefix,
    )


@moderators("ignore remove", quiet=True)
async def heed(ctx: Context, user: Person) -> str:
    """Stop ignoring a person."""
    if not await ctx.scope.ignore(user, False):
        return "I was not ignoring them."
    return Markdown("I no longer ignore **{}**.{}", await ctx.name(user), _own_lists(ctx))


@moderators("ignore list", private=True)
async def list_ignored(ctx: Context) -> str:
    """List the ignored people."""
    lines = []
    for title, inherited in (("Ignored", False), ("Ignored on the whole server", True)):
        if people := await ctx.scope.ignored(inherited):
            lines.append(f"{title}: {', '.join(map(ctx.spell, people))}")  # names are not unique
    return "\n".join(lines) or "Nobody is ignored."


@moderators(private=True, scoped=False)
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


def _own_lists(ctx: Context) -> str:
    return " Each room's own list stays as it is." if ctx.scope.room.is_server else ""


def _blocked(ctx: Context, count: int) -> str:
    if not count:
        return "That is blocked already."
    erasing = "To erase the stored messages that contain one, use `{}forget phrase`."
    where = " on this server" if ctx.scope.room.is_server else ""
    return Markdown("Blocked {}{}. " + erasing, counted(count, "phrase"), where, ctx.prefix)


async def _quoted(ctx: Context, source: Record) -> str:
    author = source.name or await ctx.name(source.author or "unsigned")
    when = f", {datetime.fromtimestamp(source.time, UTC):%Y-%m-%d}" if source.time else ""
    cut = "…" if len(source.text) > _SOURCE_LENGTH else ""
    return Markdown("- **{}**{}: {}", author, when, source.text[:_SOURCE_LENGTH] + cut)
