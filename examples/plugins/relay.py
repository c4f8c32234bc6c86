"""Mirrors two rooms, such as one on Discord and one on Matrix, with edits and deletions."""

from pydantic import BaseModel

from burble import Context, Deletion, Edit, Markdown, Message, Plugin


class Settings(BaseModel):
    pairs: list[tuple[str, str]] = []


plugin = Plugin(Settings)


async def partners(ctx: Context[Settings]) -> list[Context[Settings]]:
    here = ctx.brain.room.name
    names = {name for pair in ctx.settings.pairs if here in pair for name in pair} - {here}
    return [await ctx.host.room(name) for name in names]


@plugin.on(Message)
async def relay(ctx: Context[Settings], message: Message) -> None:
    text = " ".join([message.text, *(f"[{file.name}]" for file in message.attachments)])
    for there in await partners(ctx):
        copy = await there.say(Markdown("**{}:** {}", await ctx.name(ctx.user), text))
        await there.store(ctx.user).set(message.id, copy)


@plugin.on(Edit)
async def edit(ctx: Context[Settings], event: Edit) -> None:
    for there in await partners(ctx):
        if copy := await there.store(event.author).get(event.id):
            await there.edit(copy, Markdown("**{}:** {}", await ctx.name(ctx.user), event.text))


@plugin.on(Deletion)
async def delete(ctx: Context[Settings], event: Deletion) -> None:
    for there in await partners(ctx):
        for message_id in event.ids:
            for copy in (await there.store().everyone(message_id)).values():
                await there.retract(copy)
