"""kill -9 at seeded moments. What was acknowledged stays, and nothing is doubled or back."""

import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from random import Random

import pytest

from support.shell import ask
from support.talk import files_holding, json_lines, many_rows

ROWS = 20_000


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talk.jsonl").write_bytes(json_lines(many_rows(ROWS)))
    return "talk.jsonl"


def kill_repeatedly(burble, *arguments, between=lambda: None):
    """Give it a little longer each time, from about when it starts work, until it finishes."""
    burble("rooms")  # the first run also migrates
    began = time.monotonic()
    burble("rooms")
    rng, allowed, kills = Random(arguments[0]), 0.8 * (time.monotonic() - began), 0
    while True:
        process = burble.start(*arguments)
        with suppress(subprocess.TimeoutExpired):
            assert process.wait(allowed) == 0, process.log()
            return kills
        process.kill()
        process.wait()
        between()
        kills, allowed = kills + 1, allowed * rng.uniform(1.05, 1.2)


def test_training_and_forgetting(burble, talk, database_url, tmp_path):
    burble.use(database_url)
    assert kill_repeatedly(burble, "train", talk)
    assert burble.json("stats")["messages"] == ROWS
    assert len(burble("imports").splitlines()) == 1
    assert kill_repeatedly(burble, "forget", "--phrase", "chess", "--yes")
    kept = sum("chess" not in row["text"] for row in many_rows(ROWS))
    assert burble.json("train", talk)["learned"] == 0
    assert burble.json("stats")["messages"] == kept
    assert "chess" not in burble("speak", "-n", 300) and not files_holding(
        tmp_path / "data", "chess"
    )


def test_learning(burble, database_url):
    burble.use(database_url)
    rng, acknowledged = Random(1), []
    for round_ in range(3):
        console = burble.start("chat")
        for number in range(rng.randint(3, 30)):
            ask(console, line := f"round {round_} line {number}.")
            acknowledged.append(line)
        print("never acknowledged\n" * 9, file=console.stdin, flush=True)
        time.sleep(rng.uniform(0, 0.01))
        console.kill()
    burble("save", "out.jsonl")
    saved = (burble.folder / "out.jsonl").read_text()
    assert all(f'"text":"{line}"' in saved for line in acknowledged)
    assert burble.json("stats")["messages"] in range(len(acknowledged), len(acknowledged) + 4)


def test_saving_leaves_the_old_file_or_the_new(burble, talk, tmp_path):
    burble("train", talk)
    burble("save", "whole.gz")
    (target := tmp_path / "out.gz").write_bytes(b"old")

    def is_intact():
        assert target.read_bytes() in (b"old", (tmp_path / "whole.gz").read_bytes())

    assert kill_repeatedly(burble, "save", "out.gz", between=is_intact)
    assert target.read_bytes() != b"old"


DYING_MIGRATION = """
import os, sys, itertools, sqlalchemy
from burble.cli import main
tables = itertools.count()
@sqlalchemy.event.listens_for(sqlalchemy.Table, "after_create")
def die(*_, **__):
    if next(tables) == {}:
        os.kill(os.getpid(), 9)
sys.argv[1:] = ["rooms"]
main()
"""


def test_migrating(burble, database_url):
    burble.use(database_url)
    for table in Random(1).sample(range(12), 2):
        assert burble.python(DYING_MIGRATION.format(table)).returncode == -9
    assert burble.json("train", input="it works")["learned"] == 1


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE chain_parts SET data = substr(data, 1, length(data) - 5) || x'0102030405'",
        "DELETE FROM chain_parts WHERE number = 1",
        "UPDATE chains SET manifest = '{}'",
        "UPDATE chains SET manifest = 'not json'",
    ],
)
def test_a_corrupt_chain_is_rebuilt(burble, tmp_path, damage):
    burble("train", input=json_lines(many_rows(6000)).decode())
    expected = burble("speak", "-n", 5, "--random-seed", 1)
    with closing(sqlite3.connect(tmp_path / "data/burble.db")) as database, database:
        assert database.execute(damage).rowcount
    result = burble.run("speak", "-n", 5, "--random-seed", 1)
    assert result.stdout == expected and "a snapshot" in result.stderr
    assert burble.run("speak").stderr == ""
