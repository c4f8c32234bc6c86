"""DiscordChatExporter's JSON and CSV, and the data package that Discord sends a person."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from burble.formats import json_stream, tables
from burble.formats.source import Reader, Source
from burble.formats.times import Times
from burble.types.record import Record, Skip

# The CSV has no message types, so the exporter's own wording gives its notices away.
_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|(?:Added|Removed) a recipient"
    r"|(?:Added|Removed) .{1,40} (?:to|from) the group|Left the group|Changed the channel icon"
    r"|Started a call(?: that lasted [\d,]+ minutes)?)\.|Changed the channel name[:.].*"
).fullmatch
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
        user = next((v for k, v in row.items() if tables.plain_name(k) == "authorid"), "").strip()
        if user.isdigit():  # a spreadsheet may have rounded it to 1.2E+17
            record.name, record.author = record.author, f"discord:{user}"
        return record

    for item in tables.convert_rows(source, convert):
        yield Skip("system notices") if isinstance(item, Record) and _NOTICE(item.text) else item


def _document(source: Source | None) -> dict[str, Any]:
    found = next(json_stream.items(source, ""), None) if source else None
    return found if isinstance(found, dict) else {}


def _channel_title(source: Source) -> str:
    channel = _document(source.beside("channel.json"))
    number = PurePosixPath(source.name).parent.name.removeprefix("c")
    return f"{channel.get('name') or 'private chat'} ({number})"


def _read_package(source: Source) -> Iterator[Record | Skip]:
    if not source.options.wants_chat(_channel_title(source)):
        return
    owner = _document(source.beside("../../account/user.json"))
    author = f"discord:{tables.label(owner.get('id'))}"
    is_json = source.suffix == ".json"
    if is_json and source.head.strip() == "[]":
        return
    for item in (tables.json_table if is_json else tables.csv_table).read(source):
        if isinstance(item, Record) and "id" in owner:
            item.author, item.name = author, tables.label(owner.get("username"))
        yield item


exporter_json = Reader(
    "DiscordChatExporter JSON",
    lambda source: {"guild", "channel", "messages"} <= json_stream.shape(source),
    _read_exporter_json,
)
exporter_csv = Reader("DiscordChatExporter CSV", _is_exporter_csv, _read_exporter_csv, rank=25)
package = Reader(
    "Discord data package",
    lambda source: bool(_PACKAGE_FILE(source.name) and source.beside("channel.json")),
    _read_package,
    rank=-10,
    chats=lambda source: [_channel_title(source)],
    owns_archive=lambda _: True,
)
