"""WhatsApp's "Export chat", from Android or iOS, in any language."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice

from burble.formats.entries import Begins, Entry, read_entries
from burble.formats.source import Reader, Source
from burble.formats.times import CLOCK, DATE
from burble.formats.whatsapp_notes import NOTES
from burble.types.record import Record, Skip

_MARK = "\u200e"  # iOS puts this before whatever the app wrote rather than a person
_WORDS = r"[^\d\[\]:–-]{0,24}?"  # "klo", "г.", the part of the day
_STAMPS = [
    f"{lead}{first}{_WORDS}{second}(?:{_WORDS}|\\s[^\\W\\d]+-[^\\W\\d]+)"
    for lead in ("", _WORDS)
    for first, second in ((DATE, CLOCK), (CLOCK, DATE))
]
_FRAMES = ((r"\[", r"\]"), ("", r"\s[-–]"), ("", ":"))  # iOS, Android, and iOS before 2018
_SPOKEN = re.compile(r"([^:]{1,100}):(?:\s|(?!/))(.*)", re.DOTALL).match
_NOTE = r"<\u200e?(?![a-z])[^\W\d_][^<>=/]{2,80}>"
_FILE = r"jpe?g|png|webp|gif|mp[34]|m4a|aac|ogg|opus|3gp|pdf|vcf|docx?|xlsx?|pptx?|txt|zip|apk"
_PLACEHOLDER = re.compile(
    rf"(?:{_NOTE}|null|[^:\n]{{1,30}}: https://(?:maps\.google|foursquare)\.\S+"  # a location
    rf"|[^\n]*\.(?:{_FILE}) \([^()\d\n]+\))(?:\n|$)"  # an attachment; its caption may follow
    r"|[^\na-z]{1,20}:\n.*\n[^\na-z]{1,20}: [^\n]*\(\d[^\n]*\)$"  # a poll, with its votes
    r"|[^\na-z]{1,20}: .*\n[^\n]*: \d{13}\b.*",  # an event, with its time
    re.DOTALL,
).match
_EDITED = re.compile(rf"\s\u200e?(?=[^>]*[ \x80-\U0010ffff]){_NOTE}$")
_FEWEST_TURNS = 3  # of somebody whose name reads like a sentence
_MOST_AUTHORS = 1_000_000  # lines that are counted for that


@cache
def _layouts() -> list[Begins]:
    return [
        re.compile(
            rf"[{_MARK}\u200f]*{opening}(?P<stamp>{stamp})(?P<end>{closing})\s(?P<rest>.*)"
        ).match
        for stamp in _STAMPS
        for opening, closing in _FRAMES
    ]


def _layout(source: Source) -> Begins | None:
    """The first entry's. A line in another is somebody's text."""
    lines = source.first_lines
    for begins in _layouts():
        heads = [head for head in map(begins, lines) if head]
        is_spoken = any(_SPOKEN(head["rest"]) for head in heads) or len(heads) == len(lines) > 20
        if any(map(begins, lines[:3])) and is_spoken and len(heads) >= len(lines) // 50:
            return begins
    return None


def _read(source: Source) -> Iterator[Record | Skip]:
    begins = _layout(source) or _layouts()[0]

    @cache
    def turns() -> Counter[str]:
        heads = (begins(line) for _, line in source.lines() if isinstance(line, str))
        spoken = (_SPOKEN(head["rest"]) for head in islice(filter(None, heads), _MOST_AUTHORS))
        return Counter(said[1] for said in spoken if said and _is_sentence(said[1]))

    def convert(entry: Entry) -> Record | Skip:
        said = _SPOKEN(entry.head["rest"])
        if not said or _is_within_quotes(said[1]):
            return Skip("system notices")
        if _is_sentence(said[1]) and turns()[said[1]] < _FEWEST_TURNS:
            return Skip("system notices")
        text = "\n".join([said[2], *entry.below]).strip()
        text = _EDITED.sub("", text) if text.endswith(">") else text
        if _MARK in text and not entry.head["end"].endswith(("-", "–")):
            text = _before_mark(text, has_attachment=entry.head[0].startswith(_MARK))
        if placeholder := _PLACEHOLDER(text):
            text = text[placeholder.end() :]
        if not text or text.casefold().rstrip(".。") in NOTES:
            return Skip("media and placeholders")
        return Record(
            text.strip(f"{_MARK}\u200f"), author=said[1].strip(f"{_MARK}\u200f\u202a\u202c\u202f~ ")
        )

    return read_entries(source, begins, convert)


@lru_cache(maxsize=1024)
def _is_sentence(name: str) -> bool:
    """Whether what stands before a colon may be a notice, such as "Ann added you to"."""
    words = [word for word in name.split() if word[0].isalpha()]
    return sum(not word[0].isupper() for word in words[1:]) >= 4


@lru_cache(maxsize=1024)
def _is_within_quotes(before_colon: str) -> bool:
    return sum(map(before_colon.count, '"“”„«»')) % 2 == 1


def _before_mark(text: str, has_attachment: bool) -> str:
    """On iOS: a caption, or nothing of what the app wrote. A person's text may hold a mark too."""
    if not (has_attachment or text.startswith(_MARK)):
        return text
    caption = text.partition(_MARK)[0].strip()
    return "" if caption.endswith(("•", "<")) or re.fullmatch(r".*\.\w{2,4}", caption) else caption


whatsapp = Reader(
    "WhatsApp",
    lambda source: _layout(source) is not None,
    _read,
    rank=6,
    owns_archive=lambda source: bool(source.archive),
)
