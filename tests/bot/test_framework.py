"""What plugins are offered, on the platform of no particular kind."""

import asyncio
import hmac
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from burble import (
    Button,
    CannotSpeakError,
    File,
    Invocation,
    Join,
    Message,
    Plugin,
    Reaction,
    Reply,
    Request,
    Role,
    Room,
    User,
    UserError,
)
from burble.runtime.running import started
from burble.testing.chat import chatting
from burble.testing.harness import eventually
from support.talk import texts

EXAMPLES = sorted((Path(__file__).parents[2] / "examples" / "plugins").glob("*.py"))
plugin = Plugin()


@plugin.command()
async def echo(
    ctx, delay: timedelta, people: list[User] | None = None, *, room: Room | None = None
) -> str:
    """Repeat the arguments."""
    return f"{delay} {people} {room and room.name}"


@plugin.command(role=Role.OPERATOR, cooldown=30)
async def restart(ctx) -> str:
    """Only for the operator."""
    return "done"


@plugin.job
async def tick(ctx, data):
    return f"tick {data}"


@plugin.responder
async def chat_back(ctx, message):
    return f"{await ctx.ask('who is there?')} who?" if message.text == "knock knock" else None


@plugin.on(Reaction)
async def second(ctx, event):
    await ctx.react(event.message_id, "🌟")


@plugin.on(Message)
async def peek(ctx, message):
    if message.is_action:
        return f"you {message.text}"
    for attachment in message.attachments:
        async with attachment.download() as file:
            return f"{file.name} {file.rewound().read()}"


@plugin.button
async def answer(ctx, word):
    return word


@plugin.command(private=True)
async def secret(ctx) -> Reply:
    """Offer a private choice."""
    return Reply("for you", buttons=[Button("Open", answer, "opened")])


@pytest.fixture
async def bot(conversation, database_url):
    config = {"plugin_files": EXAMPLES, "operators": ["test:olga"], "handler_timeout": 1}
    return await conversation({"p": plugin}, database_url=database_url, **config)


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("1h30m", "1:30:00 None None"),
        (
            '"2 days" alice test:carol room=#garden',
            "2 days, 0:00:00 ['test:alice', 'test:carol'] test:garden",
        ),
        ("5", "delay must be a time"),
        ("1h then", "I know nobody of that name"),
        ("9999999w9999999w9999999w9999999w9999999w9999999w", "delay must be a time"),
    ],
)
async def test_parameters(bot, typed, answer):
    assert (await bot.say(f"/echo {typed}")).startswith(answer)


async def test_a_name_is_resolved_or_refused(bot):
    assert "nobody of that name" in await bot.say("/ignore add bob")
    await bot.join("bob")
    assert "I now ignore bob" in await bot.say("/ignore add Bob")
    assert await bot.say("hello", by="bob", addressed=True) == ""
    await bot.join("BOB")
    assert "could be test:BOB or test:bob" in await bot.say("/ignore remove bob")
    assert "was not ignoring" in await bot.say("/ignore remove alice")


async def test_the_operator_role_and_a_cooldown(bot):
    assert "Only the bot's operator" in await bot.say("/restart")
    assert await bot.say("/restart", by="olga") == "done"
    assert "again in 30 seconds" in await bot.say("/restart", by="olga")
    await bot.advance(seconds=31)
    assert await bot.say("/restart", by="olga") == "done"


async def test_events(bot):
    await bot.say("/listen on")
    assert await bot.say("/me waves") == "you waves"
    assert await bot.say("", file=("a.txt", b"hi")) == "a.txt b'hi'"
    await bot.add_reaction("⭐")
    assert bot.reactions == [(bot.last_id, "🌟")]
    assert await bot.submit(Join(bot.place(), "test:zoe", backlog=True)) == ""
    assert await bot.join("zoe") == "Welcome to lounge, zoe!"
    await bot.say("/plugin welcome off")
    assert await bot.join("yan") == ""
    assert await texts(bot.bot.directory, "test:lounge") == []


async def test_dialogs_hold_up_nobody_and_outlast_the_time_limit(bot):
    await bot.say("/listen on")
    assert await bot.say("knock knock") == "who is there?"
    assert "Peru" in await bot.say("/quiz", by="bob")
    await bot.say("just talk", by="carol")
    await asyncio.sleep(1.1)
    assert await bot.say("Lettuce") == "Lettuce who?"
    assert "spider" in await bot.say("lima", by="bob")
    await bot.advance(minutes=2)
    assert bot.replies[-1].text == "Time is up."
    assert await texts(bot.bot.directory, "test:lounge") == ["knock knock", "just talk"]


