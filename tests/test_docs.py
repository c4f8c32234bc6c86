"""The docs agree with the declarations, and their examples run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import burble
from burble import RoomSettings
from burble.cli import burble as command_line
from burble.config import Config
from burble.formats.reading import readers
from burble_adapters.discord import DiscordAdapter
from burble_adapters.matrix import MatrixAdapter
from support.talk import sentences

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def table_after(heading, name):
    table = re.search(r"(?:^\|.*\n)+", page(name).partition(heading)[2], re.MULTILINE)[0]
    cells = (re.split(r"(?<!\\)\|", row)[1:-1] for row in table.splitlines()[2:])
    return [[cell.strip(" `").replace("\\|", "|") for cell in row] for row in cells]


def examples(language):
    return [
        pytest.param(code, id=f"{path.stem}-{number}")
        for path in sorted(PAGES)
        for number, code in enumerate(
            re.findall(f"```{language}\n(.*?)```", path.read_text("utf-8"), re.DOTALL)
        )
    ]


async def test_chat_commands(conversation):
    commands = (await conversation()).bot.commands.values()
    declared = [[c.usage("/"), c.role.value, c.description] for c in commands]
    assert sorted(table_after("## In chat", "commands.md")) == sorted(declared)


def test_shell_verbs():
    declared = [[f"burble {name}", verb.help] for name, verb in command_line.commands.items()]
    assert sorted(table_after("## In the shell", "commands.md")) == sorted(declared)


def test_room_settings():
    defaults = RoomSettings().as_text()
    declared = [
        [name, field.description, defaults[name]]
        for name, field in RoomSettings.model_fields.items()
    ]
    assert [row[:3] for row in table_after("## Room settings", "commands.md")] == declared


@pytest.mark.parametrize(
    ("name", "heading", "declared"),
    [
        ("running.md", "## Configuration", Config.model_fields),
        ("discord.md", "## Settings", DiscordAdapter.settings_model.model_fields),
        ("matrix.md", "## Settings", MatrixAdapter.settings_model.model_fields),
        ("training.md", "# Training", readers()),
    ],
)
def test_every_name_is_listed(name, heading, declared):
    assert {row[0] for row in table_after(heading, name)} == set(declared)


@pytest.mark.parametrize("path", sorted(PAGES), ids=lambda path: path.stem)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def succeeds(command):
    Path("talk.txt").write_text("\n".join(sentences(100)))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(["bash", "-ec", command], env=os.environ | {"PATH": path}).returncode == 0


@pytest.mark.parametrize("code", examples("python"))
def test_python_example(code):
    Path("example.py").write_text(code, "utf-8")
    assert succeeds("pytest example.py" if "def test_" in code else "python example.py")


@pytest.mark.parametrize("session", examples("console"))
def test_shell_example(session):
    assert succeeds("\n".join(line[2:] for line in session.splitlines() if line.startswith("$ ")))


def test_every_public_name_is_documented():
    pages = "".join(map(page, ("plugins.md", "reference.md", "adapters.md", "library.md")))
    assert [name for name in burble.__all__ if not re.search(rf"\b{name}\b", pages)] == []


@pytest.mark.parametrize("name", ["Plugin", "Context", "Host", "Store", "Jobs", "Brain"])
def test_the_reference_lists_exactly_what_there_is(name):
    kind = getattr(burble, name)
    members = {*vars(kind), *getattr(kind, "__annotations__", ())}
    rows = table_after(f"## {name}\n", "reference.md")
    listed = {word for row in rows for word in re.findall(r"(?:^|, `)(\w+)", row[0])}
    assert listed == {member for member in members if not member.startswith("_")}
