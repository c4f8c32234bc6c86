"""What a member tries with the rights that they have in a room of their own."""

import asyncio
import gzip
import json
from zipfile import ZIP_BZIP2, ZipFile

import pytest

from burble import Message, Plugin
from burble.runtime.rate_limits import TOO_FAST
from support.talk import json_lines, many_rows, texts


def save_of(*lines):
    header = {"burble": "save", "version": 1, "messages": len(lines), "settings": {}}
    return "save.jsonl", json_lines([header, *lines])


def by(author, **more):
    return "a.jsonl", json_lines([{"author": author, "text": "made up words", **more}])


async def test_a_direct_chat_has_a_small_quota_in_bytes(chat):
    bomb = "a.gz", gzip.compress("".join(f"{n} {'a ' * 4990}\n" for n in range(300)).encode())
    told = await chat.say("/train file", "bob", "@bob", file=bomb)
    assert "Learned 106 messages" in told and "1 MB of text" in told
    await chat.say("/forget room", "bob", "@bob")
    await chat.say("/confirm", "bob", "@bob")
    assert (await chat.brain("@bob")).room.text_bytes == 0
    huge = "a.gz", gzip.compress(b"!x\n" * (6 << 20), 1)
    assert "more than 16 MB" in await chat.say("/train file", "bob", "@bob", file=huge)


async def test_a_model_holds_the_newest_messages_that_fit_the_budget(conversation, caplog):
    chat = await conversation(memory_budget_mb=16)
    lines = [f"w{n} " + "a " * 4990 for n in range(200)] + ["otters hold hands"]
    await chat.say("/train file", file=("a.txt", "\n".join(lines).encode()))
    assert "otters" in await chat.say("/speak otters")
    assert 0 < chat.bot.directory.models.nbytes < 8 << 20
    assert "memory_budget_mb" in caplog.text
    assert len(await texts(chat.bot.directory, "test:lounge")) == 201


async def test_an_archive_that_unpacks_without_bound_is_refused(chat, tmp_path):
    with ZipFile(path := tmp_path / "a.zip", "w", ZIP_BZIP2) as archive:
        archive.writestr("a.txt", "words")
    assert "Deflate" in await chat.say("/train file", file=("a.zip", path.read_bytes()))


async def test_a_direct_chat_learns_only_in_its_own_persons_name(chat):
    for author, learned in [("test:carol", 0), ("1" * 18, 0), ("test:bob", 1), ("Ann", 1)]:
        told = await chat.say("/train file", "bob", "@bob", file=by(author))
        assert told.startswith(f"Learned {learned} ")


@pytest.mark.parametrize(
    "time", ["9999-12-31T23:59:59-23:00", "9999-01-01T00:00:00", "0001-01-01T00:00:00"]
)
async def test_no_time_in_a_file_breaks_an_export(chat, time):
    line = {"id": "x", "author": "test:carol", "time": time, "text": "made up"}
    await chat.say("/load", file=save_of(line))
    assert "with 1 message" in await chat.say("/privacy export", "carol")
    exported = json.loads(chat.replies[0].file.stream.getvalue())
    assert not exported["time"] and exported["uploaded"]


async def test_mimic_takes_only_what_is_known_to_be_theirs(chat):
    await chat.say("/privacy mimic on", "carol")
    await chat.say("/train file", file=by("test:carol", id="x"))
    assert "too little" in await chat.say("/mimic", "carol")
    await chat.say("real words", "carol")
    assert {await chat.say("/mimic test:carol") for _ in range(10)} == {
        "Imitation, not a quote: real words"
    }
    await chat.submit(Message(chat.place(), "x", "test:carol", "made up words"))
    assert any(["made up" in await chat.say("/mimic test:carol") for _ in range(20)])


async def test_no_summary_tells_which_choice_was_made_or_when(chat):
    await chat.say("/privacy opt-out", "bob")
    await chat.say("/forget me", "carol")
    await chat.say("/forget me", "dave")
    await chat.say("/privacy opt-in", "dave")
    now = int(chat.clock())
    probes = [
        by(f"test:{name}", time=time)
        for name in ("bob", "carol", "dave")
        for time in (None, now - 100, now + 100)
    ]
    assert len({await chat.say("/train file", file=probe) for probe in probes}) == 1
    probes.append(by("test:erin"))
    assert len({await chat.say("/train file", "eve", "@eve", file=p) for p in probes}) == 1


async def test_a_refused_imitation_tells_no_choice(chat):
    await chat.say("/privacy mimic on", "bob")
    assert await chat.say("/mimic test:bob") == await chat.say("/mimic test:carol")


async def test_one_persons_uploads_wait_their_turn_up_to_a_limit(chat):
    files = [("a.jsonl", json_lines(many_rows(2000, seed))) for seed in range(8)]
    told = await asyncio.gather(
        *(chat.say("/train file", room=str(n), file=file) for n, file in enumerate(files))
    )
    assert sorted(answer[:9] for answer in told) == ["I am stil"] * 3 + ["Learned 2"] * 5


async def test_no_plugin_answers_the_ignored_the_limited_or_a_backlog(conversation):
    plugin = Plugin()

    @plugin.responder
    async def shout(ctx, message):
        await ctx.say("one")
        await ctx.say("two")

    chat = await conversation({"loud": plugin}, replies_per_minute=2)
    await chat.say("/ignore add test:bob")
    assert await chat.say("hi", "bob", addressed=True) == ""
    answers = [await chat.say("hi", "carol", addressed=True) for _ in range(4)]
    assert answers == ["two", "two", TOO_FAST, ""]


async def test_no_plugin_imitates_without_leave(conversation):
    plugin = Plugin()

    @plugin.responder
    async def imitate(ctx, message):
        return str(await ctx.brain.mimic("test:bob")) if message.addressed else None

    chat = await conversation({"sly": plugin})
    await chat.say("/listen on")
    await chat.say("bob talks", "bob")
    assert await chat.say("go", addressed=True) == "None"


async def test_no_spelling_lets_a_save_decide_consent(chat):
    header = {"burble": "save", "version": 1, "messages": 1}
    header["settings"] = {"Retention": "1s", " consent": "opt-in", "order": "3"}
    await chat.say("/load", file=("a.jsonl", json_lines([header, {"id": "a", "text": "hi"}])))
    settings = (await chat.brain()).settings
    assert (settings.retention, settings.consent, settings.order) == (None, "opt-out", 3)


async def test_saving_and_loading_vouches_for_no_upload(chat):
    chat.moderators.add("carol")
    await chat.say("/train file", file=by("test:carol"))
    await chat.say("/save", "carol")
    save = "save", chat.replies[0].file.stream.getvalue()
    for room in ("lounge", "garden"):
        await chat.say("/load", "carol", room, file=save)
        assert "too little" in await chat.say("/mimic", "carol", room)
    shown = await chat.say("/privacy show", "carol")
    assert "0 messages of yours" in shown and "uploaded 2 messages in your name" in shown


async def test_refusals_count_as_answers(conversation):
    chat = await conversation(replies_per_minute=3)
    answers = [await chat.say(line, "bob") for line in ("/privacy", "/save", "/x", "/save")]
    assert [bool(answer) for answer in answers] == [True, True, True, False]
    assert await chat.say("/privacy show", "bob")
