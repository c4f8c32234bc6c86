"""Reposts the messages that get enough stars. `boards` maps a room to the room of its board."""

from pydantic import BaseModel

from burble import Card, Context, Deletion, Plugin, Reaction


class Settings(BaseModel):
    boards: dict[str, str] = {}
    stars: int = 3


plugin = Plugin(Settings, uses=["cards"])


@plugin.on(Reaction)
async def count(ctx: Context[Settings], event: Reaction) -> None:
    if event.emoji != "⭐" or not (board := ctx.settings.boards.get(event.place.room)):
        return
    await ctx.store(event.user).set(event.message_id, event.added)
    stars = sum((await ctx.store().everyone(event.message_id)).values())
    posted = await ctx.store().get(event.message_id)
    if (posted or stars >= ctx.settings.stars) and (message := await ctx.fetch(event.message_id)):
        card = Card(await ctx.name(message.author), message.text, {"⭐": str(stars)})
        there = await ctx.host.room(board)
        posted = await (there.edit(posted, card) if posted else there.say(card))
        await ctx.store().set(event.message_id, posted)


@plugin.on(Deletion)
async def remove(ctx: Context[Settings], event: Deletion) -> None:
    for message_id in event.ids:
        if posted := await ctx.store().get(message_id):
            there = await ctx.host.room(ctx.settings.boards[event.place.room])
            await there.retract(posted)
