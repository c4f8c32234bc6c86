import pytest

from burble import Message
from burble.runtime.rate_limits import LONGEST_EXCHANGE, TOO_FAST
from support.talk import json_lines, sentences, texts

LINES = "lines.txt", "\n".join(sentences(100)).encode()


async def test_a_room_is_not_learned_from_until_a_moderator_says_so(conversation):
    chat = await conversation()
    assert await chat.say("nobody asked") == ""
    assert "/listen on" in await chat.say("hello bot", addressed=True)
    assert await texts(chat.bot.directory, "test:lounge") == []
    assert "/train history" in await chat.say("/listen on")
    await chat.say("/listen on")
    [notice] = chat.notices["lounge"]
    assert "/privacy opt-out" in notice and "/forget me" in notice


async def test_a_message_is_usable_in_the_next_reply_and_in_no_other_room(chat):
    await chat.say("/listen on", room="garden")
    await chat.say("otters hold hands")
    assert "hold" in await chat.say("otters?", addressed=True)
    assert "too little" in await chat.say("otters?", room="garden", addressed=True)


async def test_an_id_and_a_rapid_repeat_are_learned_once(chat):
    for id_, author, text in [
        ("1a", "bob", "hi"),
        ("1a", "bob", "other"),
        ("2a", "bob", "HI"),
        ("3a", "cy", "hi"),
    ]:
        await chat.submit(Message(chat.place(), id_, f"test:{author}", text))
    assert await texts(chat.bot.directory, "test:lounge") == ["hi", "hi"]


async def test_it_answers_mentions_while_not_listening_if_it_knows_something(chat):
    await chat.say("/train file", file=LINES)
    await chat.say("/listen off")
    assert "chess" in await chat.say("chess?", addressed=True)


async def test_chance_cooldown_and_quiet_hours(chat):
    clock = [12 * 3600]
    chat.clock = lambda: clock[0]
    await chat.say("/train file", file=LINES)
    assert not await chat.say("the cat")
    await chat.say("/set chance 100%")
    assert not await chat.say("!play some song")
    assert await chat.say("the moon")
    assert not await chat.say("warm bread")
    clock[0] += 30
    assert await chat.say("loud trains")
    await chat.say("/set quiet 12:00-13:00")
    clock[0] += 30
    assert not await chat.say("green apples")
    assert await chat.say("green apples?", addressed=True)


async def test_one_person_gets_only_so_many_replies(conversation):
    chat, clock = await conversation(), [0]
    chat.clock = lambda: clock[0]
    said = [await chat.say("hi", "bob", addressed=True) for _ in range(30)]
    assert all(said[:20]) and said[20:] == [TOO_FAST, *[""] * 9]
    assert await chat.say("/speak", "bob") == ""
    assert await chat.say("hi", "carol", addressed=True)
    answers = 0
    for _ in range(LONGEST_EXCHANGE + 10):  # another bot, which keeps under the rate
        clock[0] += 5
        answers += await chat.say("hi", "echo", addressed=True) not in ("", TOO_FAST)
    assert answers == LONGEST_EXCHANGE


async def test_a_full_room_says_so_once_and_evicts_nothing(conversation):
    chat = await conversation(room_quota=2)
    await chat.say("/listen on")
    for text in ("one", "two", "three", "four"):
        await chat.say(text)
    assert await texts(chat.bot.directory, "test:lounge") == ["one", "two"]
    assert sum("quota" in notice for notice in chat.notices["lounge"]) == 1
    assert "full" in await chat.say("/train file", file=LINES)


async def test_stats_have_a_picture_and_name_nobody(chat):
    rows = [
        {"author": "ann", "time": 1_700_000_000 + n * 9000, "text": t}
        for n, t in enumerate(sentences(50))
    ]
    await chat.say("/train file", file=("a.jsonl", json_lines(rows)))
    told = await chat.say("/stats", "bob")
    assert told.startswith("50 messages from 1 author") and "ann" not in told
    assert chat.replies[0].picture.rewound().read(4) == b"\x89PNG"


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("/nonsense", "no such command"),
        ("/forget", "/forget phrase <phrase>"),
        ("/set order 9", "order must be"),
        ("/set colour red", "no setting 'colour'"),
        ("/listen maybe", "one of: on, off"),
        ("/forget import x", "whole number"),
        ("/forget import 99999999999999999999", "no import"),
        ("/train file /etc/passwd", "Attach a file"),
        ("/train history", "no history"),
        ("/why", "no reply on record"),
        ("/help set", "/set <name> <value>"),
    ],
)
async def test_mistakes_are_explained(conversation, line, answer):
    assert answer in await (await conversation()).say(line)


async def test_speak_takes_a_start_and_lengths(chat):
    await chat.say("/train file", file=LINES)
    said = await chat.say('/speak chess start="The Cat" max_length=45')
    assert said.startswith("The Cat ") and "chess" in said and len(said) <= 45
    assert "not learned those words" in await chat.say('/speak start="bob smells"')
    assert "nothing new to say that fits" in await chat.say("/speak min_length=300")
