import pytest

from burble.text.phrases import Phrases
from support.talk import texts


@pytest.mark.parametrize(
    ("phrase", "found", "not_found"),
    [
        ("macro*", ["Macros!", "a macro", "MÁCROED"], ["amacro", "macr"]),
        ("big cat*", ["big, cats"], ["bigger cats"]),
        ("*sigh*", ["oh *sigh*"], ["sighs"]),
        ("f***", ["f*** it"], ["fine"]),
        ("*", ["a * b"], ["a b"]),
    ],
)
def test_a_star_takes_any_ending(phrase, found, not_found):
    assert [*filter(Phrases([phrase]).found_in, found + not_found)] == found


async def test_several_at_once(chat):
    assert "Blocked 3 phrases" in await chat.say('/block add wiki, macro*,\n"one, two", WIKI')
    assert await chat.say("/block list") == "Blocked:\n• WIKI\n• macro*\n• one, two"
    for line in ("two macros", "a wiki", "only one"):
        await chat.say(line)
    assert await texts(chat.bot.directory, "test:lounge") == ["only one"]
    assert await chat.say("/block remove one, two") == "Unblocked 1 phrase."
    assert "Erase 1 message" in await chat.say("/forget phrase onl*")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_a_list_goes_out_and_in_as_a_file(chat, encoding):
    saved = "café crème\r\n\r\none, two\r\n".encode(encoding)
    assert "Blocked 2 phrases" in await chat.say("/block import", file=("list.txt", saved))
    await chat.say("/block export")
    assert chat.replies[-1].file.rewound().read().decode() == "café crème\none, two\n"
    assert "Only a moderator" in await chat.say("/block export", by="bob")
    assert "Only a moderator" in await chat.say("/block import", by="bob", file=("a.txt", b"x"))


@pytest.mark.parametrize("data", [b"", b"ok\n" + b"x" * 201, bytes(range(256)) * 9])
async def test_a_bad_file_blocks_nothing(chat, data):
    assert "Blocked" not in await chat.say("/block import", file=("list.txt", data))
    assert await chat.say("/block list") == "Nothing is blocked."


async def test_help_explains_a_setting(chat):
    assert "without being addressed" in await chat.say("/help set chance")


def test_in_the_shell(burble):
    assert "Blocked 2 phrases" in burble("block", "b c", "a*")
    assert burble("block") == "a*\nb c\n"
    assert "ignoring 1 author" in burble("ignore", "discord:1")
    assert burble("ignore") == "discord:1\n"
