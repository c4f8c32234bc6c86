from typing import Annotated, Literal

import pytest

from burble import Plugin


async def fine(ctx, count: int, text: str, loud: bool = False):
    """Fine."""


async def undocumented(ctx):
    pass


async def wordy(ctx, text: Annotated[str, "x" * 101]):
    """Wordy."""


async def listy(ctx, values: list[list[int]]):
    """Listy."""


async def choosy(ctx, pick: Literal[tuple("abcdefghijklmnopqrstuvwxyz")]):
    """Choosy."""


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("Upper", fine),
        ("x" * 33, fine),
        ("a b c d", fine),
        *((None, f) for f in (undocumented, wordy, listy, choosy)),
    ],
)
def test_what_discord_would_refuse_fails_at_declaration(name, function):
    with pytest.raises(TypeError, match="The command"):
        Plugin().command(name)(function)


def test_typed_arguments_are_split_by_position_or_name():
    plugin = Plugin()
    plugin.command()(fine)
    [command] = plugin.commands
    assert command.usage("!") == "!fine <count> <text> [loud]"
    assert command.split("3 loud=yes it's all here") == {
        "count": "3",
        "text": "it's all here",
        "loud": "yes",
    }
