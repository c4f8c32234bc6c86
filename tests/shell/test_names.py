"""Rooms by their names."""

import pytest

from burble import Place, UserError
from burble.brain.directory import Directory
from burble.cli.naming import room_meant
from burble.config import Config

ROOMS = {1: ("general", "Town"), 2: ("Garden", "Town"), 3: ("general", "Club\x00\x1b[2J")}


@pytest.fixture
async def directory():
    async with Directory.open(Config()) as directory:
        for number, (title, server) in ROOMS.items():
            place = Place(f"discord:{number}", "bot", f"discord:{len(server)}", True)
            await directory.brain(place._replace(title=title, server_title=server))
        yield directory


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("#garden", "discord:2"),
        ("town/#general", "discord:1"),
        ("Club / general", "discord:3"),
        ("discord:3", "discord:3"),
        ("notes", "notes"),
        ("matrix:!a:example.org", "matrix:!a:example.org"),
    ],
)
async def test_what_a_word_names(directory, typed, meant):
    assert await room_meant(directory, typed, create=True) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("general", "'Club / general' or 'Town / general'"),
        ("Town", "a whole server"),
        ("discord:12345", "No discord room"),
        ("matrix:#alias:example.org", "No matrix room"),
        ("discrod:123456789012345678", "no platform discrod"),
    ],
)
async def test_what_is_refused(directory, typed, cause):
    with pytest.raises(UserError, match=cause):
        await room_meant(directory, typed, create=True)


def test_a_server_is_set_listed_and_removed(directory, burble):
    assert "whole server" in burble("set", "chance", "5%", "--room", "town")
    assert "chance: 5% (set for the server)" in burble("settings", "--room", "garden")
    assert "--yes" in burble.fails("remove", "--room", "Town")
    burble("remove", "--room", "Club/general", "--yes")
    assert burble("rooms").splitlines() == [
        "Town\tserver\tnot listening\tdiscord:4/*",
        "Town / Garden\t0 messages\tnot listening\tdiscord:2",
        "Town / general\t0 messages\tnot listening\tdiscord:1",
    ]
