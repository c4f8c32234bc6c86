"""Shows which part of a reply came from which message."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from burble import Provenance, Record

_SHORTEST = 2  # characters; a single one could be from anywhere


class Source(NamedTuple):
    room: str
    record: Record


class Piece(NamedTuple):
    text: str
    source: int | None  # its index


class Explained(NamedTuple):
    reply: Provenance
    sources: list[Source]
    pieces: list[Piece]


def explained(reply: Provenance, room: str) -> Explained:
    """With the sources in the order in which they are first heard."""
    by_room = {room: reply.sources, **reply.linked}
    sources = [Source(name, record) for name, records in by_room.items() for record in records]
    pieces = _pieces(reply.text, [source.record.text for source in sources])
    heard = dict.fromkeys(piece.source for piece in pieces if piece.source is not None)
    order = list(heard | dict.fromkeys(range(len(sources))))
    pieces = [Piece(text, None if n is None else order.index(n)) for text, n in pieces]
    return Explained(reply, [sources[n] for n in order], pieces)


def _pieces(text: str, sources: Sequence[str]) -> list[Piece]:
    """From left to right, each the longest stretch that one source has."""
    sources, pieces = [source.lower() for source in sources], list[Piece]()
    while text:
        length, number = max(((_shared(text, s), n) for n, s in enumerate(sources)), default=(0, 0))
        ends_within_word = text[length - 1 : length + 1].isalnum() and length < len(text)
        if ends_within_word and " " in text[1:length]:
            length = text.rindex(" ", 0, length) + 1
        piece = Piece(text[:length], number) if length >= _SHORTEST else Piece(text[0], None)
        text = text[len(piece.text) :]
        if pieces and pieces[-1].source == piece.source:
            piece = Piece(pieces.pop().text + piece.text, piece.source)
        pieces.append(piece)
    return pieces


def _shared(text: str, source: str) -> int:
    """How long a beginning of the text stands in the source."""
    return bisect_left(range(1, len(text) + 1), True, key=lambda n: text[:n].lower() not in source)
