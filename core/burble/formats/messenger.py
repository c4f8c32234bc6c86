"""Messenger's and Instagram's exports: a folder for each chat, with its newest message first."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from burble.formats import json_stream
from burble.formats.source import Reader, Source
from burble.formats.tables import label
from burble.formats.times import Times
from burble.types.record import Record, Skip

_SPEECH = ("Generic", "Share", "text", "link")  # of the types
_NOT_SAID = ("is_unsent", "isUnsent", "call_duration", "missed", "users")
# Meta files these as messages, with nothing else to tell them by.
_NOTICE = re.compile(
    r"(?:\S+ )?(?:[Ll]iked a message|[Rr]eacted \S+ to your message) ?"
    r"|(?:You|A contact) (?:named the group|sent an? \w+|left the group|set .* nickname).*\."
    r"|The \w+ call ended\.|You are now connected on Messenger\.?"
).fullmatch


def _recognises(source: Source) -> bool:
    paths = json_stream.shape(source)
    signs = {"thread_path", "threadName", "messages.item.sender_name", "messages.item.senderName"}
    return "participants" in paths and bool(signs & paths)


def _mended(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character of its own."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text


def _is_notice(text: str, author: str) -> bool:
    """Such as "Ann named the group Tea.", in any language."""
    first_name = author.partition(" ")[0]
    is_about_them = text.startswith(f"{first_name} ") and text.endswith(".")
    return bool(_NOTICE(text)) or (is_about_them and text.count(" ") > 2)


def _read(source: Source) -> Iterator[Record | Skip]:
    times = Times(source)

    def convert(message: dict[str, Any]) -> Record | Skip:
        text = _mended(json_stream.string(message.get("content") or message.get("text") or ""))
        author = _mended(label(message.get("sender_name") or message["senderName"]) or "")
        if not text or any(message.get(key, False) is not False for key in _NOT_SAID):
            return Skip("media and placeholders")
        if message.get("type", "Generic") not in _SPEECH or _is_notice(text, author):
            return Skip("system notices")
        return Record(
            text,
            author=author,
            time=times.parse(message.get("timestamp_ms") or message["timestamp"]),
        )

    messages = json_stream.items(source, "messages.item")
    return json_stream.in_spoken_order(
        messages, convert, newest_first="threadName" not in json_stream.shape(source)
    )


def _chats(source: Source) -> list[str]:
    """A folder is named as the chat, with a number: tea_123."""
    if "threadName" in json_stream.shape(source):
        return source.as_chat()
    return [
        re.sub(r"_(\w+)$", r" (\1)", folder.rpartition("/")[2]) for folder in source.as_folder()
    ]


messenger = Reader(
    "Messenger or Instagram",
    _recognises,
    _read,
    chats=_chats,
    part=lambda source: -int((re.findall(r"_(\d{1,6})\.json$", source.name) or [0])[0]),
    owns_archive=lambda source: bool(_chats(source)),
)
