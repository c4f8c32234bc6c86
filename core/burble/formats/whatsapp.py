"""WhatsApp's "Export chat", from Android or iOS."""

import re
from collections.abc import Iterator

from burble.formats.source import Reader, Source
from burble.formats.times import Times, fault_of
from burble.types.record import LONGEST_MESSAGE, Record, Skip

_MARK = "\u200e"  # iOS puts this before whatever the app wrote rather than a person
_ENTRY = re.compile(
    rf"""[{_MARK}\u200f]* \[?
    (?P<date>\d{{1,4}}[./-]\s?\d\d?[./-]\s?\d{{1,4}}) \.?,?\s
    (?P<before>[^\W\d]{{1,4}}\.?\s?)?  # "klo", "à", or the part of the day
    (?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[ap]\.?\s?m\.?)?)
    (?:\]|\s[-–])\s (?P<rest>.*)""",
    re.IGNORECASE | re.VERBOSE,
).match
_HALVES = dict.fromkeys(("上午", "凌晨", "清晨", "早上", "午前", "오전"), " am")
_HALVES |= dict.fromkeys(("中午", "下午", "傍晚", "晚上", "午後", "오후"), " pm")
_SPOKEN = re.compile(r'([^:"“\n]{1,100}):(?:\s|(?!/))(.*)', re.DOTALL).match
_PLACEHOLDER = re.compile(
    r"<[^<>]{3,80}>|null|(?:image|video|audio|sticker|GIF|document|contact card) omitted"
    r"|(?:This message was|You) deleted(?: this message)?\.?|Missed (?:voice|video) call"
    r"|Waiting for this message.*|POLL:.*|(?:live )?location(?: shared|: https.*)"
    r"|(?:Diese Nachricht wurde gelöscht|Se eliminó este mensaje|Ce message a été supprimé"
    r"|Mensagem apagada|Questo messaggio è stato eliminato)\.?|",
    re.IGNORECASE | re.DOTALL,
).fullmatch
# A line that names an attachment. Its caption, if any, follows.
_ATTACHMENT = re.compile(r"\A(?:\S+\.\w{2,4} \([^()\n]+\)|.+ \(file attached\))(?:\n|$)")
_EDITED = re.compile(rf"{_MARK}?<This message was edited>$")


def _recognises(source: Source) -> bool:
    lines = source.first_lines
    entries = sum(bool(_ENTRY(line)) for line in lines)
    return any(map(_ENTRY, lines[:3])) and entries >= len(lines) // 50


def _stamp(entry: re.Match[str]) -> str:
    return f"{entry['date']} {entry['clock']}{_HALVES.get((entry['before'] or '').strip(), '')}"


def _stamps(source: Source) -> Iterator[str]:
    for _, line in source.lines():
        if isinstance(line, str) and (entry := _ENTRY(line)):
            yield _stamp(entry)


def _entries(source: Source) -> Iterator[tuple[int, str, str] | Skip]:
    """The line number, time and remaining text of each entry, with the lines that continue it."""
    start, stamp, text = 0, "", ""
    for number, line in source.lines():
        if isinstance(line, Skip):
            yield line
        elif entry := _ENTRY(line):
            if start:
                yield start, stamp, text
            start, stamp, text = number, _stamp(entry), entry["rest"]
        elif line.strip() and len(text) <= 2 * LONGEST_MESSAGE:
            text += "\n" + line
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
        author, text = (
            spoken[1].strip(f"{_MARK}\u202a\u202c\u202f~ "),
            _EDITED.sub("", spoken[2]).rstrip(),
        )
        text = _ATTACHMENT.sub("", text)
        if _MARK in text or _PLACEHOLDER(text.strip()):
            yield Skip("media and placeholders")
            continue
        try:
            yield Record(text, author=author, time=times.parse(stamp))
        except ValueError as error:
            yield Skip(fault_of(error), f"line {number}")


whatsapp = Reader(
    "WhatsApp",
    _recognises,
    _read,
    rank=5,
    chats=Source.as_chat,
    owns_archive=lambda source: source.archived,
)
