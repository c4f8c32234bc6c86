"""One bot on both platforms: join, listen, learn, reply, train, save, forget, load, restart."""

from burble.testing.harness import eventually
from burble_adapters.matrix import MatrixAdapter
from support.simulated import answer, simulated_server
from support.talk import sentences

LINES = "\n".join(sentences(100)).encode()


async def test_the_whole_story(network, tmp_path, database_url):
    matrix = MatrixAdapter(MatrixAdapter.settings_model(**network.settings()))
    host, guest = await network.member(), await network.member("guest")
    async with simulated_server(tmp_path, [matrix], database_url=database_url) as s:
        await eventually(lambda: s.bot.online == {"discord", "matrix"})
        channel, mod = s.channel, s.mod
        await mod.slash(channel, "listen", state="on")
        await s.member.send(channel, "otters hold hands while the cat sleeps")
        assert "Learned 100" in answer(
            await mod.slash(channel, "train file", file=("a.txt", LINES))
        )
        await s.member.send(channel, f"{s.mention} otters?")
        assert channel.last_message.author.bot and "otters" in channel.last_message.content
        saved = await mod.slash(channel, "save")
        save = await saved.response.attachments[0].read()
        assert saved.ephemeral
        await mod.click((await mod.slash(channel, "forget room")).response, label="Confirm")
        assert "Nothing has been learned" in answer(await mod.slash(channel, "stats"))
        assert "Loaded 102" in answer(await mod.slash(channel, "load", file=("save", save)))

        room = await host.room_with_bot(encrypted=True, others=[guest])
        await host.ask(room, "!listen on", "I am listening")
        await guest.say(room, "walruses nap on ice near the moon")
        await host.upload(room, "a.txt", LINES, caption="!train file")
        await host.hears("Learned 100")
        await guest.ask(room, "walruses?", "walruses", to_bot=True)
        save = await host.download(await host.ask(room, "!save", ".jsonl.gz"))
        await host.ask(room, "!forget room", "Erase 102 messages")
        await host.ask(room, "!confirm", "Erased 102")
        await host.upload(room, "save.gz", save, caption="!load")
        await host.hears("Loaded 102")

        code = answer(await mod.slash(channel, "link")).split("/link ")[1].split()[0]
        await host.ask(room, f"!link {code}", "Linked.")
        assert "now linked with matrix:" in channel.last_message.content
        assert "walrus" not in answer(await mod.slash(channel, "speak", topic="walruses"))

        await s.restart()
        await eventually(lambda: s.bot.online == {"discord", "matrix"})
        assert "otters" in answer(await s.member.slash(channel, "speak", topic="otters"))
        await host.ask(room, "!speak walruses", "walruses")
        await host.ask(room, "!speak otters", "otters")
