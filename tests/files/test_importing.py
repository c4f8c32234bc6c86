"""Each message is learned once, however files overlap."""

import gzip
import io

import pytest

from burble import FileError, Message, Place
from burble.readers.reading import BATCH
from support.talk import as_file, json_lines, many_rows, stored, texts


@pytest.fixture
async def brain(brains):
    return await brains.room("room")


async def learned(brain, content, name="a.txt"):
    return (await brain.train.files([as_file(content, name)])).learned


async def test_a_longer_export_adds_only_what_is_new(brain):
    assert await learned(brain, b"yes\nno\nyes") == 3
    assert await learned(brain, b"yes\nno\nyes", "renamed.txt") == 0
    assert await learned(brain, b"yes\nno\nyes\nmaybe\nyes") == 2
    assert [listed.messages for listed in await brain.train.listed()] == [3, 2]


async def test_unrelated_files_may_number_their_rows_alike(brain):
    for author in ("ann", "bob"):
        content = f"id,author,text\n1,{author},words by {author}".encode()
        assert [await learned(brain, content, "a.csv") for _ in range(2)] == [1, 0]


async def test_a_file_never_overwrites_live_talk(brains, brain):
    await brain.learn(Message(Place("room"), "900000000012", "discord:1", "the real words"))
    assert await learned(brain, [{"id": "900000000012", "text": "forged"}], "a.jsonl") == 0
    assert await texts(brains, "room") == ["the real words"]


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


async def test_a_dry_run_counts_the_same_and_keeps_nothing(brains, brain):
    file = as_file(b"fine words\nhttps://example.org\n!command", "a.txt")
    dry = await brain.train.files([file], dry_run=True)
    assert await texts(brains, "room") == [] and dry.samples == ["fine words"]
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
async def test_a_damaged_save_changes_nothing(brains, brain, damage):
    await brain.train.files([as_file(many_rows(BATCH + 50))])
    await brain.set({"order": 3})
    await brain.train.save(save := io.BytesIO(), "save")
    other = await brains.room("other")
    with pytest.raises(FileError, match=r"damaged|newer version|not a Burble save"):
        await other.load(as_file(damage(save.getvalue()), "save"))
    assert (await brains.room("other")).room.is_unused


async def test_a_save_of_format_one_opens(brains, brain):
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
    assert (await texts(brains, "room"), brain.settings.style) == (["hello", "bye"], "babble")
    assert (await brain.speech.trace("r")).sources[0].time == 1_705_320_000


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


@pytest.mark.parametrize("author", ["+44 7911 123456", "ann@example.org"])
async def test_contact_details_are_not_stored_as_authors(brains, brain, author):
    await learned(brain, f"1/15/24, 12:00 - {author}: hello".encode())
    assert (await stored(brains, "room"))[0].author.startswith("anonymous-")
    assert await (await brain.forget.user(author)).run() == 1
