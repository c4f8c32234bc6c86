"""WhatsApp's "Export chat", from Android or iOS."""

import re
from collections.abc import Iterator

from burble.readers.source import Reader, Source
from burble.readers.times import Times
from burble.records import Record, Skip
from burble.screening import LONGEST_MESSAGE

_MARK = "\u200e"  # iOS puts this before whatever the app wrote rather than a person
_STAMP = r"\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?,? \d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[ap]\.?\s?m\.?)?"
_ENTRY = re.compile(
    rf"[{_MARK}\u200f]*(?:\[({_STAMP})\] |({_STAMP}) [-–] )(.*)", re.IGNORECASE
).match
_SPOKEN = re.compile(r'([^:"“]{1,100}):(?: |(?!/))(.*)').match
_PLACEHOLDER = re.compile(
    r"<[^<>]{3,80}>|null|(?:image|video|audio|sticker|GIF|document|contact card) omitted"
    r"|(?:This message was|You) deleted(?: this message)?\.?|Missed (?:voice|video) call"
    r"|\S+\.\w{2,4} \([^()]+\)|POLL:.*|(?:live )?location(?: shared|: https.*)",
    re.IGNORECASE | re.DOTALL,
).fullmatch
_EDITED = re.compile(rf"\s*{_MARK}?<This message was edited>$")


def _recognises(source: Source) -> bool:
    lines = source.first_lines
    entries = sum(bool(_ENTRY(line)) for line in lines)
    return any(map(_ENTRY, lines[:3])) and entries >= len(lines) // 50


def _stamps(source: Source) -> Iterator[str]:
    for _, line in source.lines():
        if isinstance(line, str) and (entry := _ENTRY(line)):
            yield entry[1] or entry[2]


def _entries(source: Source) -> Iterator[tuple[int, str, str] | Skip]:
    """The line number, time and remaining text of each entry, with the lines that continue it."""
    start, stamp, text = 0, "", ""
    for number, line in source.lines():
        if isinstance(line, Skip):
            yield line
        elif entry := _ENTRY(line):
            if start:
                yield start, stamp, text
            start, stamp, text = number, entry[1] or entry[2], entry[3]
        elif line.strip() and len(text) <= 2 * LONGEST_MESSAGE:
            text += " " + line
    if start:
        yield start, stamp, text


def _read(source: Source) -> Iterator[Record | Skip]:
    if not source.is_wanted_chat:
        return
    times = Times(source, _stamps(source))
    for entry in _entries(source):
        if isinstance(entry, Skip):
            yield entry
            continue
        number, stamp, rest = entry
        if not (spoken := _SPOKEN(rest)):
            yield Skip("system notices")
            continue
        author, text = spoken[1].strip(f"{_MARK}\u202a\u202c\u202f~ "), _EDITED.sub("", spoken[2])
        if _MARK in text or _PLACEHOLDER(text.strip()):
            yield Skip("media and placeholders")
            continue
        try:
            yield Record(text, author=author, time=times.parse(stamp))
        except ValueError:
            yield Skip("malformed", f"line {number}")


whatsapp = Reader(
    "WhatsApp",
    _recognises,
    _read,
    rank=5,
    chats=Source.as_chat,
    owns_archive=lambda source: source.archived,
)
