"""Burble's own files: JSON Lines, and saves."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from burble.errors import FileError, SettingError
from burble.formats import json_stream
from burble.formats.saves import VERSION, Header, Line
from burble.formats.source import Reader, ReadOptions, Source
from burble.formats.tables import Columns, has_text_column
from burble.formats.times import fault_of, seconds_of
from burble.formats.unpacking import Unpacked, explained
from burble.types.file import File
from burble.types.record import Record, Skip
from burble.types.settings import RoomSettings

_SAVE = re.compile(r'\s*\{[^\n]*?"burble"\s*:\s*"save"').match
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode
_BAD_JSON = (msgspec.DecodeError, RecursionError, UnicodeError)


def _objects(source: Source) -> Iterator[dict[str, Any]]:
    for _, line in source.lines():
        with suppress(*_BAD_JSON):
            yield _decode_object(line if isinstance(line, str) else "")


def _is_json_lines(source: Source) -> bool:
    if source.suffix in (".jsonl", ".ndjson") and not source.head.lstrip().startswith("["):
        return True
    for line in source.first_lines[:2] if json_stream.is_json(source) else ():
        with suppress(*_BAD_JSON):
            return has_text_column(_decode_object(line), source) and source.head.lstrip()[0] == "{"
    return False


def _read_json_lines(source: Source) -> Iterator[Record | Skip]:
    columns = Columns(source, _objects(source))
    for number, line in source.lines():
        try:
            if isinstance(line, Skip):
                yield line
            elif line.strip():
                yield columns.record(_decode_object(line))
        except (*_BAD_JSON, ValueError, OverflowError) as error:
            yield Skip(fault_of(error), f"line {number}")


def saved_header(file: Path | File, options: ReadOptions) -> Header:
    with explained(file.name), Unpacked(options) as unpacked:
        unpacked.add(file)
        if len(unpacked.sources) != 1:
            raise FileError("this is not a Burble save")
        return _header(unpacked.sources[0])


def _header(source: Source) -> Header:
    if not _SAVE(source.head):
        raise FileError("this is not a Burble save; train from it instead")
    try:
        fields = _decode_object(source.first_lines[0])
        if isinstance(version := fields.get("version"), int) and version > VERSION:
            raise FileError("this save is from a newer version of Burble")
        header = msgspec.convert(fields, Header)
        RoomSettings().changed(header.settings)
    except (*_BAD_JSON, SettingError) as error:
        raise FileError("the save is damaged in its header") from error
    return header


def _saved_lines(source: Source) -> Iterator[Line]:
    expected, count = _header(source).messages, 0
    decode = msgspec.json.Decoder(Line).decode
    lines = ((n, line) for n, line in source.lines() if isinstance(line, Skip) or line.strip())
    next(lines)
    for number, line in lines:
        try:
            yield decode(line if isinstance(line, str) else "")
        except _BAD_JSON as error:
            raise FileError(f"the save is damaged at line {number}") from error
        count += 1
    if count != expected:
        raise FileError(f"the save is damaged: it has {count:,} of its {expected:,} messages")


def _read_save(source: Source) -> Iterator[Record]:
    for _ in _saved_lines(source):  # a damaged save must change nothing, so check it all first
        pass
    above, has_turns = None, False
    for line in _saved_lines(source):
        previous = above if line.previous is msgspec.UNSET else line.previous
        if line.after:
            previous, has_turns = line.after.id, True
        time = max(0, seconds_of(line.time)) if line.time else None
        said = line.text, line.id, line.author, line.name, time, line.reply_to, previous
        yield Record(*said, line.carrier, uploaded=line.uploaded)
        above = line.id
    for line in _saved_lines(source) if has_turns else ():  # last, so that their sources are there
        if turn := line.after:
            yield Record(turn.text, turn.id, previous=turn.previous, sources=turn.sources)


def _chats(source: Source) -> list[str]:
    """A folder of these is somebody's own collection."""
    return source.as_chat() if source.archive else []


json_lines = Reader("JSON Lines", _is_json_lines, _read_json_lines, rank=10, chats=_chats)
save = Reader(
    "Burble save", lambda s: bool(_SAVE(s.head)), _read_save, chats=_chats, links_turns=True
)
