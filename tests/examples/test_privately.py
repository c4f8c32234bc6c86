"""What a plugin says privately stays so, whichever way it says it."""

from datetime import timedelta

from burble import Button, Plugin, Reply, UserError
from burble.testing.harness import eventually, serving
from burble_adapters.matrix import MatrixAdapter
from support.simulated import bot_said, shown, simulated_server

plugin = Plugin()


@plugin.job
async def later(ctx, _):
    return Reply("SECRET later", private=True)


@plugin.button
async def reveal(ctx):
    await ctx.edit(ctx.pressed, "SECRET pressed")


@plugin.command(private=True)
async def tell(ctx) -> Reply:
    """Say secrets in several ways."""
    await ctx.edit(await ctx.say("working"), "SECRET edited")
    await ctx.jobs(ctx.user).after(timedelta(), later)
    return Reply("more?", buttons=[Button("Reveal", reveal)])


@plugin.command()
async def pin(ctx) -> str:
    """Ask for one, and refuse it."""
    raise UserError(f"{await ctx.ask(Reply('which pin?', private=True))} is no pin")


async def test_on_discord(tmp_path):
    async with simulated_server(tmp_path, extra={"p": plugin}) as s:
        await s.mod.slash(s.channel, "tell")
        await s.mod.click(bot_said(s.channel, s.mod)[-1], label="Reveal")
        await eventually(lambda: not s.bot.background.tasks and s.mod.user.dm_channel.history())
        own = " ".join(map(shown, bot_said(s.channel, s.mod)))
        assert "SECRET edited" in own and "SECRET pressed" in own
        assert "SECRET" not in " ".join(map(shown, bot_said(s.channel, s.member)))


async def test_on_matrix(tmp_path, network):
    adapter = MatrixAdapter(MatrixAdapter.settings_model(**network.settings()))
    async with serving(tmp_path, [adapter], {"p": plugin}) as bot:
        await eventually(lambda: bot.online)
        host, guest = await network.member(), await network.member("guest")
        room = await host.room_with_bot(others=[guest])
        chat = (await host.ask(room, "!tell", "more?"))["room_id"]
        await host.ask(room, "!1", "SECRET pressed")
        await host.ask(room, "!pin", "which pin?")
        await host.say(room, "hi everyone")
        await host.ask(chat, "SECRET12", "SECRET12 is no pin")
        assert await host.hears("SECRET later") and await host.hears("SECRET edited")
        assert "SECRET" not in str(await guest.from_bot())
