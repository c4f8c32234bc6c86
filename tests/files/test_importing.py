"""Each message is learned once, however files overlap."""

import gzip
import io
from random import Random

import pytest

from burble import FileError, Message, Place, Record
from burble.formats.reading import BATCH
from support.talk import as_file, files_holding, json_lines, many_rows, stored, texts


@pytest.fixture
async def brain(directory):
    return await directory.brain("room")


async def learned(brain, content, name="a.txt"):
    return (await brain.train.files([as_file(content, name)])).learned


async def test_a_longer_export_adds_only_what_is_new(brain):
    assert await learned(brain, b"yes\nno\nyes") == 3
    assert await learned(brain, b"yes\nno\nyes", "renamed.txt") == 0
    assert await learned(brain, b"yes\nno\nyes\nmaybe\nyes") == 2
    assert [(i.messages, i.shared) for i in await brain.train.listed()] == [(3, 0), (2, 3)]


async def test_unrelated_files_may_number_their_rows_alike(brain):
    for author in ("ann", "bob"):
        content = f"id,author,text\n1,{author},words by {author}".encode()
        assert [await learned(brain, content, "a.csv") for _ in range(2)] == [1, 0]


async def test_a_file_never_overwrites_live_talk(directory, brain):
    await brain.learn(Message(Place("room"), "900000000012", "discord:1", "the real words"))
    assert await learned(brain, [{"id": "900000000012", "text": "forged"}], "a.jsonl") == 0
    assert await texts(directory, "room") == ["the real words"]


async def test_an_interrupted_import_finishes_as_the_same_import(brain):
    async def interrupt(report):
        raise InterruptedError

    file = as_file(many_rows(BATCH + 50))
    with pytest.raises(InterruptedError):
        await brain.train.files([file], progress=interrupt)
    assert (await brain.train.files([file])).learned == 50
    assert [(listed.messages, listed.state) for listed in await brain.train.listed()] == [
        (BATCH + 50, "done")
    ]


async def test_a_dry_run_counts_the_same_and_keeps_nothing(directory, brain):
    file = as_file(b"fine words\nhttps://example.org\n!command", "a.txt")
    dry = await brain.train.files([file], dry_run=True)
    assert await texts(directory, "room") == [] and dry.samples == ["fine words"]
    assert dry.describe() == (await brain.train.files([file])).describe()


@pytest.mark.parametrize(
    "damage",
    [
        lambda save: save[:-9],
        lambda save: save[:200] + bytes(20) + save[220:],
        lambda save: b"".join(gzip.decompress(save).splitlines(True)[:-1]),
        lambda save: gzip.decompress(save).replace(b'"version":1', b'"version":2'),
        lambda save: json_lines([{"text": "no header"}]),
    ],
)
async def test_a_damaged_save_changes_nothing(directory, brain, damage):
    await brain.train.files([as_file(many_rows(BATCH + 50))])
    await brain.set({"order": 3})
    await brain.train.save(save := io.BytesIO(), "save")
    other = await directory.brain("other")
    with pytest.raises(FileError, match=r"damaged|newer version|not a Burble save"):
        await other.load(as_file(damage(save.getvalue()), "save"))
    assert (await directory.brain("other")).room.is_unused


async def test_a_save_of_format_one_opens(directory, brain):
    header = {"burble": "save", "version": 1, "messages": 2, "settings": {"style": "babble"}}
    first = {"id": "a", "author": "ann", "time": "2024-01-15T12:00:00Z", "text": "hello"}
    second = {
        "id": "b",
        "text": "bye",
        "reply_to": "a",
        "after": {"id": "r", "text": "hello", "sources": ["a"]},
    }
    report = await brain.load(as_file([header, first, second]))
    assert "style is now babble" in report.describe()
    assert (await texts(directory, "room"), brain.settings.style) == (["hello", "bye"], "babble")
    assert (await brain.trace("r")).sources[0].time == 1_705_320_000


async def test_irc_lines_are_told_apart_by_what_the_log_says(brain):
    log = b"[10:00] <ann> carol, good morning\n[10:01] <bob> hi\n"
    assert await learned(brain, log) == 2
    assert await learned(brain, log + b"[10:05] <carol> oh\n") == 1
    assert await learned(brain, b"[09:30] <bob> hi\n") == 1


async def test_numbered_rows_without_times_neither_collide_nor_return(brain):
    first, second = b"id,text\n1,apples are red", b"id,text\n1,dogs bark"
    assert [await learned(brain, rows, "a.csv") for rows in (first, second, second)] == [1, 1, 0]
    await (await brain.forget.phrase("apples")).run()
    third = b"id,text\n1,cows moo"
    assert [await learned(brain, rows, "a.csv") for rows in (first, second, third)] == [0, 0, 1]


@pytest.mark.parametrize(
    "author", ["+44 7911 123456", "ann@example.org", "447700900123", "Ann 415.555.2671"]
)
async def test_contact_details_are_not_stored_as_authors(directory, brain, author):
    await learned(brain, f"1/15/24, 12:00 - {author}: hello".encode())
    assert (await stored(directory, "room"))[0].author.startswith("anonymous-")
    assert await (await brain.forget.user(author)).run() == 1


@pytest.mark.parametrize("seed", range(3))
async def test_undoing_leaves_what_any_other_import_or_live_talk_has(directory, brain, seed):
    rng, rows, holding = Random(seed), many_rows(12), {}
    for number in range(1, 6):
        holding[number] = rng.sample(rows, rng.randint(2, 8))
        await learned(brain, holding[number], "same name.jsonl")
    live = rng.sample(holding[1], 2)
    for row in live:
        await brain.learn(Message(Place("room"), row["id"], row["author"], row["text"]))
    await directory.learner.edit(brain.room, Record("edited", live[0]["id"], live[0]["author"]))
    live[0]["text"] = "edited"
    for number in rng.sample(list(holding), len(holding)):
        await (await brain.forget.an_import(number)).run()
        del holding[number]
        expected = {row["text"] for held in (live, *holding.values()) for row in held}
        assert set(await texts(directory, "room")) == expected
    assert await brain.train.listed() == []


async def test_another_file_of_the_same_name_does_not_join_an_interrupted_import(brain):
    async def interrupt(report):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        await brain.train.files([as_file(many_rows(20))], progress=interrupt)
    report = await brain.train.files([as_file([{"text": "one more"}])])
    assert await (await brain.forget.an_import(report.import_id)).run() == 1


async def test_a_phrase_that_is_blocked_meanwhile_is_not_learned(directory, brain):
    async def block(report):
        await (await directory.brain("room")).block("zebra")

    rows = [*many_rows(BATCH), {"text": "a zebra"}]
    report = await brain.train.files([as_file(rows)], progress=block)
    assert report.skipped == {"with a blocked phrase": 1}


async def test_a_files_name_goes_with_the_person_in_it(brain, config):
    await learned(brain, b"1/15/24, 12:00 - Zqann: hello\n1/15/24, 12:01 - Bo: hi", "Zqann.txt")
    await (await brain.forget.user("Zqann")).run()
    assert [listed.label for listed in await brain.train.listed()] == ["a file"]
    assert not files_holding(config.data_dir, "Zqann")


async def test_an_undoing_that_waited_heeds_what_happened_meanwhile(directory, brain):
    await learned(brain, b"one\ntwo")
    first = await brain.forget.an_import(1)
    await learned(brain, b"two\nthree")
    second = await brain.forget.an_import(2)
    await first.run()
    assert await texts(directory, "room") == ["two", "three"]
    await second.run()
    assert await texts(directory, "room") == []
