"""DiscordChatExporter's JSON, CSV and text, and the data package that Discord sends a person."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from burble.formats import json_stream, tables
from burble.formats.entries import Entry, read_entries
from burble.formats.source import Reader, Source
from burble.formats.times import CLOCK, Times
from burble.types.record import Record, Skip

# Its CSV and text have no message types, so the exporter's own wording gives its notices away.
_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|(?:Added|Removed) a recipient"
    r"|(?:Added|Removed) .{1,40} (?:to|from) the group|Left the group|Changed the channel icon"
    r"|Started a call(?: that lasted [\d,]+ minutes)?)\.|Changed the channel name[:.].*"
).fullmatch
_TEXT_HEADER = re.compile(r"\s*={20,}\s+Guild: ").match
_TEXT_ENTRY = re.compile(
    rf"\[(?P<stamp>(?=[^\]]*{CLOCK})[^\]]{{12,60}})\] (?P<author>.+?)(?: \(pinned\))?$"
).match
_TEXT_EXTRAS = re.compile(
    r"\{(?:Attachments|Embed|Stickers|Reactions|Forwarded Message)\}$|={62}$"
).match
_PACKAGE_FILE = re.compile(r"(?:^|/)c?\d+/messages\.(?:json|csv)$", re.IGNORECASE).search


def _read_exporter_json(source: Source) -> Iterator[Record | Skip]:
    times = Times(source)

    def convert(message: dict[str, Any]) -> Record | Skip:
        author = message["author"]
        if message["type"] not in ("Default", "Reply"):
            return Skip("system notices")
        if author.get("isBot"):
            return Skip("from bots")
        return Record(
            json_stream.string(message["content"]),
            tables.label(message["id"]),
            tables.label(f"discord:{author['id']}"),
            tables.label(author.get("name")),
            times.parse(message["timestamp"]),
            tables.label((message.get("reference") or {}).get("messageId")),
        )

    return json_stream.convert_each(json_stream.items(source, "messages.item"), convert)


def _is_exporter_csv(source: Source) -> bool:
    sheet = tables.find_sheet(source)
    return bool(
        sheet and {"authorid", "date", "content"} <= {*map(tables.plain_name, sheet.header)}
    )


def _read_exporter_csv(source: Source) -> Iterator[Record | Skip]:
    def convert(columns: tables.Columns, row: dict[str, str]) -> Record:
        record = columns.record(row)
        user = next((v for k, v in row.items() if tables.plain_name(k) == "authorid"), "")
        user = user.strip().removesuffix(".0")
        if user.isdigit():  # a spreadsheet may have rounded it to 1.2E+17
            record.name, record.author = record.author, f"discord:{user}"
        return record

    for item in tables.convert_rows(source, convert):
        yield Skip("system notices") if isinstance(item, Record) and _NOTICE(item.text) else item


def _text_message(entry: Entry) -> Record | Skip:
    text = "\n".join(takewhile(lambda line: not _TEXT_EXTRAS(line), entry.below))
    if _NOTICE(text):
        return Skip("system notices")
    return Record(text, author=entry.head["author"]) if text else Skip("media and placeholders")


def _document(source: Source | None) -> dict[str, Any]:
    found = next(json_stream.items(source, ""), None) if source else None
    return found if isinstance(found, dict) else {}


def _channel_title(source: Source) -> str:
    channel = _document(source.beside("channel.json"))
    number = PurePosixPath(source.name).parent.name.removeprefix("c")
    return f"{channel.get('name') or 'private chat'} ({number})"


def _read_package(source: Source) -> Iterator[Record | Skip]:
    owner = _document(source.beside("../../*/user.json"))
    author = f"discord:{tables.label(owner.get('id'))}"
    for item in (tables.json_table if source.suffix == ".json" else tables.csv_table).read(source):
        if isinstance(item, Record) and "id" in owner:
            item.author, item.name = author, tables.label(owner.get("username"))
        yield item


exporter_json = Reader(
    "DiscordChatExporter JSON",
    lambda source: {"guild", "channel", "messages"} <= json_stream.shape(source),
    _read_exporter_json,
)
exporter_csv = Reader("DiscordChatExporter CSV", _is_exporter_csv, _read_exporter_csv, rank=25)
exporter_text = Reader(
    "DiscordChatExporter text",
    lambda source: bool(_TEXT_HEADER(source.head)),
    lambda source: read_entries(source, _TEXT_ENTRY, _text_message),
)
package = Reader(
    "Discord data package",
    lambda source: bool(_PACKAGE_FILE(source.name) and source.beside("channel.json")),
    _read_package,
    rank=-10,
    chats=lambda source: [_channel_title(source)],
    owns_archive=lambda _: True,
)
