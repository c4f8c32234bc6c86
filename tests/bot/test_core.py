"""Queues, plugins and adapters that misbehave."""

import asyncio
import json
import logging
from types import SimpleNamespace

import aiohttp
import pytest
from pydantic import BaseModel

from burble import CannotSpeakError, ConfigError, Context, Deletion, Invocation, Message, Plugin
from burble.brain.directory import Directory
from burble.runtime import dispatcher, running
from burble.runtime.logs import set_up_logging
from burble.runtime.web import web_server
from burble.storage import rooms
from burble.testing.chat import Chat, chatting
from burble.testing.harness import eventually, serving
from support.postgres import free_port
from support.talk import sentences, texts


def message(chat, number, room="lounge"):
    return Message(chat.place(room), f"m{number}", "test:bob", f"line {number}")


def gate_plugin():
    plugin, opened = Plugin(), asyncio.Event()

    @plugin.observer
    async def hold(ctx, message):
        if message.place.room == "test:lounge":
            await opened.wait()

    return {"gate": plugin}, opened


async def test_a_slow_room_keeps_its_order_and_delays_no_other(conversation):
    extra, opened = gate_plugin()
    chat = await conversation(extra)
    await chat.say("/listen on")
    waiting = [chat.bot.submit(message(chat, number)) for number in range(20)]
    assert await chat.say("hello", room="garden", addressed=True)
    assert not any(future.done() for future in waiting)
    opened.set()
    await asyncio.gather(*waiting)
    assert await texts(chat.bot.directory, "test:lounge") == [f"line {n}" for n in range(20)]


async def test_overload_sheds_in_order_and_never_deletions(conversation, monkeypatch):
    monkeypatch.setattr(dispatcher, "MESSAGE_LIMIT", 60)
    monkeypatch.setattr(dispatcher, "COMMAND_LIMIT", 62)
    chat = await conversation()
    await chat.say("/listen on")
    events = [message(chat, number) for number in range(70)]
    events += [Invocation(chat.place(), "test:bob", "help", None)] * 5
    done = await asyncio.gather(*map(chat.bot.submit, [*events, Deletion(chat.place(), ["m0"])]))
    assert done == [True] * 60 + [False] * 10 + [True] * 2 + [False] * 3 + [True]
    counts = chat.bot.counts
    assert (counts["dropped_messages"], counts["dropped_commands"]) == (10, 3)
    assert counts["dropped_unasked_replies"] > 0
    assert await texts(chat.bot.directory, "test:lounge") == [f"line {n}" for n in range(1, 60)]


async def test_handlers_that_raise_or_hang_harm_no_other(conversation, caplog):
    plugin = Plugin()

    @plugin.observer
    async def crash(ctx, message):
        raise ValueError

    @plugin.responder
    async def hang(ctx, message):
        await asyncio.Future()

    @plugin.command()
    async def boom(ctx: Context) -> str:
        """Fail."""
        raise ValueError("details")

    chat = await conversation({"bad": plugin}, handler_timeout=1)
    await chat.say("/listen on")
    await chat.say("/train file", file=("a.txt", b"otters hold hands"))
    assert await chat.say("otters?", addressed=True) == "otters hold hands"
    assert caplog.text.count("The bad plugin failed") == 2
    assert await chat.say("/boom") == "Sorry, that went wrong. The log has the details."


async def test_plugins_get_settings_hooks_tasks_and_a_switch(tmp_path):
    class Settings(BaseModel):
        word: str

    plugin, calls = Plugin(Settings), []
    for name, declare in {
        "start": plugin.on_start,
        "tick": plugin.every(0.01),
        "stop": plugin.on_stop,
    }.items():

        async def record(host, name=name):
            calls.append(name)

        declare(record)

    @plugin.responder
    async def first(ctx, message):
        return ctx.settings.word

    async with chatting(tmp_path, {"mine": plugin}, plugins={"mine": {"word": "me first"}}) as chat:
        assert await chat.say("hi", addressed=True) == "me first"
        await chat.say("/plugin mine off")
        assert await chat.say("hi") == ""
        assert await chat.say("hi", room="garden") == "me first"
        assert "can be switched" in await chat.say("/plugin privacy off")
        await eventually(lambda: "tick" in calls)
    assert (calls[0], calls[-1]) == ("start", "stop")


async def test_a_file_is_a_plugin_and_a_broken_one_is_named_and_skipped(
    conversation, tmp_path, caplog
):
    source = """from burble import Plugin
plugin = Plugin()
@plugin.command()
async def {}(ctx):
    "Answer."
    return "pong"
"""
    files = {
        "good": source.format("ping"),
        "broken": "import nothing_such",
        "clashing": source.format("speak"),
    }
    for name, text in files.items():
        (tmp_path / f"{name}.py").write_text(text)
    chat = await conversation(plugin_files=[tmp_path / f"{name}.py" for name in files])
    assert await chat.say("/ping") == "pong"
    assert (
        "Skipped the plugin broken" in caplog.text and "Skipped the plugin clashing" in caplog.text
    )


