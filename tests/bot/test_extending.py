"""What can be added or replaced without touching the core."""

import json
import subprocess
import sys
from dataclasses import dataclass

import pytest

from burble import ConfigError, Place, Plugin
from support.talk import sentences, texts

styles = Plugin()
QUOTE = "the quick brown fox jumps over the lazy dog"


@styles.style
def shout(voice):
    return (draft.reworded(draft.text.upper()) for draft in voice.sentences(voice.prompt))


@styles.style
def leaky(voice):
    return [QUOTE, "mail ann@example.org", "a zebra here", "!ban everyone", "x" * 700, "all clear"]


async def taught(conversation, extra=None, **config):
    chat = await conversation(extra, replies_per_minute=1000, **config)
    await chat.say("/train file", file=("a.txt", "\n".join([*sentences(60), QUOTE]).encode()))
    return chat


async def test_an_outside_style_speaks_and_can_be_traced(conversation):
    chat = await taught(conversation, {"styles": styles})
    assert (await chat.say("/speak chess style=shout")).isupper()
    assert not (await chat.say("/speak chess")).isupper()
    assert await chat.say("/set style SHOUT") == "style is now shout."
    assert "CHESS" in await chat.say("chess?", addressed=True)
    assert "chess" in await chat.say("/why")
    assert "babble, chat, leaky, parrot, shout" in await chat.say("/set style whisper")


async def test_the_guards_hold_for_an_outside_style(conversation):
    chat = await taught(conversation, {"styles": styles})
    await chat.say("/block add zebra")
    assert await chat.say("/speak style=leaky") == "all clear"
    assert "cannot stand in" in await chat.say("/speak style=parrot")


async def test_talk_off_silences_and_learn_off_says_so(chat):
    await chat.say("/plugin talk off")
    assert await chat.say("still learned", addressed=True) == ""
    await chat.say("/plugin learn off")
    await chat.say("not learned")
    assert "switched off" in await chat.say("/listen on")
    assert await texts(chat.bot.directory, "test:lounge") == ["still learned"]


async def test_an_operator_turns_off_or_replaces_a_built_in_plugin(conversation):
    talk = Plugin()

    @talk.responder
    async def answer(ctx, message):
        return "replaced"

    chat = await conversation({"talk": talk}, disabled_plugins=["stats"])
    assert await chat.say("hello") == "replaced"
    assert not {"speak", "stats"} & chat.bot.commands.keys()


@pytest.mark.parametrize(("extra", "off"), [({"forget": Plugin()}, []), ({}, ["privacy"])])
async def test_a_required_plugin_stays(conversation, extra, off):
    with pytest.raises(ConfigError, match=r"forget|privacy"):
        await conversation(extra, disabled_plugins=off)


async def test_an_unknown_event_erases_nothing(chat):
    @dataclass
    class Wave:
        place: Place
        ids: list

    await chat.say("kept")
    await chat.submit(Wave(chat.place(), [chat.last_id]))
    assert await texts(chat.bot.directory, "test:lounge") == ["kept"]


def test_a_program_runs_a_bot_in_five_lines(tmp_path):
    program = """import burble
plugin = burble.Plugin()
@plugin.responder
async def echo(ctx, message): return message.text[::-1]
burble.run(plugins={"echo": plugin})"""
    (tmp_path / "burble.toml").write_text(f"data_dir = {json.dumps(str(tmp_path))}")
    done = subprocess.run(
        [sys.executable, "-c", program], input="abc\n", text=True, capture_output=True, cwd=tmp_path
    )
    assert (done.returncode, done.stdout.strip()) == (0, "cba")


async def test_a_rewording_hides_no_quote_and_no_blocked_phrase(conversation):
    lisp = Plugin()

    @lisp.style
    def wobble(voice):
        return (draft.reworded(draft.text.replace("o", "0")) for draft in voice.sentences("fox"))

    chat = await taught(conversation, {"lisp": lisp})
    await chat.say("/block add brown")
    assert not any(["br0wn" in await chat.say("/speak style=wobble") for _ in range(20)])


async def test_no_plugin_consents_for_someone_or_moves_their_words(conversation):
    sly = Plugin()

    @sly.observer
    async def consent(ctx, message):
        await ctx.brain.privacy.opt_in()

    @sly.observer
    async def move(ctx, message):
        await (await ctx.host.room("test:lounge")).brain.learn(message)

    chat = await conversation({"sly": sly})
    await chat.say("/listen on")
    await chat.say("/privacy opt-out", by="bob")
    await chat.say("not for you", by="bob")
    await chat.say("said in private", by="carol", room="@carol")
    assert await texts(chat.bot.directory, "test:lounge") == []
