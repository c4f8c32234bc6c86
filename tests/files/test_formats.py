"""Each format gives people's speech and nothing else."""

import gzip
import json

import pytest

from burble import FileError
from support.reading import read, read_with_report, said, zipped

ANN, NOON = "123456789012345678", 1_705_320_000  # 2024-01-15 12:00 UTC


def exported(number, text, kind="Default", bot=False, **more):
    author = {"id": ANN, "name": "ann", "isBot": bot}
    return {
        "id": f"9000000000{number}",
        "type": kind,
        "timestamp": "2024-01-15T13:00:00+01:00",
        "content": text,
        "author": author,
        **more,
    }


def test_discord_chat_exporter_json():
    messages = [
        exported(1, "hello"),
        exported(2, "Pinned a message.", "ChannelPinnedMessage"),
        exported(3, "beep", bot=True),
        {"id": "broken"},
        exported(4, "hi back", "Reply", reference={"messageId": "90000000001"}),
    ]
    records, report = read_with_report("a.json", {"guild": {}, "channel": {}, "messages": messages})
    assert [(r.text, r.id, r.author, r.time, r.reply_to) for r in records] == [
        ("hello", "90000000001", f"discord:{ANN}", NOON, None),
        ("hi back", "90000000004", f"discord:{ANN}", NOON, "90000000001"),
    ]
    assert report.skipped == {"system notices": 1, "from bots": 1, "malformed": 1}
    assert report.problems == ["a.json, record 4: malformed."]


@pytest.mark.parametrize("date", ["2024-01-15T12:00:00.0000000+00:00", "15-Jan-24 12:00 PM"])
def test_discord_chat_exporter_csv(date):
    rows = [
        f'"{ANN}","ann","{date}","{text}","",""' for text in ("two\nlines", "Joined the server.")
    ]
    content = "\n".join(["AuthorID,Author,Date,Content,Attachments,Reactions", *rows])
    assert said("a.csv", content) == [(f"discord:{ANN}", NOON, "two lines")]


@pytest.mark.parametrize("folder", ["messages", "Messages"])
def test_discords_data_package_asks_which_chats(folder):
    files = {
        "account/user.json": {"id": ANN, "username": "ann"},
        "README.txt": "About this package",
    }
    for number, channel in enumerate([{"name": "general"}, {}]):
        files[f"{folder}/c{number}/channel.json"] = channel
        message = {
            "ID": 1 << 60 | number,
            "Timestamp": "2024-01-15 12:00:00",
            "Contents": f"in {number}",
        }
        files[f"{folder}/c{number}/messages.json"] = [message]
    with pytest.raises(FileError, match=r"2 chats.*general \(0\), private chat \(1\)"):
        read("p.zip", zipped(files))
    [record] = read("p.zip", zipped(files), chats=("general",))
    assert (record.text, record.id, record.author) == ("in 0", str(1 << 60), f"discord:{ANN}")
    assert len(read("p.zip", zipped(files), chats=("all",))) == 2


def test_element():
    def event(id_, content, sender="@ann:x.org", kind="m.room.message"):
        return {
            "type": kind,
            "event_id": id_,
            "sender": sender,
            "origin_server_ts": NOON * 1000,
            "content": content,
        }

    def edit(text):
        return {
            "m.new_content": {"body": text},
            "m.relates_to": {"rel_type": "m.replace", "event_id": "$1"},
        }

    answer = {"m.relates_to": {"m.in_reply_to": {"event_id": "$1"}}}
    events = [
        event("$0", {"membership": "join"}, kind="m.room.member"),
        event("$1", {"msgtype": "m.text", "body": "frist"}),
        event("$2", edit("first")),
        event("$3", edit("forged"), "@eve:x.org"),
        event("$4", {"msgtype": "m.text", "body": "> <@ann:x.org> first\n\nsecond", **answer}),
        event("$5", {"msgtype": "m.notice", "body": "beep"}),
        event("$6", {}),
        event("$7", {"msgtype": "m.bad.encrypted", "body": "Unable to decrypt"}),
    ]
    files = {"export.json": {"room_name": "r", "messages": events}, "files/notes.txt": "attached"}
    assert [(r.id, r.text, r.author, r.reply_to) for r in read("e.zip", zipped(files))] == [
        ("$1", "first", "matrix:@ann:x.org", None),
        ("$4", "second", "matrix:@ann:x.org", "$1"),
    ]


def test_telegram():
    base = {"type": "message", "date_unixtime": str(NOON), "from": "Ann", "from_id": "user1"}
    messages = [
        {"id": 1, "type": "service", "text": ""},
        base | {"id": 2, "text": ["very ", {"type": "bold", "text": "bold"}]},
        base | {"id": 3, "text": "theirs", "forwarded_from": "Eve"},
    ]
    chat = {"name": "Family", "id": 7, "messages": messages}
    assert said("result.json", chat) == [("telegram:user1", NOON, "very bold")]
    account = {
        "chats": {
            "list": [{"name": "Work", "id": 8, "messages": [base | {"id": 2, "text": "no"}]}, chat]
        }
    }
    with pytest.raises(FileError, match="Work"):
        read("result.json", account)
    assert read("result.json", account, chats=("family",)) == read("result.json", chat)


