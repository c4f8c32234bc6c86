import io
import pickle
from collections import Counter
from operator import methodcaller

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from burble import Babbler, FileError, NothingToSayError, SettingError, UnknownStartError
from burble.text.cleaning import is_safe_to_say
from support.talk import json_lines, sentences

DRAWS = 3000


def babbler(lines, **how):
    bot = Babbler(seed=1, **how)
    bot.learn("\n".join(lines))
    return bot


def shares(bot):
    return {text: n / DRAWS for text, n in Counter(bot.speak() for _ in range(DRAWS)).items()}


def test_learns_strings_paths_and_open_files(tmp_path):
    (tmp_path / "a.txt").write_text("one two\nthree four\n")
    bot = Babbler()
    sources = ["a b\nc d\ne f", tmp_path / "a.txt", io.StringIO("g h"), io.BytesIO(b"i j")]
    assert [bot.learn(source) for source in sources] == [3, 2, 1, 1]
    assert len(bot) == 7


def test_a_save_keeps_messages_and_settings(tmp_path):
    bot = babbler(sentences(50), style="babble", order=1, case="lower")
    assert bot.save(tmp_path / "save") == 50
    loaded = Babbler.load(tmp_path / "save", seed=1)
    assert loaded.settings == bot.settings
    assert [loaded.speak() for _ in range(20)] == [bot.speak() for _ in range(20)]


def test_errors_are_typed(tmp_path):
    with pytest.raises(NothingToSayError):
        Babbler().speak()
    with pytest.raises(SettingError):
        Babbler(order=9)
    with pytest.raises(FileError, match="missing"):
        Babbler().learn(tmp_path / "missing")
    for wrong in ([1], b"bytes", 7, io.TextIOWrapper(io.BytesIO(b"\xff"), "utf-8")):
        with pytest.raises(FileError):
            Babbler().learn(wrong)


@pytest.mark.parametrize("unit", ["word", "character"])
@pytest.mark.parametrize(("weighting", "share"), [("frequency", 0.9), ("equal", 0.5)])
def test_successors_are_as_likely_as_the_weighting_says(unit, weighting, share):
    bot = babbler(["go a"] * 9 + ["go b"], style="babble", unit=unit, weighting=weighting)
    assert shares(bot) == pytest.approx({"go a": share, "go b": 1 - share}, abs=0.03)


@pytest.mark.parametrize(
    ("case", "possible"),
    [
        ("exact", {"x Cat sat", "y cat ran"}),
        ("blend", {"x Cat sat", "x Cat ran", "y cat sat", "y cat ran"}),
        ("lower", {"x cat sat", "x cat ran", "y cat sat", "y cat ran"}),
    ],
)
def test_case(case, possible):
    bot = babbler(["x Cat sat", "y cat ran"], style="babble", order=1, case=case)
    assert shares(bot) == pytest.approx(dict.fromkeys(possible, 1 / len(possible)), abs=0.03)


def test_order_changes_without_retraining():
    bot = babbler(["a x y b", "c x y d"], style="babble", order=3)
    assert shares(bot).keys() == {"a x y b", "c x y d"}
    bot.set(order=2)
    assert shares(bot).keys() == {"a x y b", "c x y d", "a x y d", "c x y b"}


@pytest.mark.parametrize("style", ["chat", "babble"])
@pytest.mark.parametrize(("unit", "order"), [("word", 1), ("word", 5), ("character", 12)])
def test_never_quotes(style, unit, order):
    long = " ".join(f"w{n}" for n in range(40))
    lines = [*sentences(40), long]
    bot = babbler(lines, style=style, unit=unit, order=order)
    for prompt in ["the cat", "w20", "chess"] * 20:
        said = bot.reply(prompt)
        words = said.split()
        assert said not in lines
        assert not any(" ".join(words[n : n + 13]) in long for n in range(len(words) - 12))


def test_replies_keep_to_the_rarer_words_and_vary():
    bot = babbler(
        [*sentences(200), "my telescope shows the moon", "the cat broke my telescope again"]
    )
    assert "telescope" in bot.reply("what about the Telescope?")
    replies = [bot.reply("do you like chess") for _ in range(20)]
    assert all("chess" in reply for reply in replies)
    assert len(set(replies)) == 20


