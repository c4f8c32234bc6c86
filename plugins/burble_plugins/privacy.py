"""What each person can see and decide about their own data."""

import asyncio
import json
import shutil
from gzip import GzipFile
from tempfile import TemporaryFile
from typing import Annotated, Literal

from burble import Context, File, Markdown, Plugin, Reply, TooLargeError, UserError, counted

plugin = Plugin(required=True)

_ROOMS_LISTED = 15
_PLAIN_EXPORT = 1 << 20  # bytes, above which an export is compressed


@plugin.command("privacy show", private=True, slow=True)
async def show(ctx: Context) -> str:
    """See what I hold of you."""
    (held, uploads), prefix = await ctx.brain.privacy.holdings(), ctx.prefix
    standing = await ctx.brain.privacy.standing()
    left_out = ctx.brain.settings.consent == "opt-in" and not standing.opted_in
    lines = [f"I hold {counted(held.total(), 'message')} of yours: text, time and your id."]
    for room, count in held.most_common(_ROOMS_LISTED):
        lines.append(
            Markdown(
                "- {:,} in {}",
                count,
                "this room" if room == ctx.brain.room.name else await ctx.room_name(room),
            )
        )
    if (more := len(held) - _ROOMS_LISTED) > 0:
        lines.append(f"…and in {counted(more, 'more room')}, which the export lists.")
    if uploads:
        lines.append(f"Others have uploaded {counted(uploads, 'message')} in your name.")
    if standing.opted_out or left_out:
        lines.append(
            Markdown("I do not learn from you here. `{}privacy opt-in` changes that.", prefix)
        )
    else:
        lines.append(
            Markdown("I learn from you wherever I listen. `{}privacy opt-out` stops that.", prefix)
        )
    lines.append(f"Others may {'' if standing.allows_mimic else 'not '}have me imitate you here.")
    lines.append(
        Markdown(
            "`{}privacy export` sends you a copy, and `{}forget me` erases it all.", prefix, prefix
        )
    )
    if policy := ctx.host.config.privacy_policy:
        lines.append(f"Privacy policy: {policy}")
    return Markdown.lines(lines)


@plugin.command("privacy export", private=True, slow=True)
async def export(ctx: Context) -> None:
    """Get a copy of all that I hold of you."""
    try:
        await _send_export(ctx, with_uploads=True)
    except TooLargeError:  # anyone can make those as large as they like
        await _send_export(ctx, with_uploads=False)


@plugin.command("privacy opt-out", private=True, late=True)
async def opt_out(ctx: Context) -> str:
    """Stop me from learning from you, in every room."""
    await ctx.brain.privacy.opt_out()
    return Markdown(
        "I will learn nothing more from you. `{}forget me` erases what I already have.", ctx.prefix
    )


@plugin.command("privacy opt-in", private=True)
async def opt_in(ctx: Context) -> str:
    """Let me learn from you."""
    await ctx.brain.privacy.opt_in()
    return Markdown("I may now learn from you. `{}privacy opt-out` takes that back.", ctx.prefix)


@plugin.command("privacy mimic", private=True)
async def mimic(ctx: Context, state: Annotated[Literal["on", "off"], "Whether they may"]) -> str:
    """Choose whether others may have me imitate you in this room."""
    if ctx.brain.room.is_direct and state == "on":
        raise UserError("Say that in the room in which they may.")
    await ctx.brain.privacy.allow_mimic(state == "on")
    if ctx.brain.room.is_direct:
        return "Others may not have me imitate you in any room."
    return f"Others may {'now' if state == 'on' else 'not'} have me imitate you in that room."


async def _send_export(ctx: Context, with_uploads: bool) -> None:
    with TemporaryFile() as plain, TemporaryFile() as packed:
        count = await ctx.brain.privacy.export(plain, with_uploads)
        for extra in await ctx.host.data_of(ctx.user):
            plain.write(json.dumps(extra, default=str).encode() + b"\n")
        file = File("your-data.jsonl", plain)
        if plain.tell() > _PLAIN_EXPORT:
            with GzipFile("", "wb", fileobj=packed) as packing:
                await asyncio.to_thread(shutil.copyfileobj, file.rewound(), packing)
            file = File("your-data.jsonl.gz", packed)
        text = f"Here is all that I hold of you, with {counted(count, 'message')}."
        if not with_uploads:
            text += " What others uploaded in your name is too large to send too."
        await ctx.say(Reply(text, file))