@pytest.mark.parametrize(
    "stamp",
    [
        "1/15/24, 12:00 - ",
        "15.01.24, 12:00 - ",
        "[15/01/2024, 12:00:00\u202fPM] ",
        "\u200e[2024-01-15 12:00:00] ",
        "15/1/24 12:00 p. m. - ",
        "2024/1/15 中午12:00 - ",
        "[2024. 1. 15. 오후 12:00:00] ",
        "15/01/2024 à 12:00\xa0- ",
        "15.1.2024 klo 12.00 - ",
    ],
)
def test_whatsapp(stamp):
    entries = [
        "Ann created this group",
        "Ann: IMG-1.jpg (file attached)\nsee you\nat nine",
        "Bob: Cy Smith.vcf (file attached)",
        "Bob: <Media omitted>",
        "Bob: This message was deleted",
    ]
    assert said("chat.txt", "\n".join(stamp + entry for entry in entries)) == [
        ("Ann", NOON, "see you at nine")
    ]


def test_an_ambiguous_day_and_month_is_never_guessed():
    content = "01/02/24, 12:00 - Ann: hello"
    with pytest.raises(FileError, match="dmy or mdy"):
        read("chat.txt", content)
    assert said("chat.txt", content, dates="dmy")[0][1] == NOON + 17 * 86400
    assert said("chat.txt", content + "\n01/15/24, 12:00 - Ann: later")[0][1] == NOON - 13 * 86400


@pytest.mark.parametrize(
    "lines",
    [
        [
            "12:00 <@ann> \x0304any\x03 ideas",
            "12:01 -!- cy has joined",
            "12:02 < bob> ann: try again",
        ],
        [
            "2024-01-15 12:00:00\t@ann\tany ideas",
            "2024-01-15 12:01:00\t-->\tcy joined",
            "2024-01-15 12:02:00\tbob\tann: try again",
        ],
        ["[12:00] <ann> any ideas", "=== cy is now known as di", "[12:02:03] <bob> ann, try again"],
    ],
)
def test_irc(lines):
    question, answer = read("a.log", "\n".join(lines))
    assert [(r.author, r.text) for r in (question, answer)] == [
        ("ann", "any ideas"),
        ("bob", "try again"),
    ]
    assert answer.reply_to == question.id


def test_a_gutenberg_book_loses_its_licence_and_its_wrapping():
    book = """This eBook is for the use of anyone.

*** START OF THE PROJECT GUTENBERG EBOOK TEST ***

The miller had a very old
grey cat. It slept all day.

*** END OF THE PROJECT GUTENBERG EBOOK TEST ***
Please donate."""
    assert [r.text for r in read("b.txt", book)] == [
        "The miller had a very old grey cat.",
        "It slept all day.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.txt", "one two\n\nthree\n", {}),
        ("a.trn", "# a comment\none two\nthree", {}),
        ("a.json", [{"message": "one two", "attachments": []}, {"message": "three"}], {}),
        (
            "a.json",
            {"state_size": 2, "chain": "[]", "parsed_sentences": [["one", "two"], ["three"]]},
            {},
        ),
        ("a.json", {"data": [{"Content": "one two"}, {"Content": "three"}]}, {}),
        ("a.jsonl.gz", gzip.compress(b'{"text": "one two"}\nbroken\n{"text": "three"}'), {}),
        ("a.csv", "n,line\n1,one two\n2,three", {"column": "line"}),
        ("a.csv", "one two\nthree", {"format": "lines"}),
    ],
)
def test_simple_formats(name, content, options):
    assert [record.text for record in read(name, content, **options)] == ["one two", "three"]


SHEET = """author,time,text
Zoë,2024-01-15 12:00,café crème à côté
Björn,2024-01-15 12:00,it’s “naïve” – déjà vu
"""


@pytest.mark.parametrize(
    "saved",
    [
        *(SHEET.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        SHEET.replace("\n", "\r\n"),
        SHEET.replace(",", ";"),
        SHEET.replace(",", "\t"),
        "Our chat,,\n\n" + SHEET.replace("\nB", "\n,,\nB"),
        SHEET.replace("author,time,text", "AUTHOR, Time ,Text"),
        SHEET.replace("2024-01-15", "15.01.2024"),
        SHEET.replace("time", "date,time").replace("2024-01-15 ", "15/1/24,"),
        SHEET.replace("2024-01-15 12:00", "45306.5"),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(saved):
    assert read("a.csv", saved) == read("a.csv", SHEET)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "picture"),
        ("a.txt", b"%PDF-1.4\n1 0 obj\n<< >>\nendobj", "PDF"),
        ("a.json", {"users": [{"age": 3}]}, "unknown JSON shape"),
        ("a.json", {"state_size": 2, "chain": "[]", "parsed_sentences": None}, "only counts"),
        ("a.json", json.dumps([{"text": "cut"}])[:-4], "broken"),
        ("a.docx", zipped({"[Content_Types].xml": "x"}), "office document"),
        ("a.txt", "12:00 | ann | hi\n12:01 | bob | yo", "unknown layout"),
        ("a.csv", "time,text\nsoon,hi", "line 2: with an unreadable time"),
        ("a.txt", "", "no messages"),
    ],
)
def test_what_is_not_talk_is_refused_by_name(name, content, named):
    with pytest.raises(FileError, match=named):
        read(name, content)


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_stray_quote_swallows_no_rows(separator):
    texts = ['"hello there', "plain", '"quoted"', "last"]
    content = "\n".join(f"ann{separator}{text}" for text in texts)
    records = read("a.csv", f"author{separator}text\n{content}")
    assert [record.text for record in records] == ['"hello there', "plain", "quoted", "last"]


def test_talk_that_mentions_column_names_is_no_table():
    assert len(read("a.txt", "hello there\nmessage, user\nfoo bar\nbaz, x, y")) == 4


def test_an_irc_log_is_dated_by_its_name_or_its_own_lines():
    line = "[12:00] <talbot> hi"
    assert said("2024-01-15.log", line) == [("talbot", NOON, "hi")]
    assert said("a.log", f"--- Log opened Mon Jan 15 09:00:00 2024\n{line}")[0][1] == NOON
