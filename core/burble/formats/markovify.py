"""markovify's exported models, where they kept their sentences."""

import re
from collections.abc import Iterator

from burble.errors import FileError
from burble.formats import json_stream
from burble.formats.source import Reader, Source
from burble.types.record import Record, Skip

_KEY = '"parsed_sentences"'
_MODEL = re.compile(r'\s*(?:\{\s*"(?:state_size|chain|parsed_sentences)"|\[\[\["___BEGIN__")').match


def _read(source: Source) -> Iterator[Record | Skip]:
    with source.text() as text:
        # The chain is one huge string, which a parser would have to hold. Skip over it.
        window = ""
        while _KEY not in window and (chunk := text.read(1 << 16)):
            window = window[-len(_KEY) :] + chunk
        rest = window.partition(_KEY)[2] + text.read(20)
        if not re.match(r"\s*:\s*\[", rest):
            raise FileError("this markovify model holds only counts, not its sentences")
        sentences = json_stream.items_of(text, "s.item", start='{"s"' + rest)
        yield from json_stream.convert_each(sentences, _sentence)


def _sentence(words: object) -> Record:
    if not isinstance(words, list):
        raise TypeError
    return Record(" ".join(words))


markovify = Reader(
    "markovify model", lambda source: bool(_MODEL(source.head)), _read, chats=lambda _: []
)
