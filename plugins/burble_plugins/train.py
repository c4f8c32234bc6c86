"""Learning from histories and files, and saving and loading a room."""

from datetime import date
from functools import partial
from tempfile import TemporaryFile
from typing import Annotated, Literal

from burble import (
    Context,
    File,
    Markdown,
    Plugin,
    ReadOptions,
    Reply,
    Report,
    Role,
    TooLargeError,
    UserError,
    counted,
)

plugin = Plugin()

_IMPORTS_LISTED = 20


@plugin.command("train history", role=Role.MODERATOR, slow=True)
async def history(
    ctx: Context,
    scope: Annotated[Literal["room", "server"], "This room, or all that members read"] = "room",
) -> str:
    """Learn from past messages, and keep learning."""
    if scope == "room":
        return await ctx.read_history([ctx.brain.room.name])
    left_out = (
        f"Private and age-restricted rooms are left out: use {ctx.prefix}train history in each. "
        "If members need a role to read this server, ask in a room that the role opens."
    )
    if not (rooms := await ctx.public_rooms()):
        raise UserError(f"You moderate no room that all members can read. {left_out}")
    willing = [
        name for name in rooms if name == ctx.brain.room.name or not await _said_no(ctx, name)
    ]
    if unwilling := len(rooms) - len(willing):
        left_out += f" Listening was switched off in {counted(unwilling, 'room')}, and stays so."
    if not willing:
        raise UserError(left_out)
    if await ctx.server.is_managed():  # so that a room which turns private stops listening
        server = await ctx.server.brain()
        await server.set({"listen": "on"})
        left_out += " I also listen in new rooms that all can read."
    return f"{await ctx.read_history(willing)}\n{left_out}"


@plugin.command("train file", role=Role.MODERATOR, slow=True)
async def from_file(
    ctx: Context,
    file: Annotated[File, "A text file, a chat export or an archive"],
    chat: Annotated[str | None, "Which chat of an archive to take, or all"] = None,
    dates: Annotated[Literal["dmy", "mdy", "ymd"] | None, "Day, month or year first"] = None,
    column: Annotated[str | None, "The column that holds the text"] = None,
    format: Annotated[str | None, "The format, if it is not recognised"] = None,
    encoding: Annotated[str | None, "The encoding, if it is not recognised"] = None,
) -> str:
    """Learn from an attached file."""
    options = ReadOptions(format, encoding, column, dates, (chat,) if chat else ())
    report = await ctx.brain.train.files([file], options, progress=partial(_show, ctx))
    return _summary(ctx, report, "Learned")


@plugin.command("train list", role=Role.MODERATOR, private=True)
async def list_imports(ctx: Context) -> str:
    """List what this room was trained on."""
    listed = await ctx.brain.train.listed()
    return Markdown.lines(map(str, listed[-_IMPORTS_LISTED:])) or "Nothing has been imported here."


@plugin.command("train cancel", role=Role.MODERATOR)
async def cancel(ctx: Context) -> str:
    """Stop reading the history. What was learned stays."""
    if not ctx.cancel_history():
        raise UserError("I am not reading any history here.")
    return f"Stopping. {ctx.prefix}train history goes on from there."


@plugin.command(role=Role.MODERATOR, private=True, slow=True)
async def save(ctx: Context) -> None:
    """Get this room's messages and settings as a file."""
    name = f"burble-{date.today()}.jsonl.gz"  # noqa: DTZ011
    with TemporaryFile() as stream:
        count = await ctx.brain.train.save(stream, name)
        try:
            await ctx.say(Reply(f"Saved {counted(count, 'message')}.", File(name, stream)))
        except TooLargeError:
            await ctx.say(
                "The save is too large to upload here. The bot's operator can get it from a "
                f"shell: burble save FILE --room '{ctx.brain.room.name}'"
            )


@plugin.command(role=Role.MODERATOR, slow=True)
async def load(ctx: Context, file: Annotated[File, "A save"]) -> str:
    """Merge a save into this room."""
    return _summary(ctx, await ctx.brain.load(file, progress=partial(_show, ctx)), "Loaded")


async def _said_no(ctx: Context, room: str) -> bool:
    there = await ctx.host.room(room)
    return there.brain.room.own.settings.get("listen") == "off"


async def _show(ctx: Context, report: Report) -> None:
    if report.progress < 1:
        await ctx.progress(f"Reading the file: {report.progress:.0%}")


def _summary(ctx: Context, report: Report, verb: str) -> str:
    if not report.import_id:
        return Markdown("{}", report.describe(verb))
    undo = Markdown("To undo: `{}forget import {}`", ctx.prefix, report.import_id)
    return Markdown.lines([report.describe(verb), undo])
