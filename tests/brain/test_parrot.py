"""The three conversations of the article that describes QChatt."""

from collections import Counter

from burble.testing.chat import chatting
from support.talk import as_file

SESSIONS = [
    ["hello there", "hello", "how are you", "fine thanks how are you", "fine thanks"],
    ["hello", "fine thanks how are you", "glad to hear it"],
    ["hello", "fine thanks"],
]
FIRST = ("", "", "", "fine thanks how are you", "", "how are you")
OUTCOMES = {
    (*FIRST, "fine thanks", "", "how are you", "glad to hear it"),
    (*FIRST, "fine thanks how are you", "", "how are you", ""),
}


async def converse(chat, room, sessions, clock):
    said = []
    for session in sessions:
        clock[0] += 3600
        said += [await chat.say(line, room=room, addressed=True) for line in session]
    return tuple(said)


async def parrot_room(chat, room):
    await chat.say("/listen on", room=room)
    assert "copy guard is off" in await chat.say("/set style parrot", room=room)


async def test_there_are_two_outcomes_equally_likely(tmp_path):
    outcomes, clock = Counter(), [1_700_000_000]
    async with chatting(tmp_path) as chat:
        chat.clock = lambda: clock[0]
        chat.bot.directory.speech.rng.seed(1)
        for room in map(str, range(60)):
            await parrot_room(chat, room)
            outcomes[await converse(chat, room, SESSIONS, clock)] += 1
    assert outcomes.keys() == OUTCOMES
    assert min(outcomes.values()) >= 20


def test_three_runs_of_the_console(burble):
    burble("set", "style", "parrot")
    runs = [burble("chat", input="\n".join(session)) for session in SESSIONS]
    assert tuple("".join(runs).splitlines()) in OUTCOMES


async def test_a_save_keeps_the_turns(chat):
    clock = [1_700_000_000]
    chat.clock = lambda: clock[0]
    await parrot_room(chat, "old")
    told = await converse(chat, "old", SESSIONS[:2], clock)
    await chat.say("/save", room="old")
    await (await chat.brain("new")).load(as_file(chat.replies[0].file.stream.getvalue()))
    await chat.say("/listen on", room="new")
    assert told + await converse(chat, "new", SESSIONS[2:], clock) in OUTCOMES
