"""Rules for a whole server, and what its rooms inherit."""

from random import Random
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from burble import ConfigError, Context, Plugin
from burble.config import Config
from burble.sdk.commands import SCOPE
from support.talk import texts


class Dice(BaseModel):
    sides: int = Field(6, ge=2, description="How many sides a die has")
    colour: Literal["red", "blue"] = "red"
    loud: bool = False


dice = Plugin(room_settings=Dice)


@dice.command()
async def die(ctx: Context) -> str:
    """Describe the die."""
    return str(ctx.room_settings(Dice))


@pytest.fixture
async def town(conversation, database_url):
    defaults = {"cooldown": "5m", "dice.colour": "blue"}
    chat = await conversation(
        {"dice": dice}, database_url=database_url, replies_per_minute=1000, defaults=defaults
    )
    chat.servers = dict.fromkeys(["lounge", "garden", "cellar"], "town") | {"abroad": "elsewhere"}
    chat.private, chat.moderators, chat.managers = {"cellar"}, {"alice", "mod"}, {"alice", "mayor"}
    chat.texts = lambda room: texts(chat.bot.directory, f"test:{room}")
    return chat


async def test_the_narrowest_scope_wins_and_a_reset_inherits_again(town):
    await town.say("/set chance 1%", room="garden")
    assert await town.say("/set chance 5% scope=server") == (
        "chance is now 5% for the whole server. That leaves out 1 room with another value set."
    )
    town.servers["annex"] = "town"
    shown = await town.say("/settings", room="annex")
    assert "chance: 5% (set for the server)" in shown and "order: 2 (default)" in shown
    assert "cooldown: 5m (the operator's default)" in shown
    assert "chance: 1% (set for the room)" in await town.say("/settings", room="garden")
    assert "chance: 0% (default)" in await town.say("/settings", room="abroad")
    reset = await town.say("/set chance reset", room="garden")
    assert reset == "chance is now 5% (set for the server)."
    assert "was not set here" in await town.say("/set chance reset", room="garden")


async def test_any_changes_leave_every_room_with_a_fitting_order(town):
    rng = Random(1)
    for _ in range(40):
        change = rng.choice(["unit word", "unit character", "unit reset", "order 3", "order 9"])
        answer = await town.say(f"/set {change} scope={rng.choice(['room', 'server'])}")
        settings = (await town.brain()).settings
        assert "went wrong" not in answer
        assert settings.order in {"word": (2, 3), "character": (3, 6, 9)}[settings.unit]


async def test_listening_skips_private_rooms_and_tells_each_other_one(town):
    assert "in 2 rooms" in (answer := await town.say("/listen on scope=server", "mayor"))
    assert "leave out 1 private" in answer
    town.servers["annex"] = "town"
    for room in town.servers:
        await town.say("hello there", room=room)
    assert [room for room in town.servers if await town.texts(room)] == [
        "lounge",
        "garden",
        "annex",
    ]
    assert {room: len(told) for room, told in town.notices.items()} == dict.fromkeys(
        ["lounge", "garden", "annex"], 1
    )
    town.private.add("garden")
    await town.say("in private", room="garden")
    town.private.remove("garden")
    await town.say("in public", room="garden")
    assert await town.texts("garden") == ["hello there", "in public"]
    assert len(town.notices["garden"]) == 2


async def test_a_server_stops_every_room_but_starts_none_that_said_no(town):
    await town.say("/listen on", room="cellar")
    await town.say("/listen off", room="garden")
    assert "switched off in garden" in await town.say("/listen on scope=server")
    await town.say("/listen off scope=server")
    assert not any(room.settings.listen for room in await town.bot.directory.rooms())


async def test_lists_and_switches_hold_in_every_room_and_outlast_parting(town):
    for line in ("listen on", "block add macro*", "ignore add test:bob", "plugin dice off"):
        await town.say(f"/{line} scope=server")
    assert "whole server" in await town.say("/block remove macro*", "mod", "garden")
    assert "whole server" in await town.say("/ignore remove test:bob", "mod", "garden")
    assert "whole server:\n• macro*" in await town.say("/block list", "mod", "garden")
    for _ in range(2):
        await town.say("/listen on", room="garden")
        await town.say("two macros", room="garden")
        assert await town.say("hello", "bob", "garden", addressed=True) == ""
        assert "switched off" in await town.say("/die", room="garden")
        assert await town.texts("garden") == []
        town.servers.pop("garden", None)
    await town.say("/plugin dice on")
    assert "apart from 1 room" in await town.say("/plugin dice scope=server")


async def test_forgetting_reaches_all_rooms_but_counts_only_readable_ones(town):
    for room in town.servers:
        await town.say("/listen on", room=room)
        await town.say("a secret plan", "bob", room)
        await town.say("nice weather", "carol", room)
    question = await town.say("/forget phrase secret scope=server", "mayor")
    assert question.startswith("Erase 2 messages (and any in 1 room that you cannot read)")
    await town.say("/confirm", "mayor")
    assert await town.texts("cellar") == ["nice weather"]
    assert "Erase 3 messages by" in await town.say("/forget user test:carol scope=server")
    await town.say("/confirm")
    assert [len(await town.texts(room)) for room in town.servers] == [0, 0, 0, 2]


