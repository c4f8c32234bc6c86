"""Exports of whole workspaces and accounts, and logs from every part of the world."""

import json
from datetime import UTC, datetime

import pytest
from babel import Locale
from babel.dates import format_date, format_skeleton

from burble import FileError, ReadOptions, Report
from burble.formats.reading import read_batches
from support.reading import encoded, read, read_with_report, said, zipped
from support.talk import as_file

NOON = 1_705_320_000  # 2024-01-15 12:00 UTC
MOMENTS = [
    datetime(2024, 10, 13 + n, hour, 5, tzinfo=UTC) for n, hour in enumerate([0, 9, 12, 15, 21])
]


def post(second, text, user="U1", **more):
    return {"type": "message", "user": user, "text": text, "ts": f"{NOON + second}.000100", **more}


SLACK = {
    "channels.json": [{"id": "C1", "name": "garden"}],
    "users.json": [{"id": "U1", "real_name": "Ann"}, {"id": "U2", "name": "bob"}],
    "garden/2024-01-15.json": [
        post(9, "<@U1>: ask <@U1> in <#C1|garden>", "U2", thread_ts=f"{NOON}.000100"),
        post(0, "roses &amp; &lt;weeds&gt;"),
        post(1, "<@U2> has joined the channel", subtype="channel_join"),
        post(2, "Build passed", bot_id="B1"),
    ],
    "garden/2024-01-16.json": [],
    "D1/2024-01-15.json": [post(3, "between us")],
}


def test_slack():
    with pytest.raises(FileError, match=r"2 chats.*D1, garden"):
        read("team.zip", zipped(SLACK))
    first, second = read("team.zip", zipped(SLACK), chats=("garden",))
    assert (first.text, first.author, first.name, first.time) == (
        "roses & <weeds>",
        "slack:U1",
        "Ann",
        NOON,
    )
    assert (second.text, second.reply_to, second.previous) == (
        "ask Ann in garden",
        first.id,
        first.id,
    )


def test_messenger_and_instagram():
    def sent(second, text, name="Zoë", **more):
        sender, content = (words.encode().decode("latin-1") for words in (name, text))
        return {
            "sender_name": sender,
            "timestamp_ms": 1000 * (NOON + second),
            "content": content,
            **more,
        }

    messages = [
        sent(9, "Reacted 😀 to your message "),
        sent(8, "Zoë named the group Tea."),
        sent(7, "The video call ended.", call_duration=0),
        sent(0, "it’s déjà vu 😀", "Bob"),
        sent(0, "café?"),
    ]
    files = {
        f"messages/inbox/{folder}/message_1.json": {"participants": [], "messages": messages}
        for folder in ("tea_12", "bob_34")
    } | {"comments.json": [{"text": "not a chat"}]}
    with pytest.raises(FileError, match=r"bob \(34\), tea \(12\)"):
        read("me.zip", zipped(files))
    assert said("me.zip", zipped(files), chats=("tea",)) == [
        ("Zoë", NOON, "café?"),
        ("Bob", NOON, "it’s déjà vu 😀"),
    ]


def test_discord_chat_exporters_text():
    rule = "=" * 62
    entries = [
        "[15.01.2024 12:00] ann (pinned)\ntwo\n\n[not a stamp] lines\n\n{Attachments}\nhttps://a.example/b",
        "[15.01.2024 12:01] bob\nPinned a message.",
        "[15.01.2024 12:02] bob\n\n{Embed}\nA title",
    ]
    content = "\n\n".join(
        [f"{rule}\nGuild: G\nChannel: c\n{rule}", *entries, f"{rule}\nExported 3"]
    )
    assert said("c.txt", content) == [("ann", NOON, "two [not a stamp] lines")]


def test_a_translated_data_package_keeps_its_author():
    files = {
        "Konto/user.json": {"id": "7", "username": "ann"},
        "Nachrichten/c1/channel.json": {},
        "Nachrichten/c1/messages.json": [{"Contents": "hallo"}],
    }
    assert said("p.zip", zipped(files)) == [("discord:7", None, "hallo")]


def test_any_archive_of_several_chats_asks_but_days_and_books_do_not():
    with pytest.raises(FileError, match="2 chats"):
        read("a.zip", zipped({"ann.json": [{"text": "hi"}], "bob.csv": "text\nhi"}))
    days = {f"#tea/2024-01-{day}.log": "12:00 <ann> hi" for day in (15, 16)}
    assert len(read("a.zip", zipped(days | {"a.txt": "one", "b.txt": "two"}))) == 4