def test_a_prompt_that_was_just_learned_is_not_echoed():
    prompt = "honestly I could not work out how chess is played"
    bot = babbler([*sentences(100), prompt])
    said = bot.reply(prompt)
    assert "honestly" not in said and "chess" in said


@pytest.mark.parametrize("others", [0, 100])
def test_a_word_that_was_said_once_is_picked_up(others):
    bot = babbler([*sentences(others), "walruses nap on ice near the moon"])
    assert all("walruses" in bot.reply(prompt) for prompt in ("walruses?", "is a walruses"))


def test_a_small_room_answers_even_an_unknown_topic():
    bot = babbler(sentences(20))
    assert all(bot.reply(f"zeppelin {n}") for n in range(60))


@pytest.mark.parametrize("answer", ["oil", "wax"])
def test_uses_what_answered_a_message(answer):
    rows = [{"text": text} for text in sentences(100)]
    for n, how in enumerate(["try", "just use", "you need", "we fix that with"]):
        rows.append({"id": f"q{n}", "text": "bike squeaks"})
        for cure in ("oil", "wax"):
            link = {"reply_to": f"q{n}"} if cure == answer else {}
            rows.append({"text": f"{how} some {cure} on a bike that squeaks at mile {n}", **link})
    bot = Babbler(seed=1)
    bot.learn(io.BytesIO(json_lines(rows)))
    assert all(answer in bot.reply("bike squeaks") for _ in range(3))


@pytest.mark.parametrize("unit", ["word", "character"])
@pytest.mark.parametrize(
    "lines",
    [
        ["私は猫が好きです", "彼は犬が好きでした", "あなたは魚が好きですか"],
        ["我喜欢吃米饭", "他喜欢吃面条", "你喜欢喝茶吗"],
        ["ฉันชอบกินข้าว", "เขาชอบกินน้ำ"],
    ],
)
def test_unspaced_scripts_recombine_without_spaces(lines, unit):
    said = shares(babbler(lines, style="babble", unit=unit, order=2)).keys()
    assert said - set(lines)
    assert not any(" " in text for text in said)


@settings(max_examples=60)
@given(
    st.lists(st.text(), max_size=6),
    st.text(),
    st.sampled_from(["chat", "babble", "parrot"]),
    st.sampled_from(["word", "character"]),
)
def test_no_text_breaks_it(lines, prompt, style, unit):
    bot = babbler([*lines, "la " * 2000], style=style, unit=unit)
    try:
        said = bot.reply(prompt)
    except NothingToSayError:
        said = ""
    assert len(said) < 2000
    assert is_safe_to_say(said)


def test_closing_a_bracket_makes_no_quote():
    learned = "the plan (eat sleep code and then repeat ...)"
    bot = babbler([learned, "we then repeat ..."], style="babble")
    assert learned not in {bot.speak() for _ in range(200)}


@pytest.mark.parametrize("smiley", [":)", ":D", "<3", "😂 😂", ":) xD"])
def test_a_message_without_its_smiley_is_still_a_quote(smiley):
    bot = babbler([f"i am secretly leaving my job tomorrow {smiley}", "start my job tomorrow"])
    assert "i am secretly leaving my job tomorrow" not in {bot.speak() for _ in range(200)}


@pytest.mark.parametrize("style", ["chat", "babble"])
@pytest.mark.parametrize("unit", ["word", "character"])
@pytest.mark.parametrize("start", ["The Cat", "never eats", "our old dog really likes"])
def test_a_fixed_start(style, unit, start):
    bot = babbler(sentences(200), style=style, unit=unit)
    assert all(bot.speak(start=start).startswith(f"{start} ") for _ in range(5))
    assert "chess" in bot.speak("chess", start=start)


@pytest.mark.parametrize("start", ["Zeppelin", "the zeppelin", "cat the"])
def test_an_unknown_start_or_topic_can_be_told(start):
    bot = babbler(sentences(200))
    with pytest.raises(UnknownStartError):
        bot.speak(start=start)
    assert bot.knows("The CAT?") and not bot.knows("the zeppelin") and not Babbler().knows("a")