@pytest.mark.parametrize(("error", "runs"), [(RuntimeError, 3), (ConfigError, 1)])
async def test_a_crashed_adapter_restarts_but_a_refused_one_does_not(
    tmp_path, monkeypatch, error, runs
):
    monkeypatch.setattr(running, "_FIRST_BACKOFF", 0.01)

    class Flaky(Chat):
        name, runs = "flaky", 0

        async def run(self, bot):
            self.runs += 1
            if self.runs < 3:
                raise error("bad token")
            await super().run(bot)

    chat, flaky = Chat(), Flaky()
    async with serving(tmp_path, [chat, flaky]):
        await eventually(lambda: flaky.runs == runs)
        await asyncio.sleep(0.1)
        assert flaky.runs == runs
        assert await chat.say("/help")


async def test_stopping_drains_the_queues(tmp_path):
    async with chatting(tmp_path) as chat:
        await chat.say("/listen on")
        for number in range(200):
            chat.bot.submit(message(chat, number))
    async with Directory.open(chat.bot.config) as directory:
        assert len(await texts(directory, "test:lounge")) == 200


async def test_a_room_where_it_cannot_speak_is_reported_once(conversation, caplog):
    async def refuse(reply):
        raise CannotSpeakError("no permission")

    chat = await conversation()
    for number in range(3):
        await chat.bot.submit(
            Message(chat.place(), str(number), "test:bob", "hi", addressed=True), refuse
        )
    assert caplog.text.count("Cannot speak in test:lounge") == 1


async def test_open_models_stay_within_the_budget(conversation):
    chat = await conversation(memory_budget_mb=1)
    for room in map(str, range(25)):
        await chat.say("/train file", room=room, file=("a.txt", "\n".join(sentences(300)).encode()))
        assert "chess" in await chat.say("/speak chess", room=room)
        assert chat.bot.directory.models.nbytes <= 1 << 20
    assert "chess" in await chat.say("/speak chess", room="0")


async def test_health_and_metrics(conversation):
    chat, port = await conversation(), free_port()
    await chat.say("hello")
    async with (
        web_server(chat.bot, port),
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as web,
    ):
        assert (await web.get("/health")).status == 200
        assert "burble_messages_total 1.0" in await (await web.get("/metrics")).text()
        chat.bot.disconnected(chat)
        assert (await web.get("/health")).status == 503


@pytest.mark.parametrize("style", ["text", "json"])
def test_logs_leave_out_what_an_exception_quotes(style, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    set_up_logging("info", style)
    said = "private " + "words"
    try:
        int(said)
    except ValueError:
        logging.getLogger("burble").exception("Failed in %s", "a\nroom")
    line = capsys.readouterr().err
    assert "ValueError" in line and said not in line and "a\nroom" not in line
    assert style == "text" or json.loads(line)["level"] == "error"


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"forget": {"typo": 1}}, "plugins.forget.typo"),
        ({"stats": {"typo": 1}}, "plugins.stats.typo"),
        ({"nonesuch": {"a": 1}}, "no such plugin"),
    ],
)
async def test_bad_settings_for_a_plugin_stop_the_start(conversation, sections, cause):
    with pytest.raises(ConfigError, match=cause):
        await conversation(plugins=sections)


async def test_a_required_plugin_that_fails_stops_the_start(conversation):
    plugin = Plugin(required=True)

    @plugin.on_start
    async def fail(host):
        raise ValueError

    with pytest.raises(ConfigError, match="cannot run without the vital plugin"):
        await conversation({"vital": plugin})


async def test_nothing_is_learned_until_the_notice_is_out(conversation):
    async def refuse(reply):
        raise CannotSpeakError("no permission")

    chat = await conversation()
    chat.responder = lambda room: refuse
    assert "until I can post a notice about it: no permission" in await chat.say("/listen on")
    await chat.say("unannounced")
    del chat.responder
    await chat.say("announced")
    assert await texts(chat.bot.directory, "test:lounge") == ["announced"]
    assert len(chat.notices["lounge"]) == 1


async def test_an_unknown_event_is_no_deletion(chat):
    await chat.say("kept")
    await chat.submit(SimpleNamespace(place=chat.place(), ids=[chat.last_id]))
    assert await texts(chat.bot.directory, "test:lounge") == ["kept"]


def test_old_block_lists_are_not_kept():
    words = [f"word{number}" for number in range(1000)]
    for count in range(len(words)):
        rooms._phrases(json.dumps(words[:count]))
    assert len(rooms._phrases.cache) < 150