def test_an_old_telegram_escape():
    chat = {"messages": [{"type": "message", "from": "Ann", "text": "ESC and \\x41"}]}
    content = json.dumps(chat).replace("ESC", "\\x1B")
    assert [record.text for record in read("result.json", content)] == ["\x1b and \\x41"]


@pytest.mark.parametrize(
    "locale",
    ["ar", "bg", "de", "el", "es", "fr_CA", "hi", "hu", "ja", "ko", "th", "tr", "zh_Hant"],
)
@pytest.mark.parametrize("clock", ["Hm", "hm"])
def test_times_as_a_locale_writes_them(locale, clock):
    def stamps(length):
        joined = Locale.parse(locale).datetime_formats["short"].replace("'", "")
        parts = (
            (format_skeleton(clock, t, locale=locale), format_date(t, length, locale))
            for t in MOMENTS
        )
        return [joined.format(*part) for part in parts]

    expected = [moment.timestamp() for moment in MOMENTS]
    chat = "\n".join(f"{stamp} - Ann: hello" for stamp in stamps("short"))
    assert [record.time for record in read("chat.txt", chat)] == expected
    sheet = "\n".join(["time\ttext", *(f"{stamp}\thello" for stamp in stamps("medium"))])
    assert [record.time for record in read("a.tsv", sheet)] == expected


@pytest.mark.parametrize(
    "stamp",
    [
        "15/1/2567 BE, 12:00",
        "15/1/67 12:00",
        "12:00, 15/01/2024",
        "۱۴۰۲/۱۰/۲۵،‏ ۱۲:۰۰",
        "١٤٤٥/٧/٣ هـ، ١٢:٠٠ م",
        "113/1/15 中午12:00",
    ],
)
def test_other_calendars(stamp):
    assert said("chat.txt", f"[{stamp}] Ann: hello") == [("Ann", NOON, "hello")]


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("Ann: là <Ce message a été modifié>", "là"),
        ("Ann: <Medien ausgeschlossen>\nour roses", "our roses"),
        ("Ann: ubuntu 5.10 (breezy)", "ubuntu 5.10 (breezy)"),
        ("Mum of the bride: <hugs you>", "<hugs you>"),
        ("Ann: I <3 you, use <b>", "I <3 you, use <b>"),
        ("Ann: plans:\n16/01/2024 10:00: dig", "plans: 16/01/2024 10:00: dig"),
        ('Ann "Boss" de la Cruz: hello', "hello"),
        ("Ann: ubicación: https://maps.google.com/?q=1,2", None),
        ("Ann: Вы удалили данное сообщение", None),
        ("Ann: UMFRAGE:\nTee?\nOPTION: ja (2 Stimmen)", None),
        ("Ann hat die Gruppe in der Community hinzugefügt: Garten", None),
        ('Ann changed it to "Tea: more"', None),
    ],
)
def test_what_is_speech_on_whatsapp(entry, text):
    content = f"15/01/2024, 12:00 - Bob: hi\n15/01/2024, 12:00 - {entry}"
    assert [words for *_, words in said("chat.txt", content)] == ["hi", *filter(None, [text])]


def test_ios_marks_what_the_app_wrote():
    entries = ["Ann: \u200eAppel manqué", "Ann: a \u200eb"]
    lines = [f"[15/01/2024 12:00:00] {entry}" for entry in entries]
    lines.append("\u200e[15/01/2024 12:00:00] Ann: our roses \u200eimage absente")
    assert [r.text for r in read("chat.txt", "\n".join(lines))] == ["a \u200eb", "our roses"]


@pytest.mark.parametrize(
    ("log", "time"),
    [
        ("Session Start: Mon Jan 15 09:00:00 2024\n[12:00] <ann> hi", NOON),
        ("**** BEGIN LOGGING AT Sun Dec 31 09:00:00 2023\njanv. 15 12:00:00 <ann>\thi", NOON),
        ("[15/01/2024 1:00:00 PM +0100] <@ann> hi", NOON),
        ("(12:00) <ann> hi", None),
        ("<ann> hi", None),
    ],
)
def test_irc_with_any_stamp(log, time):
    assert said("a.log", log) == [("ann", time, "hi")]


