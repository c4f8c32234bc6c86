"""The chat style answers as the room does."""

import io
from collections import Counter
from random import Random

import pytest

from burble import Babbler
from burble.text.tokens import terms_of
from support.talk import as_file, json_lines, sentences

CUSTOMS = {"marco": "polo", "knock knock": "who is there", "いただきます": "どうぞ"}


def talk(customs=CUSTOMS, times=8, between=0, pause=5, one_voice=False):
    """Small talk, with calls and responses that have no reply marks."""
    rng, turns = Random(1), [[(None, text)] for text in sentences(300)]
    for call, response in customs.items():
        for n in range(times):
            others = [(None, text) for text in sentences(between, n)]
            responder = "echo" if one_voice else f"r{n}"
            turns.insert(rng.randrange(300), [(f"c{n}", call), *others, (responder, response)])
    said = [turn for exchange in turns for turn in exchange]
    return [
        {"author": author or f"u{n % 7}", "time": 1_700_000_000 + n * pause, "text": text}
        for n, (author, text) in enumerate(said)
    ]


def babbler(rows, **settings):
    bot = Babbler(seed=1, **settings)
    bot.learn(io.BytesIO(json_lines(rows)))
    return bot


@pytest.mark.parametrize("unit", ["word", "character"])
@pytest.mark.parametrize("between", [0, 2])
def test_a_call_gets_its_response_every_time(between, unit):
    bot = babbler(talk(between=between), unit=unit)
    for call, response in CUSTOMS.items():
        wordings = [call, f"{call.upper()}!", f"hey {call}", f"{call} chess", f"{call} zeppelin"]
        assert {bot.reply(wording) for wording in wordings} == {response}


@pytest.mark.parametrize("how", [{"times": 2}, {"one_voice": True}, {"pause": 3600}])
def test_chance_one_person_or_a_late_turn_makes_no_custom(how):
    bot = babbler(talk(**how))
    assert [bot.reply("marco") for _ in range(5)].count("polo") <= 1


async def test_a_custom_is_learned_live_and_goes_with_its_calls(chat):
    await chat.say("/train file", file=("a.txt", "\n".join(sentences(100)).encode()))
    for n in range(4):
        await chat.say("marco", f"caller{n}")
        await chat.say("polo", f"friend{n}")
        await chat.say(sentences(1, n)[0], "bob")
    assert {await chat.say("Marco?", f"p{n}", addressed=True) for n in range(12)} == {"polo"}
    await chat.say("/forget phrase marco")
    await chat.say("/confirm")
    assert "polo" not in [await chat.say("marco", f"q{n}", addressed=True) for n in range(5)]


async def test_a_custom_outlasts_a_snapshot(directory, monkeypatch):
    monkeypatch.setattr("burble.brain.model_cache.WORTH_STORING", 10)
    brain = await directory.brain("room")
    await brain.train.files([as_file(talk())])
    directory.models._slots.clear()
    said = await directory.speech.reply(
        brain.room, "marco", [], directory.conversations.of(brain.room).recent
    )
    assert said.text == "polo"


@pytest.mark.parametrize("prompt", ["I just got a new puppy", "why is the cat afraid of the moon?"])
def test_a_question_is_never_handed_back(prompt):
    bot, asked = babbler([*talk(), {"text": "I only just got a kettle"}]), terms_of(prompt)
    runs = {tuple(asked[n : n + 4]) for n in range(len(asked) - 3)}
    for _ in range(12):
        bot.learn(prompt)
        said = terms_of(bot.reply(prompt))
        assert runs.isdisjoint(tuple(said[n : n + 4]) for n in range(len(said)))


@pytest.mark.parametrize("mark", ["?", "؟"])
def test_a_question_gets_a_statement(mark):
    bot = babbler([{"text": text + mark * (n % 2)} for n, text in enumerate(sentences(200))])
    assert sum(mark in bot.reply(f"chess{mark}") for _ in range(10)) <= 2


def test_a_room_of_short_messages_says_new_things_and_begins_them_differently():
    rng, words = Random(1), [f"w{n}" for n in range(150)]
    lines = {" ".join(rng.sample(words, rng.randint(2, 5))) for _ in range(200)}
    bot = babbler([{"text": line} for line in sorted(lines)])
    assert sum(bot.speak() in lines for _ in range(50)) <= 5
    replies = [bot.reply(f"{rng.choice(words)} please") for _ in range(18)]
    assert max(Counter(" ".join(reply.split()[:2]) for reply in replies).values()) <= 2


def test_it_splices_where_clauses_meet():
    lines = ["the roses look fine, we water them daily", "well, we water the lawn on sundays"]
    lines += ["because nobody who ever said that we water anything here was right"]
    bot = babbler([{"text": text} for text in [*sentences(50), *lines * 4]])
    assert bot.reply("roses") == "the roses look fine, we water the lawn on sundays"


@pytest.mark.parametrize("question", ["what is your favourite colour?", "any news?"])
def test_a_question_that_many_ask_in_a_row_is_no_custom(question):
    bot = babbler([*talk({}), *({"author": f"p{n}", "text": question} for n in range(8))])
    assert question not in [bot.reply(question) for _ in range(5)]
