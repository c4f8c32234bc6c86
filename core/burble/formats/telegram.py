"""Telegram's result.json, for one chat or a whole account."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from burble.errors import FileError
from burble.formats import json_stream
from burble.formats.source import Reader, Source
from burble.formats.tables import label
from burble.formats.times import Times
from burble.text.hidden import PLACEHOLDER
from burble.types.record import Record, Skip

# Entities that are not speech, marked so that cleaning removes them like any others.
_HIDDEN = {"spoiler", "pre", "phone", "email", "bank_card"}
_MOST_CHATS = 100_000
_SIGNS = {"from", "from_id", "date_unixtime", "actor", "text_entities"}


def _is_account(source: Source) -> bool:
    return bool({"chats.list", "personal_information"} & json_stream.shape(source))


def _recognises(source: Source) -> bool:
    paths = json_stream.shape(source)
    signs = any(f"messages.item.{sign}" in paths for sign in _SIGNS)
    return _is_account(source) or (signs and "messages.item.type" in paths)


def _chats(source: Source) -> list[dict[str, Any]]:
    """The name, id and number of messages of each chat in an account."""
    chats: list[dict[str, Any]] = []
    for path, event, value in json_stream.events(source):
        if path == "chats.list.item" and event == "start_map":
            chats.append({"name": None, "id": None, "size": 0})
            if len(chats) > _MOST_CHATS:
                raise FileError(f"it holds more than {_MOST_CHATS:,} chats")
        elif chats and path in ("chats.list.item.name", "chats.list.item.id"):
            chats[-1][path.rpartition(".")[2]] = label(value)
        elif chats and path == "chats.list.item.messages.item":
            chats[-1]["size"] += event not in ("map_key", "end_map", "end_array")
    return chats


def _title(chat: dict[str, Any]) -> str:
    name = str(chat["name"] or "unnamed")
    return f"{name} ({chat['id']})" if chat["id"] else name


def _read(source: Source) -> Iterator[Record | Skip]:
    if not _is_account(source):
        has_id = "id" in json_stream.shape(source)
        id_ = label(next(json_stream.items(source, "id"))) if has_id else None
        yield from _convert(source, id_, json_stream.items(source, "messages.item"))
        return
    chats = _chats(source)
    messages = json_stream.items(source, "chats.list.item.messages.item")
    for chat in chats:
        own = islice(messages, chat["size"])
        if source.options.wants_chat(_title(chat)):
            yield from _convert(source, chat["id"], own)
        for _ in own:
            pass


def _convert(source: Source, chat: object, messages: Iterator[Any]) -> Iterator[Record | Skip]:
    times = Times(source)

    def scoped(number: object) -> str | None:
        """Telegram numbers each chat's messages from 1."""
        return f"telegram:{chat}:{label(number)}" if chat and number else label(number)

    def convert(message: dict[str, Any]) -> Record | Skip:
        if message["type"] != "message":
            return Skip("system notices")
        if "forwarded_from" in message:
            return Skip("forwarded")
        if "via_bot" in message or "inline_bot_buttons" in message:
            return Skip("from bots")
        parts = message["text"] if isinstance(message["text"], list) else [message["text"]]
        user, name = label(message.get("from_id")), label(message.get("from"))
        return Record(
            "".join(_spell(part, source.options.filters) for part in parts),
            scoped(message.get("id")),
            f"telegram:{user}" if user else name,
            name if user else None,
            times.parse(message.get("date_unixtime") or message.get("date")),
            scoped(message.get("reply_to_message_id")),
        )

    return json_stream.convert_each(messages, convert)


def _spell(part: Any, filters: bool) -> str:
    if isinstance(part, str):
        return part
    return PLACEHOLDER if filters and part["type"] in _HIDDEN else json_stream.string(part["text"])


telegram = Reader(
    "Telegram",
    _recognises,
    _read,
    rank=1,
    chats=lambda s: [*map(_title, _chats(s))] if _is_account(s) else s.as_chat(),
    owns_archive=lambda source: bool(source.archive) or _is_account(source),
)
