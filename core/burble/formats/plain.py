"""Plain text: one message a line, prose, and MegaHAL's training files."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from burble.errors import FileError
from burble.formats.source import LONGEST_LINE, Reader, Source
from burble.formats.structure import unknown_structure
from burble.text.hidden import conceal_in_lines
from burble.text.prose import PARAGRAPH_LINE, is_prose, sentences
from burble.text.tokens import is_unspaced
from burble.types.record import Record, Skip

_BOOK_START = re.compile(
    r"^[ \t]*+(?:\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG|\*END\* ?THE SMALL PRINT)",
    re.IGNORECASE | re.MULTILINE,
).search
_BOOK_END = re.compile(
    r"\s*(?:\*{3} ?END OF|End of (?:the |this )?Project Gutenberg)", re.IGNORECASE
).match
_DOCUMENT = re.compile(
    r"\s*(?:(?P<PDF>%PDF-)|(?P<RTF>\{\\rtf)|(?P<SVG><svg)|(?P<XML><\?xml)"
    r"|(?P<HTML><!doctype html|<html))",
    re.IGNORECASE,
).match


def _text_lines(source: Source) -> Iterator[str | Skip]:
    if document := _DOCUMENT(source.head):
        raise FileError(f"this is a document in {document.lastgroup}; save it as plain text")
    is_plain = source.options.format or _BOOK_START(source.head)
    if not is_plain and (structure := unknown_structure(source.first_lines)):
        raise FileError(
            f"this looks like {structure} would be learned too; "
            "to learn it anyway, set the format option to lines"
        )
    too_long: list[Skip] = []

    def readable_lines() -> Iterator[str]:
        for _, line in source.lines():
            if isinstance(line, Skip):
                too_long.append(line)
            else:
                yield line

    lines = readable_lines()
    return chain(conceal_in_lines(lines) if source.options.filters else lines, too_long)


def _body(source: Source) -> Iterator[str | Skip]:
    """The lines, without the licence around a Project Gutenberg book."""
    lines = _text_lines(source)
    is_book = _BOOK_START(source.head)
    for line in lines if is_book else ():
        if isinstance(line, str) and _BOOK_START(line):
            break
    for line in lines:
        if is_book and isinstance(line, str) and _BOOK_END(line):
            return
        yield line


def _read_prose(source: Source) -> Iterator[Record | Skip]:
    paragraph = ""
    for line in _body(source):
        if isinstance(line, Skip):
            yield line
            continue
        line = line.strip()
        if len(paragraph) > LONGEST_LINE // 64:  # hand on all but the unfinished sentence
            *finished, last = sentences(paragraph, source.options.filters)
            yield from _records(finished or [last])
            paragraph = last if finished else ""
        paragraph += line if is_unspaced(paragraph[-1:] + line[:1]) else f" {line}"
        if not line or len(line) > PARAGRAPH_LINE:
            yield from _records(list(sentences(paragraph, source.options.filters)))
            paragraph = ""
    yield from _records(list(sentences(paragraph, source.options.filters)))


def _records(texts: list[str]) -> Iterator[Record | Skip]:
    return (Record(t) if any(map(str.isalpha, t)) else Skip("without words") for t in texts)


def _read_lines(source: Source, comment: tuple[str, ...] = ()) -> Iterator[Record | Skip]:
    for line in _text_lines(source):
        if isinstance(line, Skip):
            yield line
        elif line.strip() and not line.startswith(comment):
            yield Record(line)


_plain = partial(Reader, chats=lambda _: [])
megahal = _plain("MegaHAL", lambda s: s.suffix == ".trn", lambda s: _read_lines(s, ("#",)))
prose = _plain(
    "prose", lambda s: bool(_BOOK_START(s.head)) or is_prose(s.head), _read_prose, rank=90
)
lines = _plain("one message a line", lambda _: True, _read_lines, rank=100)
