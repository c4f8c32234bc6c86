"""Turns whatever a program hands to a babbler into records."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO, TypeAlias

from burble.errors import FileError
from burble.formats.reading import read_batches
from burble.formats.source import ReadOptions
from burble.formats.unpacking import explained
from burble.text.hidden import conceal_in_lines
from burble.text.printing import printable
from burble.text.prose import is_prose, sentences
from burble.types.file import File
from burble.types.record import Record, Report, new_id

Learnable: TypeAlias = str | PathLike[str] | IO[str] | IO[bytes] | Iterable[str | PathLike[str]]


def records_of(source: Learnable, options: ReadOptions, above: str | None) -> list[Record]:
    """All or nothing. Those that are no file's follow the message with the id `above`."""
    if isinstance(source, str) and options.format in (None, "lines", "prose"):
        source = _messages_in(source, options)
    elif isinstance(source, str):
        source = io.StringIO(source)
    if isinstance(source, PathLike):
        return _in_file(Path(source), options)
    if hasattr(source, "read"):
        name = Path(str(getattr(source, "name", "file"))).name
        with explained(name):
            content = source.read()
        if isinstance(content, str):
            content, options = content.encode(errors="replace"), replace(options, encoding="utf-8")
        return _in_file(File(name, io.BytesIO(content)), options)
    records = []
    for item in source if isinstance(source, Iterable) else [source]:
        if isinstance(item, PathLike):
            records += _in_file(Path(item), options)
        elif isinstance(item, str):
            records.append(Record(item, new_id(), previous=above))
            above = records[-1].id
        else:
            raise FileError(f"Give strings, Paths or an open file, not {type(item).__name__}.")
    return records


def _in_file(file: Path | File, options: ReadOptions) -> list[Record]:
    report = Report()
    records = [record for batch in read_batches([file], options, report) for record in batch]
    if report.failed_files and not (isinstance(file, Path) and file.is_dir()):
        raise FileError(report.problems[-1])
    return records


def _messages_in(text: str, options: ReadOptions) -> Iterator[str]:
    lines: Iterable[str] = printable(text.replace("\r\n", "\n")).split("\n")
    text = "\n".join(conceal_in_lines(lines) if options.filters else lines)
    if options.format == "lines":
        return iter(text.split("\n"))
    parts = re.split(r"\n\s*\n" if options.format or is_prose(text) else "\n", text)
    return (s for part in parts for s in sentences(" ".join(part.split()), options.filters))
