import pytest
from hypothesis import given
from hypothesis import strategies as st

from burble.text.cleaning import clean, is_safe_to_say

UNWANTED = [
    "https://example.org/a?b=c",
    "www.example.org",
    "discord.gg/abcdef",
    "ann@example.org",
    "+44 20 7946 0958",
    "(555) 123-4567",
    "415–555–2671",
    "0044 20 7946 0958",
    "8 (916) 123-45-67",
    "138 1234 5678",
    "(11) 91234-5678",
    "@447911123456",
    "example.dev",
    "ghp_" + "a1B2" * 9,
    "AKIA" + "ABCDEFGH12345678",
    "```rm -rf```",
    "||the butler||",
    "<@123456789012345678>",
    "<@&123456789012345678>",
    "@everyone",
    "@ann:example.org",
]


@pytest.mark.parametrize("unwanted", UNWANTED)
def test_is_removed_and_the_other_sentence_stays(unwanted):
    assert clean(f"That was good fun. {unwanted}") == "That was good fun."
    assert clean(f"That was good fun. I got {unwanted} from a friend.") == "That was good fun."


@pytest.mark.parametrize(
    "ordinary",
    [
        "upgrade from 22.04.1 to 3.11.7",
        "edit /etc/apt/sources.list and setup.py",
        "see you at 10:30 on 2024-01-05",
        "nice :) :-( <3 ^_^",
        "it costs 1,299.00 or 15%",
        "run `ls -la` first",
        "so tired @_@",
        "it costs 500-1000 dollars",
        "edit main.cpp/main.h now",
    ],
)
def test_ordinary_text_survives(ordinary):
    assert clean(ordinary) == ordinary


@pytest.mark.parametrize("unwanted", UNWANTED)
@pytest.mark.parametrize("around", ["请访问{}谢谢", "phone:{}"])
def test_is_removed_without_a_space_around_it(unwanted, around):
    assert unwanted[-7:] not in clean(around.format(unwanted))


def test_terminal_escapes_go():
    assert clean("\x1b[31mred\x1b[0m \x1b]0;title\x07text\x00") == "red text"


@given(st.lists(st.one_of(st.sampled_from([*UNWANTED, " ", "@", "|", "."]), st.text(max_size=4))))
def test_cleaning_twice_changes_nothing(parts):
    once = clean("".join(parts))
    assert clean(once) == once


@pytest.mark.parametrize(
    "unsafe",
    ["!ban ann", "/kick", "$give 5", ".play", "pk!help", "hi @everyone", "a <b>b</b>", "\x1b[2J"],
)
def test_may_not_be_said(unsafe):
    assert not is_safe_to_say(unsafe)
