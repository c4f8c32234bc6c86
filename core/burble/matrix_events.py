"""What a Matrix event says, whether it comes from a homeserver or from an export."""

import re
from html import unescape
from typing import Any
from urllib.parse import unquote

from burble.records import Record, Skip

_REPLY_FALLBACK = re.compile(r"\A(?:>.*\n)+\n?")
_PILL = re.compile(
    r"""<a href=["']https://matrix\.to/#/((?:@|%40)[^"'?<>]++)[^<>]*+>([^<>]++)</a>"""
)
_MOST_PILLS = 50
# Clients put a spoiler's words into the plain body, and mark them only in the HTML one.
_SPOILER = "data-mx-spoiler"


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


def pills(event: object) -> list[tuple[str, str]]:
    """Each person that a message links to, and the name that stands for them in its body."""
    markup = (text_field(_words(event), "formatted_body") or "").rpartition("</mx-reply>")[2]
    return [(unquote(user), unescape(name)) for user, name in _PILL.findall(markup)[:_MOST_PILLS]]


def body(event: object) -> str:
    """The words of a message or an edit, without a reply's quote or a leading address."""
    content = _words(event)
    text = text_field(content, "body") or ""
    if field(content, "m.relates_to", "m.in_reply_to") or text.startswith("> <@"):
        text = _REPLY_FALLBACK.sub("", text)
    for _, name in pills(event):
        if text.startswith((f"{name}:", f"{name},")):
            text = text[len(name) + 1 :].lstrip()
    hidden = _SPOILER in (text_field(content, "formatted_body") or "")
    return f"||{text.replace('|', ' ')}||" if hidden else text


def _words(event: object) -> object:
    return field(event, "content", *(["m.new_content"] if edited_event(event) else []))


def time_of(event: object) -> int | None:
    stamp = field(event, "origin_server_ts")
    return stamp // 1000 if isinstance(stamp, int) and 0 <= stamp < 1 << 47 else None


def speech(event: object) -> Record | Skip:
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
        body(event),
        text_field(event, "event_id"),
        sender and f"matrix:{sender}",
        time=time_of(event),
        reply_to=answered_event(event),
    )
