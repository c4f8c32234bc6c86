"""Streams the items of a JSON document of any size."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import IO, Any, TypeVar

import ijson
import numpy as np

from burble.errors import FileError
from burble.formats.source import Source
from burble.formats.times import fault_of
from burble.types.record import Record, Skip

DEEPEST = 64
LARGEST_ITEM = 8 << 20
_LONGEST_KEY = 300  # the parser copies all keys above a value, for each value
_CHUNK, _EVENTS_CHUNK = 1 << 16, 1 << 12
_MOST_HELD, _RECORD_OVERHEAD = 50_000_000, 300  # characters
_ESCAPE = re.compile(r"\\(.)")
_COLON_OR_END = re.compile(rb"\s*+(:|\Z)").match
_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]]|\[\s*"(?:[^"\\]|\\.)*"\s*[,\]])').match
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_CHANGE = np.zeros(256, np.int8)
_DEPTH_CHANGE[list(b"[{]}")] = 1, 1, -1, -1
_BROKEN = (ijson.JSONError, UnicodeError, ArithmeticError)  # the last for an absurd number
T = TypeVar("T")


def is_json(source: Source) -> bool:
    return source.suffix in (".json", ".jsonl", ".ndjson") or bool(_STARTS_AS_JSON(source.head))


def shape(source: Source) -> frozenset[str]:
    """The paths that the start of a document has, such as "messages.item.author"."""
    return _paths(source.head) if is_json(source) else frozenset()


@lru_cache(maxsize=1)
def _paths(head: str) -> frozenset[str]:
    paths = set()
    with suppress(*_BROKEN):  # the head is cut off somewhere
        for path, event, value in ijson.parse(_encoded(head), buf_size=256):
            paths.add(f"{path}.{value}".lstrip(".") if event == "map_key" else path)
            if path.count(".") > DEEPEST:
                raise _too_deep()
            if event == "map_key" and len(value) > _LONGEST_KEY:
                raise _key_too_long()
    return frozenset(paths)


def items(source: Source, path: str) -> Iterator[Any]:
    """The values at a path such as "messages.item"."""
    with source.text() as text:
        yield from items_of(text, path)


def items_of(text: IO[str], path: str, start: str = "") -> Iterator[Any]:
    feed, count = _Feed(text, start, path.count(".") + 1 if path else 0), 0
    try:
        for item in ijson.items(feed, path, buf_size=_CHUNK):
            count += 1
            yield item
    except _BROKEN as error:
        raise FileError(f"the JSON is broken or cut off after record {count:,}") from error


def events(source: Source) -> Iterator[tuple[str, str, Any]]:
    """Every path, event and value. Slower than `items`."""
    with source.text() as text:
        try:
            yield from ijson.parse(_Feed(text, "", DEEPEST), buf_size=_EVENTS_CHUNK)
        except _BROKEN as error:
            raise FileError("the JSON is broken or cut off") from error


def string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("not a string")
    return value


def convert_each(
    values: Iterable[T], convert: Callable[[T], Record | Skip]
) -> Iterator[Record | Skip]:
    """Convert records one by one. A malformed one is reported, and the rest go on."""
    for number, value in enumerate(values, 1):
        try:
            yield convert(value)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            yield Skip(fault_of(error), f"record {number}")


def in_spoken_order(
    values: Iterable[T], convert: Callable[[T], Record | Skip], newest_first: bool = False
) -> Iterator[Record | Skip]:
    """For exports that cut a chat into small files, each in an order of its own."""
    records, size = list[Record](), 0
    for item in convert_each(values, convert):
        if isinstance(item, Skip):
            yield item
        elif (size := size + len(item.text) + _RECORD_OVERHEAD) > _MOST_HELD:
            raise FileError("it is far larger than the files that this exporter writes")
        else:
            records.append(item)
    yield from sorted(records[::-1] if newest_first else records, key=lambda r: r.time or 0)


def _encoded(text: str) -> bytes:
    """Older Telegram exports write control characters as \\x1B, which is not JSON."""
    if "\\x" in text:
        text = _ESCAPE.sub(lambda escape: "\\u00" if escape[1] == "x" else escape[0], text)
    return text.encode(errors="replace")


class _Feed:
    """Hands text to the parser as UTF-8, and enforces the limits that it lacks."""

    def __init__(self, text: IO[str], start: str, record_depth: int) -> None:
        """Whatever lies deeper than `record_depth` is held in memory as one piece."""
        self._text, self._start, self._record_depth = text, start, record_depth
        self._depth = self._quotes = self._unbroken = self._since_quote = 0
        self._after_long_string = False

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        chunk, self._start = self._start + self._text.read(size), ""
        if (len(chunk) - len(chunk.rstrip("\\"))) % 2:  # keep an escape in one piece
            chunk += self._text.read(1)
        data = _encoded(chunk.lstrip("\ufeff"))
        self._check(data)
        return data

    def _check(self, data: bytes) -> None:
        unescaped = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        self._check_keys(unescaped)
        marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
        quotes = (marks == ord('"')).cumsum() + self._quotes
        changes = _DEPTH_CHANGE[marks] * (quotes % 2 == 0)
        depths = changes.cumsum() + self._depth
        record_ends = (changes != 0) & (depths <= self._record_depth)
        self._unbroken = 0 if record_ends.any() else self._unbroken + len(data)
        if len(marks):
            self._depth, self._quotes = int(depths[-1]), int(quotes[-1])
            if depths.max() > DEEPEST:
                raise _too_deep()
        if self._unbroken > LARGEST_ITEM:
            raise FileError(f"one record in the JSON is larger than {LARGEST_ITEM >> 20} MB")

    def _check_keys(self, unescaped: bytes) -> None:
        quotes = np.flatnonzero(np.frombuffer(unescaped, np.uint8) == ord('"'))
        lengths = np.diff(quotes, prepend=-self._since_quote)
        closes = (np.arange(len(quotes)) + self._quotes) % 2 == 1
        ends = (quotes[closes & (lengths > 6 * _LONGEST_KEY)] + 1).tolist()  # 6 for each \u1234
        for end in [0, *ends] if self._after_long_string else ends:
            following = _COLON_OR_END(unescaped, end)
            if following and following[1]:
                raise _key_too_long()
            self._after_long_string = following is not None
        self._since_quote = len(unescaped) - (
            int(quotes[-1]) if len(quotes) else -self._since_quote
        )


def _key_too_long() -> FileError:
    return FileError(f"a key in the JSON is longer than {_LONGEST_KEY} characters")


def _too_deep() -> FileError:
    return FileError(f"the JSON is nested more than {DEEPEST} levels deep")
