import pytest
from hypothesis import given
from hypothesis import strategies as st

from burble.text.balance import balance
from burble.text.phrases import Phrases
from burble.text.prose import is_prose, sentences
from burble.text.tokens import (
    GLUE,
    TURN,
    join_characters,
    join_words,
    split_characters,
    split_words,
    terms_of,
)

FAMILY = "👨‍👩‍👧"
PIECES = [
    "a",
    "Zé",
    " ",
    "\t",
    "\n",
    "猫",
    "が",
    "ネコ",
    "น้ำ",
    "שָׁלוֹם",
    "e\u0301",
    FAMILY,
    "<:cat:12>",
    "。",
]
texts = st.one_of(st.text(), st.lists(st.sampled_from(PIECES)).map("".join))


@given(texts)
def test_tokens_join_back_to_what_was_typed(text):
    typed = " ".join(text.split())
    assert join_words(split_words(text)) == typed
    assert join_characters(split_characters(text)) == typed


@given(texts)
def test_no_text_forges_a_marker(text):
    assert not {TURN, GLUE, ""} & {*split_words(text), *split_characters(text)}


@pytest.mark.parametrize(
    "whole", [FAMILY, "🇫🇷", "👍🏽", "e\u0301", "<:cat:12>", "<a:wave:9>", "שָׁ", "น้"]
)
def test_what_reads_as_one_character_stays_whole(whole):
    assert split_characters(f"x{whole}y") == ["x", whole, "y"]


def test_case_and_punctuation_do_not_hide_a_word():
    assert terms_of("Ubuntu?") == terms_of("ubuntu") == terms_of('("UBUNTU")')


@pytest.mark.parametrize(
    ("spliced", "balanced"),
    [
        ('she said "go away', 'she said "go away"'),
        ("like this) one", "(like this) one"),
        ("a **bold [claim", "a **bold [claim]**"),
        ("彼は「はい", "彼は「はい」"),
        ("don't :) the dogs' snake_case *.txt", "don't :) the dogs' snake_case *.txt"),
    ],
)
def test_pairs_are_completed(spliced, balanced):
    assert balance(spliced) == balanced


@given(st.text("ab ([{}])\"*_`'"))
def test_balancing_removes_nothing(text):
    remaining = iter(balance(text))
    assert all(character in remaining for character in text)


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("cat", "The CAT!", True),
        ("cat", "concatenate cats", False),
        ("creme brulee", "Crème  Brûlée", True),
        ("bad", "b\u200ba\u00add", True),
        ("bad", "ＢＡＤ", True),
        ("猫", "黒猫です", True),
        ("c++", "I like C++ a lot", True),
        ("мой", "мои друзья", False),
        ("еж", "Ёж", True),
        ("a.c", "abc", False),
        ("かき", "かぎをなくした", False),
        ("かき", "ｶｷとかきを食べた", True),
        ("かぎ", "かき", False),
        ("かき", "そうですか、きっと", False),
        ("ปา", "ป่า", False),
        ("น", "น้", False),
        ("कम", "कमी", False),
        ("각", "가격", False),
        ("big red", "big, red", True),
        ("c++", "plan c", False),
    ],
)
def test_phrases_match_whole_words_in_any_disguise(phrase, text, found):
    assert Phrases([phrase]).found_in(text) == found


def test_prose_is_split_into_sentences():
    paragraph = 'Mr. Hill paid 3.50 for it. "Too much!" She left.'
    assert list(sentences(paragraph)) == ["Mr. Hill paid 3.50 for it.", '"Too much!"', "She left."]
    assert not is_prose("hi all\nanyone here\nyes\nok cool")
