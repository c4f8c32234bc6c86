import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st
from phonenumbers import PhoneNumberFormat, PhoneNumberType

from burble import Babbler
from burble.text import cleaning
from burble.text.cleaning import clean, is_safe_to_say, redacted_file_name
from burble.text.detectors import unwanted_spans
from support.reading import read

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
    "DB_PASSWORD=hunter2",
    "PGPASSWORD=sunshine",
    "client_secret=opensesame",
    '{"password": "correct horse. Battery"}',
    "AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
    "apiKey: opensesame",
    "Authorization: Bearer opensesame",
    "--password opensesame",
    "my password is: hunter2xyz",
    "пароль: солнышко",
    "password for root is hunter22",
    '{\\"password\\": \\"opensesame\\"}',
    "<password>hunter22</password>",
    "WITH PASSWORD 'opensesame'",
    'password: str = "opensesame"',
    "passphrase: Correct Horse Battery",
    "admin:opensesame@dbhost",
    "curl -u admin:opensesame",
    "Tr0ub4dor3",
    "xkqjzpwmvnrtbyhgfdlscaeuioxkqjzp",
    "415-555-2671.bye",
    "4111_1111_1111_1111",
    "4111, 1111, 1111, 1111",
    "415·555·2671",
    "discord\\.gg/abcdef",
    "example**.com",
    "kremlin.ru.Then",
    "例子.中国是好网站",
    "550e8400-e29b-41d4-a716-446655440000",
    "EsTc LW2K PGiF wKEA 3As5 g5c4 BXwk qeeJ ZJV8 Q9fu gUMN UE4d",
    "VK7JG-NPHTM-C97JM-9MPGT-3V66T",
    "4111 1111 1111 1111",
    "4111-1111-1111-1111",
    "GB82 WEST 1234 5698 7654 32",
    "free-nitro.app",
    "example.website/abc",
    "this...example.com/x",
    "_www.example.com_",
    "EXAMPLE.CO.ZA",
    "get.example.sh/install",
    "пример.рф/путь",
    "ｅｘａｍｐｌｅ．ｃｏｍ",
    "exam\u200bple.c\ufe0fom",
    "203.0.113.7:25565",
    "203.0.113.7",
    "2001:db8::8a2e:370:7334",
    "612 34 56 78",
    "8 912 345-67-89",
    "447700900123",
    "06.12.34.56.78",
    "０９０－１２３４－５６７８",
    "٠٥٠ ١٢٣ ٤٥٦٧",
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
        "open README.md, run.sh, main.rs, libc.so.6, Main.java and photos.zip",
        "look at IMG_20240105_123456.jpg or backup-2024-01-05-1030.tar.gz",
        "see /etc/systemd/network/eth0.network",
        "kernel 6.1.0-18-amd64, 2.6.32.41, 120.0.6099.109 or 10.0.19045.3803",
        "install libgtk2.0-0_2.24.10-0ubuntu6_i386.deb",
        "on 15.01.2024, 1/15/24, 20240105 or 2024-01-05T10:30:00+01:00",
        "from 2019-2020, 10:30-11:45 on 2024-01-05 10:30:15",
        "some 1 000 000 people, or 12,345,678",
        "see icon@2x.png, MyReport2024Q3Final.docx or backup-20240115-1234.7z",
        "CVE-2021-44228 in 1861-1865, on 1789-07-14 from 0900-1730",
        "pi is 3.14159265",
        "error 0x80070005 again",
        "a cat <:cat:123456789012345678> at <t:1700000000:R>",
        "the key: practice",
        "I forgot my password :) again",
        "the router is at 192.168.1.1",
    ],
)
def test_ordinary_text_survives(ordinary):
    assert clean(ordinary) == ordinary


@pytest.mark.parametrize("unwanted", UNWANTED)
@pytest.mark.parametrize("around", ["请访问{}谢谢", "phone:{}"])
def test_is_removed_without_a_space_around_it(unwanted, around):
    assert unwanted[-7:] not in clean(around.format(unwanted))


def test_every_countrys_numbers_go():
    numbers = [
        phonenumbers.example_number_for_type(region, kind)
        for region in sorted(phonenumbers.SUPPORTED_REGIONS)
        for kind in (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE)
    ]
    styles = PhoneNumberFormat.E164, PhoneNumberFormat.INTERNATIONAL, PhoneNumberFormat.NATIONAL
    spelled = [phonenumbers.format_number(n, style) for n in numbers if n for style in styles]
    long_enough = [number for number in spelled if sum(map(str.isdigit, number)) >= 7]
    assert len(long_enough) > 1400
    assert [number for number in long_enough if clean(f"ring {number} today")] == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("reminds me of https://example.org", ""),
        ("reminds me of: <https://example.org>", ""),
        ("reminds me of... example.org/x", ""),
        ("reminds me of (https://example.org)", ""),
        ("ich denke dabei an example.de", ""),
        ("https://example.org is worth a look", ""),
        ("reminds me of - https://example.org", ""),
        ("go to (https://example.org) for more", ""),
        ("what a view - https://example.org", "what a view"),
        ("https://example.org <- what a day", "what a day"),
        ("a guide (https://example.org) would help", "a guide would help"),
        ("read [the guide](https://example.org) first", "read the guide first"),
        ("<@123> @here good morning @ann", "good morning ann"),
    ],
)
def test_no_stump_is_left(text, kept):
    assert clean(text) == kept


@pytest.mark.parametrize("size", [100, 1000])
def test_the_work_for_one_message_is_bounded(size, monkeypatch):
    passes = []
    monkeypatch.setattr(cleaning, "unwanted_spans", lambda t: passes.append(t) or unwanted_spans(t))
    for text in ("hey " + "@here " * size + "wake up", "[" * size + "a" + "](x://y)" * size):
        passes.clear()
        assert clean(text) == "" and len(passes) <= 2


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("WhatsApp Chat with +44 7700 900123.txt", "WhatsApp Chat with ….txt"),
        ("chat_447700900123.csv", "chat_….csv"),
        ("ann@example.org.json", "….json"),
        ("ann@example.com", "…"),
        ("log-2024-01-05.tar.gz", "log-2024-01-05.tar.gz"),
    ],
)
def test_a_files_name_keeps_no_contact(name, kept):
    assert redacted_file_name(name) == kept


@pytest.mark.parametrize("format_", ["lines", "prose"])
def test_a_file_hides_what_is_hidden_over_lines_and_sentences(format_):
    text = (
        "Look.\n```\nsecret one.\n\nSecret two.\n```\nThen. ||A secret. The secret\nbutler|| Fine."
    )
    babbler = Babbler()
    babbler.learn(text)
    kept = [clean(record.text) for record in read("a.txt", text, format=format_)]
    for learned in (kept, [babbler.speak() for _ in range(30)]):
        assert "Look." in " ".join(learned) and "secret" not in " ".join(learned).lower()


@pytest.mark.parametrize(
    "text",
    [
        "犯人は||secret\nsecret||",
        "|| secret\nsecret ||",
        "type ``` for code\nfine\n```\nsecret\n```",
        "~~~sh\nsecret\n~~~",
        "-----BEGIN KEY-----\nsecret\n-----END KEY-----",
    ],
)
def test_every_kind_of_block_is_hidden(text):
    assert "secret" not in " ".join(clean(record.text) for record in read("a.txt", text))


def test_a_stray_mark_hides_no_other_line():
    lines = ["use ``` for code", "a || b", "so ||sad", "the end"]
    assert [record.text for record in read("a.txt", "\n".join(lines))] == lines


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
