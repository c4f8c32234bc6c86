"""/poll "Lunch?" pizza, green salad"""

from collections import Counter
from secrets import token_hex

from burble import Button, Card, Context, Plugin, Reply

plugin = Plugin(uses=["cards"])


@plugin.command(cooldown=10)
async def poll(ctx: Context, question: str, options: list[str]) -> Reply:
    """Ask the room a question."""
    return await standing(ctx, token_hex(4), question, options)


@plugin.button
async def vote(ctx: Context, poll_id: str, question: str, options: list[str], choice: str) -> None:
    await ctx.store(ctx.user).set(poll_id, choice)
    await ctx.edit(ctx.pressed, await standing(ctx, poll_id, question, options))


async def standing(ctx: Context, poll_id: str, question: str, options: list[str]) -> Reply:
    votes = Counter((await ctx.store().everyone(poll_id)).values())
    card = Card(question, fields={option: str(votes[option]) for option in options})
    buttons = [Button(option, vote, poll_id, question, options, option) for option in options]
    return Reply(card, buttons=buttons)
