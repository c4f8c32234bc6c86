"""Hostile and huge files."""

import gzip
import json
import subprocess
import sys
from random import Random

import pytest

from burble import FileError
from burble.brain.screening import screen
from burble.formats.reading import readers
from support.reading import encoded, read, read_with_report, zipped

MESSAGE = {
    "id": "1",
    "type": "Default",
    "timestamp": "2024-01-15T12:00:00Z",
    "content": "some words " * 20,
    "author": {"id": "2"},
}
EVENT = {"type": "m.room.message", "sender": "@a:b", "content": {"msgtype": "m.text", "body": "hi"}}
TELEGRAM = {
    "id": 1,
    "messages": [
        {
            "id": 1,
            "type": "message",
            "from": "a",
            "date": "2024-01-15",
            "text": ["a", {"type": "x", "text": "b"}],
        }
    ],
}
SEEDS = [
    ("a.json", {"guild": {}, "channel": {}, "messages": [MESSAGE]}),
    (
        "a.json",
        {
            "room_name": "r",
            "messages": [
                EVENT,
                EVENT | {"content": {"m.relates_to": {"rel_type": "m.replace", "event_id": "e"}}},
            ],
        },
    ),
    ("a.json", TELEGRAM),
    ("a.json", {"chats": {"list": [{"name": "n", **TELEGRAM}]}}),
    ("a.json", {"state_size": 2, "chain": "[]", "parsed_sentences": [["a", "b"]]}),
    (
        "a.jsonl",
        '{"text": "a", "time": 1700000000, "id": 1}\n{"text": "b", "time": "15.1.24 1:00"}',
    ),
    (
        "a.jsonl",
        '{"burble":"save","version":1,"messages":1,"settings":{}}\n{"id":"a","text":"b","time":"2024-01-15T12:00:00Z"}',
    ),
    ("a.csv", 'AuthorID,Author,Date,Content\n"1","a","15-Jan-24 07:29 PM","x\ny"'),
    ("a.txt", "1/15/24, 12:00 - Ann: hi\nmore\n1/16/24, 1:00 PM - Bob: yo"),
    ("a.log", "2024-01-15 12:00:00\tann\thi\n[12:00] <bob> ann: yo"),
    (
        "a.zip",
        zipped(
            {
                "messages/c1/channel.json": {"name": "g"},
                "messages/c1/messages.json": [{"Contents": "a"}],
            }
        ),
    ),
]
SPLINTERS = [
    b"null",
    b"[]",
    b"{}",
    b'"',
    b"\\ud800",
    b"\0",
    b"\xff",
    b"-1",
    b"1e999",
    b"9" * 30,
    b"\n",
    b"\r",
    b",",
    b":",
]
ODD_VALUES = [None, True, -1, 1e300, "", "x", [], [1], {}, {"a": None}]


def mutated(content, rng):
    if isinstance(content, dict | list) and content and rng.random() < 0.85:
        key = rng.choice(list(content) if isinstance(content, dict) else range(len(content)))
        copy, inner = content.copy(), content[key]
        changed = mutated(inner, rng) if isinstance(inner, dict | list) else None
        copy[key] = changed if isinstance(changed, dict | list) else rng.choice(ODD_VALUES)
        return copy
    data = bytearray(encoded(content))
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data))
        data[start : start + rng.randint(0, 4)] = rng.choice(SPLINTERS)
    return bytes(data)


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_a_mangled_file_is_read_or_refused(seed, rounds=150):
    rng, (name, content), readable = Random(seed), SEEDS[seed], 0
    for _ in range(rounds):
        forced = rng.choice([None] * 40 + list(readers()))
        try:
            records = read(name, mutated(content, rng), format=forced)
        except FileError as error:
            assert name in str(error)
            continue
        readable += 1
        screen(records)
        assert all(
            record.id and (record.time is None or 0 <= record.time < 1 << 38) for record in records
        )
    assert readable


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.json", lambda: "[" * 100_000, "nested"),
        ("a.json", lambda: '[{"text": "' + "x" * (9 << 20), "larger than 8 MB"),
        ("a.json", lambda: '[{"text": "a", "' + "k" * 900 + '": 1}]', "a key in"),
        (
            "a.json",
            lambda: '[{"text": "a",' + " " * 70_000 + '"' + "k" * 99_000 + '" : 1}]',
            "a key in",
        ),
        ("a.gz", lambda: gzip.compress(b"x" * (40 << 20), 1), "unpacks to more than 16 MB"),
        ("a.zip", lambda: zipped({"a.txt": b"x" * (40 << 20)}), "unpacks to more than 16 MB"),
    ],
)
def test_a_limit_is_named(name, content, limit):
    with pytest.raises(FileError, match=limit):
        read(name, content(), unpacked_limit=16 << 20)


def test_an_endless_line_costs_only_itself():
    records, report = read_with_report("a.txt", "one\n" + "x" * (3 << 20) + "\ntwo", format="lines")
    assert [record.text for record in records] == ["one", "two"]
    assert "line 2" in report.problems[0]


CAPPED = """
import resource, sys
from pathlib import Path
from burble import FileError, ReadOptions, Report
from burble.formats.reading import read_batches, readers
readers()
cap = int(Path("/proc/self/statm").read_text().split()[0]) * 4096 + (60 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    print(sum(map(len, read_batches([Path(sys.argv[1])], ReadOptions(), Report()))))
except FileError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
@pytest.mark.parametrize(
    ("start", "piece", "end", "outcome"),
    [
        (
            '{"guild": {}, "channel": {}, "messages": [',
            json.dumps(MESSAGE) + ",",
            json.dumps(MESSAGE) + "]}",
            "300001",
        ),
        ("", "x" * 300, "", "characters long"),
        ('[{"text": "', "x" * 300, '"}]', "larger than"),
        ('[{"text": "a", "more": [', f'["{"x" * 300}"],', "0]}]", "larger than"),
    ],
    ids=["export", "line", "string", "record"],
)
def test_a_file_far_over_the_memory_cap(tmp_path, start, piece, end, outcome):
    with gzip.open(tmp_path / "big.gz", "wt", compresslevel=1) as file:
        file.writelines([start, *[piece * 1000] * 300, end])
    assert outcome in subprocess.check_output(
        [sys.executable, "-c", CAPPED, tmp_path / "big.gz"], text=True
    )


def test_absurd_values_are_survived():
    header = {"burble": "save", "version": 1, "messages": 1, "settings": {}}
    line = {"id": "", "text": "hi", "time": "0001-01-01T00:00:00Z"}
    [record] = read("save", f"{json.dumps(header)}\n{json.dumps(line)}")
    assert record.id and record.time == 0
    assert len(read("a.zip", zipped({"": "nameless", "a.txt": "hi"}))) == 1
    with pytest.raises(FileError, match="broken"):
        read("a.json", '[{"text": "b", "n": 1e' + "9" * 30 + "}]")