async def test_a_servers_retention_asks_first_and_spares_rooms_with_their_own(town):
    await town.say("/listen on scope=server")
    await town.say("/set retention forever", room="garden")
    for room in ("lounge", "garden"):
        await town.say("old news", room=room)
    await town.advance(days=3)
    assert "erases 1 message " in await town.say("/set retention 1d scope=server")
    await town.say("/confirm")
    assert (await town.texts("lounge"), await town.texts("garden")) == ([], ["old news"])


async def test_only_a_manager_decides_for_the_server(town):
    scoped = [c.name for c in town.bot.commands.values() if SCOPE in c.parameters]
    for name in scoped:
        assert "manages this server" in await town.say(f"/{name} scope=SERVER", "mod")
    assert len(scoped) > 12
    assert "Only a moderator" in await town.say("/set chance 5%", "mayor")
    assert "scope must be" in await town.say("/set chance 5% scope=all")
    assert "not part of a server" in await town.say("/set chance 5% scope=server", room="@alice")
    await town.say("/forget phrase anything scope=server")
    town.managers.clear()
    assert "manages this server" in await town.say("/confirm")


async def test_a_plugins_room_settings_are_set_shown_and_explained(town):
    assert (
        await town.say("/set sides 20 scope=server") == "dice.sides is now 20 for the whole server."
    )
    await town.say("/set dice.loud on")
    assert await town.say("/die") == "sides=20 colour='blue' loud=True"
    assert "greater than or equal to 2" in await town.say("/set dice.sides 1")
    assert "dice.loud: on (set for the room)" in await town.say("/settings")
    assert await town.say("/help set sides") == (
        "dice.sides: How many sides a die has. It takes a whole number, and is now 20 "
        "(set for the server)."
    )


async def test_a_value_that_a_plugin_no_longer_takes_is_passed_over(town):
    class Smaller(Dice):
        sides: int = Field(6, le=12)

    await town.say("/set sides 20")
    town.bot.directory.catalogue.models["dice"] = Smaller
    assert "dice.sides: 6 (default)" in await town.say("/settings")


@pytest.mark.parametrize("defaults", [{"dice.sides": "1"}, {"dice.side": "8"}, {"style": "loud"}])
async def test_a_bad_default_stops_the_start(conversation, defaults):
    with pytest.raises(ConfigError, match="defaults"):
        await conversation({"dice": dice}, defaults=defaults)


def test_defaults_are_read_as_people_write_them(tmp_path, monkeypatch):
    (tmp_path / "burble.toml").write_text("[defaults]\nchance = 5\ndice.loud = true")
    monkeypatch.setenv("BURBLE_DEFAULTS__CONSENT", "Opt-In")
    assert Config().defaults == {"chance": "5%", "consent": "opt-in", "dice.loud": "True"}
    monkeypatch.setenv("BURBLE_DEFAULTS__LISTEN", "on")
    with pytest.raises(ValueError, match="a moderator must"):
        Config()


async def test_loading_a_save_freezes_nothing(town):
    await town.say("/set order 3")
    await town.say("/train file", file=("a.txt", b"some words"))
    await town.say("/save")
    saved = town.replies[-1].file
    loaded = await town.say("/load", room="garden", file=(saved.name, saved.rewound().read()))
    assert "order is now 3" in loaded
    assert (await town.brain("garden")).room.own.settings == {"order": "3"}


async def test_a_room_that_returns_inherits_and_pools_again(town):
    for line in (
        "set chance 5%",
        "block add chess",
        "ignore add test:bob",
        "plugin dice off",
        "link",
    ):
        await town.say(f"/{line} scope=server")
    del town.servers["garden"]
    await town.say("/block add otters", room="garden")
    town.servers["garden"] = "town"
    garden = await town.brain("garden")
    own = garden.room.own
    assert (own.settings, own.plugins, own.blocked.phrases) == ({}, {}, ("otters",))
    assert garden.room.shares_server and await garden.ignored() == []


async def test_joining_a_server_erases_nothing(town):
    await town.say("/set retention 1d scope=server")
    await town.say("/train file", room="annex", file=("a.txt", b"old words"))
    town.servers["annex"] = "town"
    assert "retention: forever (set for the room)" in await town.say("/settings", room="annex")


async def test_resetting_a_servers_listening_leaves_rooms_their_own(town):
    await town.say("/listen on")
    await town.say("/listen on scope=server")
    await town.say("/set listen reset scope=server")
    assert [room.title for room in await town.bot.directory.rooms() if room.announced] == ["lounge"]


async def test_a_servers_history_leaves_out_rooms_that_said_no(town):
    await town.say("/listen off", room="garden")
    assert "no history" in await town.say("/train history scope=server", "mod")
    await town.say("/listen off")
    assert "switched off in 2 rooms" in await town.say("/train history server", room="cellar")


@pytest.mark.parametrize("stray", ["scope:server", "scope: server", "scope = Server"])
async def test_a_mistyped_scope_is_no_phrase(town, stray):
    assert "Give the scope as" in await town.say(f"/block add chess {stray}")


async def test_a_server_without_rooms_is_erased_after_30_days(town):
    await town.say("/block add chess scope=server", room="abroad")
    del town.servers["abroad"]
    await town.say("/settings", room="abroad")
    for _ in range(2):
        assert await town.bot.directory.existing("test:elsewhere/*")
        await town.bot.directory.expire()
        await town.advance(days=31)
    assert await town.bot.directory.existing("test:elsewhere/*") is None