@pytest.mark.parametrize(
    "layout",
    [
        "Ann, [15.01.2024 12:0{n}]\n{text}\n",
        "[Ann] [午後 3:0{n}] {text}",
        "12:0{n}\tAnn\t{text}",
        "Mon, Jan 15, 2024, 12:0{n}:00 - Ann: {text}",
        "Ann Lind — Today at 3:0{n} PM\n{text}",
        "{n}\n00:00:0{n},000 --> 00:00:09,000\n{text}\n",
        "170532000{n} Ann: {text}",
        "{n}\tAnn\t{text}",
    ],
)
def test_an_unknown_structure_is_refused(layout):
    content = "\n".join(layout.format(n=n, text="the roses need water") for n in range(3))
    with pytest.raises(FileError, match="format option"):
        read("a.txt", content)
    assert read("a.txt", content, format="lines")


def test_talk_about_times_is_no_log():
    assert (
        len(read("a.txt", "see you at 10:30\nor at 11:15 then\nfine by me\n15.01.2024 it is")) == 4
    )


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"messages": []}'])
def test_an_empty_json_file_has_no_messages(content):
    with pytest.raises(FileError, match="no messages"):
        read("a.json", content)


def test_a_file_that_yields_nothing_fails():
    with pytest.raises(FileError, match="skipped: 2 from bots"):
        read("a.log", "12:00 <teabot> one\n12:01 <teabot> two")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Завтра утром мы будем поливать розы в саду возле старого дома", "koi8-r"),
        ("明日の朝は庭でみんなと一緒にばらに水をやりましょう", "euc-jp"),
        ("Jutro rano będziemy podlewać róże w ogrodzie koło środka", "cp1250"),
    ],
)
def test_encodings(text, encoding):
    assert [record.text for record in read("a.txt", text.encode(encoding))] == [text]


def test_a_stray_byte_garbles_nothing():
    content = "schöne Grüße\n".encode() * 5 + b"die T\xfcr"
    with pytest.raises(FileError, match="--encoding utf-8"):
        read("a.txt", content)
    records, _ = read_with_report("a.txt", content, encoding="utf-8")
    assert records[0].text == "schöne Grüße"


async def test_a_no_break_space_does_not_hide_an_author(directory):
    brain = await directory.brain("room")
    await brain.train.files([as_file([{"author": "Ann\xa0Lind", "text": "hello"}])])
    assert (await brain.forget.user("Ann Lind")).count == 1


def in_folder(folder, files, **options):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(content))
    return [
        r.text for batch in read_batches([folder], ReadOptions(**options), Report()) for r in batch
    ]


def test_a_folder_asks_too_and_an_export_hides_only_its_own_files(tmp_path):
    def chat(name):
        return zipped(
            {"_chat.txt": f"[15/01/2024 12:00:00] Ann: hi {name}", "notes.txt": "attached"}
        )

    files = {"mum.zip": chat("mum"), "club.zip": chat("club"), "book.txt": "a line"}
    with pytest.raises(FileError, match="2 chats"):
        in_folder(tmp_path, files)
    assert in_folder(tmp_path, files, chats=("club.zip/_chat",)) == ["a line", "hi club"]


def test_messengers_oldest_part_comes_first(tmp_path):
    def part(number):
        sent = {
            "sender_name": "Will Lee",
            "timestamp_ms": NOON - number,
            "content": f"Will do{number}.",
        }
        return {"participants": [], "messages": [sent]}

    files = {f"tea_1/message_{number}.json": part(number) for number in (1, 2, 10)}
    assert in_folder(tmp_path, files) == ["Will do10.", "Will do2.", "Will do1."]


def test_few_foreign_lines_are_enough_to_tell_the_encoding():
    lines = ["12:00 <ann> just plain talk here"] * 2000 + [
        "12:00 <bob> завтра утром будем поливать розы в саду"
    ] * 3
    assert read("a.log", "\n".join(lines).encode("koi8-r"))[-1].text.endswith("в саду")


def test_a_new_year_does_not_put_the_year_first_and_midnight_begins_a_day():
    chat = "\n".join(f"{day}, 12:00 - Ann: hi" for day in ("15/11/23", "15/01/24"))
    assert said("chat.txt", chat)[1][1] == NOON
    assert said("2024-01-14.log", "[23:58] <a> one\n[00:00] <a> two")[1][1] == NOON - 12 * 3600
