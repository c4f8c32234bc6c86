"""What a Matrix event says, whether it comes from a homeserver or from an export."""

import re
from typing import Any, NamedTuple

from burble.formats.matrix_markup import Part, Pill, parts_of
from burble.types.record import Record, Skip

_REPLY_FALLBACK = re.compile(r"\A(?:>.*+\n)++\n?")
_AFTER_ADDRESS = re.compile(r"^(?:[:,]|\s+[:,](?=\s))")  # but not the eyes of a smiley


class Words(NamedTuple):
    text: str  # without a reply's quote, a leading address, or the listener's own pill
    pills: list[Pill]
    addressee: str | None  # whose pill stands in front


def field(value: object, *path: str) -> Any:
    """A nested value, or None. Members can send any JSON at all."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_field(value: object, *path: str) -> str | None:
    found = field(value, *path)
    return found if isinstance(found, str) else None


def edited_event(event: object) -> str | None:
    """The id of the message that this event replaces."""
    relation = field(event, "content", "m.relates_to")
    return text_field(relation, "event_id") if field(relation, "rel_type") == "m.replace" else None


def answered_event(event: object) -> str | None:
    relation = field(event, "content", "m.relates_to")
    if field(relation, "is_falling_back") is True:  # only a thread's link to its latest event
        return None
    return text_field(relation, "m.in_reply_to", "event_id")


def time_of(event: object) -> int | None:
    stamp = field(event, "origin_server_ts")
    return stamp // 1000 if isinstance(stamp, int) and 0 <= stamp < 1 << 47 else None


def words_of(event: object, listener: str | None = None) -> Words:
    """Of a message or an edit. A name within a sentence is part of it."""
    content = field(event, "content", *(["m.new_content"] if edited_event(event) else []))
    body = text_field(content, "body") or ""
    if field(content, "m.relates_to", "m.in_reply_to") or body.startswith("> <@"):
        body = _REPLY_FALLBACK.sub("", body)
    parts = parts_of(body, text_field(content, "formatted_body") or "")
    pills = [part for part in parts if isinstance(part, Pill)]
    addressee = parts[0].user if parts and isinstance(parts[0], Pill) else None
    text = "".join(_spelled(part, listener) for part in parts[bool(addressee) :])
    if addressee and (addressee == listener or text.startswith((":", ","))):
        text = _AFTER_ADDRESS.sub("", text)
    elif addressee:
        text = pills[0].name + text
    return Words(text.strip(), pills, addressee)


def _spelled(part: Part, listener: str | None) -> str:
    if isinstance(part, str):
        return part
    return "" if part.user == listener else part.name


def speech(event: object, text: str) -> Record | Skip:
    """The event as something that a person said, or the reason that it is not."""
    kind, content = field(event, "type"), field(event, "content")
    if kind not in ("m.room.message", "m.room.encrypted"):
        return Skip("system notices")
    if not content:
        return Skip("deleted")
    if kind == "m.room.encrypted" or field(content, "msgtype") == "m.bad.encrypted":
        return Skip("that could not be decrypted")
    if field(content, "msgtype") != "m.text":
        reasons = {"m.notice": "from bots", "m.emote": "actions"}
        return Skip(reasons.get(text_field(content, "msgtype") or "", "media"))
    sender = text_field(event, "sender")
    return Record(
        text,
        text_field(event, "event_id"),
        sender and f"matrix:{sender}",
        time=time_of(event),
        reply_to=answered_event(event),
    )
