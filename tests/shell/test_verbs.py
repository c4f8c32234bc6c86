"""The burble command, as a process."""

import os
import subprocess
import sys

import pytest

from support.talk import json_lines, many_rows, sentences


@pytest.fixture
def trained(burble, tmp_path):
    (tmp_path / "talk.jsonl").write_bytes(json_lines(many_rows(200)))
    assert burble.json("train", "talk.jsonl")["learned"] == 200
    return burble


def test_train_speak_reply_and_stats(trained, tmp_path):
    again = trained.json("train", "talk.jsonl")
    assert (again["learned"], again["skipped"], again["import"]) == (
        0,
        {"already known": 200},
        None,
    )
    spoken = trained("speak", "-n", 5, "--random-seed", 1)
    assert spoken == trained("speak", "-n", 5, "--random-seed", 1) and len(spoken.splitlines()) == 5
    first, _, third = trained("reply", input="chess?\n\nthe moon\n").splitlines()
    assert "chess" in first and "moon" in third
    numbers = trained.json("stats")
    assert (numbers["messages"], numbers["authors"]) == (200, 50)
    assert trained("rooms") == "default\t200 messages\tlistening\n"
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "data").iterdir()} == {0}


def test_save_forget_and_load(trained):
    trained("save", "out.gz")
    assert "Add --yes" in trained.fails("forget", "--user", "u1")
    assert "Erased 4 messages" in trained("forget", "--user", "u1", "--yes")
    assert "Erased 196 messages" in trained("forget", "--import", 1, "--yes")
    assert trained.json("load", "out.gz")["learned"] == 196
    assert "no room typo" in trained.fails("save", "out.gz", "--room", "typo")
    assert trained.json("load", "out.gz", "--room", "copy")["learned"] == 200


def test_one_bad_file_does_not_stop_a_folder(burble, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.pdf").write_bytes(b"%PDF-1.4\n")
    (tmp_path / "in/b.txt").write_text("good words")
    result = burble.run("train", "in", "-", input="piped words")
    assert (
        result.returncode == 1
        and "Learned 2 messages" in result.stdout
        and "a.pdf" in result.stdout
    )


def test_the_piped_console_answers_each_line_with_one(burble):
    result = burble.run(input="\n".join([*sentences(20), "", "!other bot"]) + "\n")
    assert len(result.stdout.splitlines()) == 22 and result.stdout.endswith("\n\n\n")
    assert "/train file" in result.stderr and "Data is kept in" in result.stderr


def test_the_console_trains_saves_and_confirms(burble, tmp_path):
    (tmp_path / "my talk.txt").write_text("some words")
    said = burble("chat", input="/train file my talk.txt\n/save\n/save\n/forget room\nyes\n")
    assert "Learned 1 message" in said and said.endswith("Erased 1 message.\n")
    assert len(list(tmp_path.glob("burble-*.jsonl.gz"))) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "missing.txt"], "missing.txt: No such file"),
        (["speak"], "burble train"),
        (["set", "order", "0"], "order must be"),
        (["forget"], "Give one of"),
        (["run"], "No platform"),
        (["restore", "missing.zip"], "No such file"),
        (["new-plugin", "speak"], "already has"),
    ],
)
def test_a_failure_is_one_line(burble, arguments, cause):
    assert cause in burble.fails(*arguments)


def test_help_imports_nothing_heavy():
    script = "import sys, burble.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "click" in loaded and not {"numpy", "sqlalchemy", "pydantic", "asyncio"} & set(loaded)


def test_doctor_hides_the_databases_password(burble):
    burble.environment["BURBLE_DATABASE_URL"] = "postgresql://me:hunter2@127.0.0.1:1/none"
    result = burble.run("doctor")
    assert (
        result.returncode == 1
        and "Fix:" in result.stdout
        and "hunter2" not in result.stdout + result.stderr
    )


def test_a_backup_moves_an_installation_to_postgresql(trained, postgres):
    trained("forget", "--user", "u1", "--yes")
    trained("set", "order", 3)
    trained("backup", "all.zip")
    assert "already holds data" in trained.fails("restore", "all.zip")
    before = trained.json("stats")
    trained.environment["BURBLE_DATABASE_URL"] = postgres.new_database()
    trained("restore", "all.zip")
    assert (trained.json("stats"), trained.json("settings")["order"]) == (before, "3")
    again = trained.json("train", "talk.jsonl", "-", input="new words")
    assert (again["learned"], again["skipped"]["erased before"], again["import"]) == (1, 4, 2)


def test_a_new_plugin_passes_its_test_and_installs(burble, tmp_path):
    burble("new-plugin", "my-dice")
    subprocess.run([sys.executable, "-m", "pytest", "-q", "my-dice"], check=True)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd="my-dice", check=True
    )
    [wheel] = (tmp_path / "my-dice/dist").glob("*.whl")
    burble.environment["PYTHONPATH"] = os.fspath(wheel)
    assert burble("chat", input="/my-dice you\n") == "Hello, you!\n"
