"""A Slack workspace's export: a folder for each chat, and in it a file for each day."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from burble.formats import json_stream
from burble.formats.source import Reader, Source
from burble.formats.tables import label
from burble.types.record import Record, Skip

_SPEECH = (None, "thread_broadcast", "file_share")  # of the subtypes
_MARKUP = re.compile(r"<([@#!]?)([^<>|]{0,2000})(?:\|([^<>]{0,2000}))?>")
_ADDRESS = re.compile(r"\A(?:\s*<[@!][^<>]{1,100}>[:,]?)+")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json$").search


def _recognises(source: Source) -> bool:
    paths = json_stream.shape(source)
    return {"item.ts", "item.type"} <= paths or bool(
        _DAY_FILE(source.name) and source.beside("../channels.json")
    )


@lru_cache(maxsize=1)
def _people(users: Source | None) -> dict[str | None, str | None]:
    listed = json_stream.items(users, "item") if users else ()
    return {
        label(user.get("id")): label(user.get("real_name") or user.get("name"))
        for user in listed
        if isinstance(user, dict)
    }


def _read(source: Source) -> Iterator[Record | Skip]:
    names = _people(source.beside("../users.json"))

    def spell(markup: re.Match[str]) -> str:
        """A link stays its address, for the filters to remove."""
        kind, target, shown = markup.groups()
        return (names.get(target) if kind == "@" else None) or (shown or "" if kind else target)

    def convert(message: dict[str, Any]) -> Record | Skip:
        if "bot_id" in message or message.get("user") == "USLACKBOT":
            return Skip("from bots")
        if message["type"] != "message" or message.get("subtype") not in _SPEECH:
            return Skip("system notices")
        text = _MARKUP.sub(spell, _ADDRESS.sub("", json_stream.string(message["text"])))
        user, stamp, thread = (label(message.get(key)) for key in ("user", "ts", "thread_ts"))
        return Record(
            html.unescape(text).strip(),
            f"slack:{stamp}",
            user and f"slack:{user}",
            names.get(user) or label((message.get("user_profile") or {}).get("real_name")),
            int(float(message["ts"])),
            f"slack:{thread}" if thread not in (None, stamp) else None,
        )

    return json_stream.in_spoken_order(json_stream.items(source, "item"), convert)


slack = Reader(
    "Slack",
    _recognises,
    _read,
    chats=Source.as_folder,
    owns_archive=lambda source: bool(source.as_folder()),
)
