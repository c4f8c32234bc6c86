"""Any CSV or JSON whose records have a column for the text."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import islice, takewhile
from operator import itemgetter
from typing import Any

from burble.errors import FileError
from burble.readers import json_stream
from burble.readers.source import Reader, Source
from burble.readers.times import Times
from burble.records import Record, Skip

# For the text, id, author, time and reply_to: the names that they go by, best first.
_NAMES = (
    ("text", "content", "message", "contents", "body"),
    ("id", "messageid"),
    ("author", "user", "username", "sender", "from", "nick", "name", "authorid", "userid"),
    ("time", "timestamp", "datetime", "date", "createdat"),
    ("replyto", "inreplyto", "replytoid", "parentid"),
)
_TITLE_ROWS = 30
_ABSENT = "\0"
_PLACE = "\n"  # a key that no column has


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


class Columns:
    """Turns rows into records, whatever the order and spelling of their columns."""

    def __init__(self, source: Source, rows: Iterable[object]) -> None:
        """`rows` is a pass over the file of its own, read only as far as its dates need."""
        tables = (row for row in rows if isinstance(row, dict))
        timed = takewhile(_has_time_column, tables)
        self._times = Times(source, (row[find_columns(tuple(row), None)[3]] for row in timed))
        self._column = source.options.column

    def record(self, row: dict[str, Any]) -> Record:
        text, id_, author, time, reply_to = map(row.get, find_columns(tuple(row), self._column))
        if type(text) is not str:
            raise ValueError("no text")
        time = self._times.parse(time)
        return Record(text, label(id_), label(author), None, time, label(reply_to))


@lru_cache(maxsize=256)
def find_columns(names: tuple[str, ...], text_column: str | None) -> tuple[str, ...]:
    """The names of the text, id, author, time and reply_to columns, where there are such."""
    plain = {plain_name(name): name for name in reversed(names)}
    wanted = [(plain_name(text_column),) if text_column else _NAMES[0], *_NAMES[1:]]
    return tuple(next((plain[n] for n in choices if n in plain), _ABSENT) for choices in wanted)


def has_text_column(names: Iterable[str], source: Source) -> bool:
    return find_columns(tuple(names), source.options.column)[0] != _ABSENT


def _has_time_column(row: dict[str, Any]) -> bool:
    return find_columns(tuple(row), None)[3] != _ABSENT


def label(value: object) -> str | None:
    """An id or an author as text."""
    if type(value) is str:
        return value.strip() or None
    if value is None:
        return None
    if isinstance(value, dict):
        return label(value.get("name") or value.get("username") or value.get("id"))
    if isinstance(value, int | float | Decimal):
        return str(value).removesuffix(".0")
    return None


@dataclass(frozen=True)
class Sheet:
    """How a CSV file is laid out."""

    delimiter: str
    header: tuple[str, ...]
    rows_above: int

    def rows(self, source: Source) -> Iterator[dict[str, str] | Skip]:
        """Each row under the header, with its place in the file."""
        # An overlong line becomes a malformed one, which the parser then reports.
        lines = (line + "\n" if isinstance(line, str) else '""x\n' for _, line in source.lines())
        below = islice(lines, self.rows_above + 1, None)
        reader = csv.reader(below, delimiter=self.delimiter, strict=True)
        width = len(self.header)
        while True:
            place = f"line {reader.line_num + self.rows_above + 2}"
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error:
                yield Skip("malformed", place)
                continue
            if any(map(str.strip, row[width:])):
                yield Skip("malformed", place)
            elif any(map(str.strip, row)) and tuple(row) != self.header:
                yield dict(zip((_PLACE, *self.header), (place, *row), strict=False))


def find_sheet(source: Source) -> Sheet | None:
    """The first row that names a text column, under whichever separator splits it best."""
    declared = source.suffix in (".csv", ".tsv") or source.options.format or source.options.column
    for above, line in enumerate(source.head.split("\n")[:_TITLE_ROWS]):
        sheets = []
        for delimiter in ",;\t|":
            header = tuple(next(csv.reader([line.replace("\0", "")], delimiter=delimiter), ()))
            text, *others = find_columns(header, source.options.column)
            if text != _ABSENT and (declared or set(others) != {_ABSENT}):
                sheets.append((len(header), Sheet(delimiter, header, above)))
        if sheets:
            return max(sheets, key=itemgetter(0))[1]
    return None


def convert_rows(
    source: Source, convert: Callable[[Columns, dict[str, str]], Record]
) -> Iterator[Record | Skip]:
    """Read a CSV file, one record for each row."""
    sheet = find_sheet(source)
    if sheet is None:
        raise _no_text_column(re.split("[,;\t|]", "".join(source.first_lines[:1])))
    columns = Columns(source, sheet.rows(source))
    for row in sheet.rows(source):
        if isinstance(row, Skip):
            yield row
            continue
        try:
            yield convert(columns, row)
        except (KeyError, ValueError, OverflowError):
            yield Skip("malformed", row[_PLACE])


def _read_json(source: Source) -> Iterator[Record | Skip]:
    paths = json_stream.shape(source)
    lists = sorted((p for p in paths if p == "item" or p.endswith(".item")), key=len)
    for path in (p for p in lists if p.count(".") <= 1):
        keys = (p.removeprefix(path + ".") for p in paths if p.startswith(path + "."))
        if has_text_column(keys, source):
            columns = Columns(source, json_stream.items(source, path))
            return json_stream.convert_each(json_stream.items(source, path), columns.record)
    raise _no_text_column(sorted({p.removeprefix("item.") for p in paths} - {"", "item"}), "JSON")


def _no_text_column(found: Sequence[str], kind: str = "table") -> FileError:
    names = ", ".join(name.strip()[:30] for name in found[:8]) or "nothing"
    return FileError(
        f"unknown {kind} shape: no column or key is named text, content or message (it has "
        f"{names}); name the right one with the column option"
    )


def _is_csv(source: Source) -> bool:
    return source.suffix in (".csv", ".tsv") or find_sheet(source) is not None


json_table = Reader("JSON", json_stream.is_json, _read_json, rank=20)
csv_table = Reader("CSV", _is_csv, lambda source: convert_rows(source, Columns.record), rank=30)