async def test_buttons_and_jobs_outlive_a_restart(tmp_path, database_url):
    config = {"plugin_files": EXAMPLES, "database_url": database_url}
    async with chatting(tmp_path, **config) as before:
        await before.say("/poll Lunch? pizza salad")
        await before.say("/remind 1h tea")
    async with chatting(tmp_path, **config) as one, chatting(tmp_path, **config) as other:
        one.posts = before.posts
        await one.press("salad", by="bob")
        assert "salad: 1" in one.notices["lounge"].pop()
        await asyncio.gather(one.advance(hours=2), other.advance(hours=2))
        await one.advance(days=1)
        assert one.notices["lounge"] + other.notices["lounge"] == ["⏰ tea"]


async def test_a_private_choice_is_for_its_person(bot):
    await bot.say("/secret")
    assert await bot.say("/1", by="bob") == ""
    assert await bot.say("/2") == "Choose from 1 to 1."
    assert await bot.say("/1") == "opened"


@pytest.mark.parametrize("command", ["/forget me", "/forget room", "/forget phrase tea"])
async def test_a_job_goes_with_what_it_belongs_to(bot, command):
    await bot.say("/remind 1h tea")
    await bot.say(command)
    await bot.say("/confirm")
    await bot.advance(hours=2)
    assert bot.notices["lounge"] == []


async def test_cron_keeps_local_time_and_makes_up_for_one_missed_run(bot):
    bot.clock = datetime(2027, 3, 27, 12, tzinfo=UTC).timestamp  # the day before summer time
    jobs = (await bot.bot.registry.plugins["p"].host.room("test:lounge")).jobs()
    await jobs.cron("0 9 * * *", tick, 1, "daily", zone="Europe/Paris")
    assert await jobs.listed() == {"daily": (datetime(2027, 3, 28, 7, tzinfo=UTC), 1)}
    await bot.advance(days=3)
    await bot.advance(hours=1)
    assert bot.notices["lounge"] == ["tick 1"]
    assert (await jobs.cancel("daily"), await jobs.cancel("daily")) == (True, False)


async def test_a_route_wants_its_own_secret_and_has_a_rate(bot):
    hooks, body = bot.bot.hooks, b'{"title": "x"}'
    signature = hmac.new(
        (await hooks.secret("announcer/news")).encode(), body, "sha256"
    ).hexdigest()
    signed = Request(body, {"X-Hub-Signature-256": f"sha256={signature}"}, {})
    assert (await hooks.answer("announcer/news", signed))[0] == 200
    await hooks.secret("announcer/news", renew=True)
    assert (await hooks.answer("announcer/news", signed))[0] == 401
    statuses = [(await bot.call("announcer/news", []))[0] for _ in range(120)]
    assert statuses == [400] * 119 + [429]


async def test_a_changed_file_is_loaded_anew(tmp_path, monkeypatch):
    def write(text):
        path.write_text(f"import burble\nplugin = burble.Plugin()\n{text}")

    async def answers(text):
        return await chat.say("/hi") == text

    path, hello = tmp_path / "hi.py", '@plugin.command()\nasync def hi(ctx):\n "Hi."\n return '
    write(hello + "'one'")
    monkeypatch.setattr("burble.testing.harness.started", lambda bot: started(bot, reload=True))
    async with chatting(tmp_path, plugin_files=[path], replies_per_minute=1000) as chat:
        assert await answers("one")
        write("syntax error")
        await eventually(lambda: "hi" in chat.bot.registry.broken)
        write(hello + "'two'")
        await eventually(lambda: "hi" in chat.bot.commands)
        assert await answers("two")


@plugin.command(cooldown=60)
async def hold(ctx, file: File) -> str:
    """Keep a file open during a dialog."""
    if await ctx.ask("sure?") != "yes":
        raise UserError("no")
    return "held"


@plugin.button
async def close(ctx):
    await ctx.edit(ctx.pressed, "closed")


@plugin.command()
async def prize(ctx, name: str) -> Reply:
    """Offer something once."""
    return Reply(name, buttons=[Button("Claim", close)])


async def test_dialogs_keep_no_upload_waiting_and_a_refusal_no_cooldown(bot):
    for person in ("alice", "bob", "carol"):
        assert await bot.say("/hold", by=person, file=("a.txt", b"x")) == "sure?"
    await bot.say("/forget me")  # which ends the dialog
    assert await bot.say("/hold", file=("a.txt", b"x")) == "sure?"
    for person in ("alice", "bob", "carol"):
        assert await bot.say("yes", by=person) == "held"


@pytest.mark.parametrize("ending", ["/1", "/forget me"])
async def test_buttons_end(bot, ending):
    await bot.say("/prize cake")
    await bot.say(ending)
    assert "Nothing is waiting" in await bot.submit(
        Invocation(bot.place(), "test:bob", "1", None, {})
    )


async def test_a_job_that_cannot_be_delivered_is_kept(bot, monkeypatch):
    async def refuse(_):
        raise CannotSpeakError("muted")

    await bot.say("/remind 1m tea")
    with monkeypatch.context() as muted:
        muted.setattr(bot, "responder", lambda _: refuse)
        await bot.advance(minutes=2)
    await bot.advance(hours=2)
    assert bot.notices["lounge"] == ["⏰ tea"]
