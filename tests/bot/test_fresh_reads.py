"""What is kept between events never hides a change, by this process or another."""

from burble.brain.directory import Directory
from support.talk import as_file, sentences


async def test_another_processs_changes_hold_for_the_very_next_event(chat):
    async with Directory.open(chat.bot.config) as other:
        for ignored in (True, False, True):
            for _ in range(2):
                await chat.say("/stats", by="bob")
            await (await other.brain("test:lounge")).ignore("test:bob", ignored)
            assert bool(await chat.say("/stats", by="bob")) != ignored
        await (await other.brain("test:lounge")).switch_plugin("stats", False)
        assert "switched off" in await chat.say("/stats")


async def test_mimic_follows_learning_and_erasure(chat):
    async def said():
        return " ".join([await chat.say("/mimic test:bob", by="bob") for _ in range(15)])

    for text in sentences(60):
        await chat.say(text.replace("chess", "tea"), by="bob")
    assert "Imitation" in await said()
    for text in sentences(200, seed=1):
        await chat.say(f"zebra {text}", by="bob")
    assert "zebra" in await said()
    await chat.say("/forget phrase zebra")
    await chat.say("/confirm")
    assert "zebra" not in await said()


async def test_mimic_follows_what_is_vouched_for(chat):
    rows = [{"id": f"m{n}", "author": "test:bob", "text": t} for n, t in enumerate(sentences(200))]
    await chat.say("/train file", file=("talk.jsonl", as_file(rows).stream.read()))
    assert "Imitation" not in await chat.say("/mimic test:bob", by="bob")
    operators = await chat.brain()
    await operators.train.files([as_file(rows)])
    assert "Imitation" in await chat.say("/mimic test:bob", by="bob")
    await (await operators.forget.an_import((await operators.train.listed())[-1].id)).run()
    assert "Imitation" not in await chat.say("/mimic test:bob", by="bob")