@pytest.mark.parametrize("topic", ["", "chess"])
def test_lengths(topic):
    bot = babbler(sentences(200))
    for least, most in [(0, 42), (50, 55), (62, None)]:
        said = [bot.speak(topic, min_length=least, max_length=most) for _ in range(3)]
        assert all(least <= len(text) <= (most or 600) for text in said)
    with pytest.raises(NothingToSayError):
        bot.speak(topic, min_length=500)
    with pytest.raises(SettingError):
        bot.speak(topic, min_length=50, max_length=40)


def test_lists_lines_and_file_options(tmp_path):
    poem = "The sun is low, the day is done.\n" + "and over all the silent hills the wind\n" * 5
    assert Babbler().learn(poem, format="lines") == Babbler().learn(iter(poem.split("\n"))) == 6
    assert Babbler().learn(["One. Two.\nThree."]) == 1
    (tmp_path / "a.csv").write_bytes("n,line\n1,żółw".encode("cp1250"))
    assert (bot := Babbler()).learn([tmp_path / "a.csv"], column="line", encoding="cp1250") == 1
    assert bot.speak() == "żółw"


@pytest.mark.parametrize(
    "line", ["see https://example.org/a", "/usr/bin *.py", "call 555 123 4567", "a ||b|| ```c```"]
)
def test_without_filters_all_is_learned_and_said(line):
    for source in (line, [line], io.StringIO(line)):
        assert (bot := Babbler(filters=False)).learn(source) == 1
        assert bot.speak() == line


def test_the_copy_guard_can_be_loosened_or_tightened():
    line = "one two three four five six seven"
    assert babbler([line], copy_guard=False).speak() == line
    assert babbler([line]).speak() != line
    bot = babbler([line], copy_guard=3)
    assert {len(bot.speak().split()) for _ in range(20)} == {2}


def test_a_blend_counts_each_by_its_weight():
    parts = [babbler([f"go {word}"] * 2, style="babble") for word in "abc"]
    blended = Babbler.blend(parts, [3, 1, 0], seed=1)
    assert shares(blended) == pytest.approx({"go a": 0.75, "go b": 0.25}, abs=0.03)
    for weights in ([1], [1, 1, -1], [0, 0, 0], [1, 1, 1e9]):
        with pytest.raises(SettingError):
            Babbler.blend(parts, weights)


@pytest.mark.parametrize("style", ["chat", "babble"])
def test_a_tokeniser_of_ones_own(style):
    bot = babbler(
        ["a-x-y-b", "c-x-y-d"], style=style, split=methodcaller("split", "-"), join="-".join
    )
    assert {bot.speak() for _ in range(50)} >= {"a-x-y-d", "c-x-y-b"}
    assert bot.speak(start="c-x").startswith("c-x-y-") and bot.reply("a-x-y-b")


def test_sources_forgetting_and_pickling():
    bot = Babbler(seed=1)
    rows = [{"text": "red otters nap daily"}, {"text": "shy otters nap twice", "author": "ann"}]
    bot.learn(io.BytesIO(json_lines([*rows, {"text": "seals swim"}])))
    said = bot.speak(start="red")
    assert (said, said.sources) == ("red otters nap twice", tuple(row["text"] for row in rows))
    copied, copied_sentence = pickle.loads(pickle.dumps((bot, said)))
    assert [copied.speak() for _ in range(9)] == [bot.speak() for _ in range(9)]
    assert copied_sentence.sources == said.sources
    assert (bot.forget(author="ann"), bot.forget("RED otter*"), bot.forget("otters")) == (1, 1, 0)
    assert bot.speak() == "seals swim" and not bot.knows("otters") and len(copied) == 3


def test_a_save_without_filters_loads_whole(tmp_path):
    babbler(["/usr/bin", "see example.org"], filters=False).save(tmp_path / "save")
    assert len(Babbler.load(tmp_path / "save")) == 2
