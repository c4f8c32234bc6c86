"""Any CSV or JSON whose records have a column for the text."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import islice, takewhile
from operator import itemgetter
from typing import Any

from burble.errors import FileError
from burble.formats import json_stream
from burble.formats.source import LONGEST_LINE, Reader, Source
from burble.formats.times import Times, fault_of
from burble.types.record import LONGEST_LABEL, Record, Skip

# For the text, id, author, time, reply_to and a separate day: their names, best first.
_NAMES = (
    ("text", "content", "message", "contents", "body"),
    ("id", "messageid"),
    ("author", "user", "username", "sender", "from", "nick", "name", "authorid", "userid"),
    ("time", "timestamp", "datetime", "date", "createdat"),
    ("replyto", "inreplyto", "replytoid", "parentid"),
    ("date", "day"),
)
_TIME_OF_DAY = re.compile(r"\s*\d\d?:\d\d(?::\d\d)?\s*(?:[ap]\.?m\.?)?\s*", re.I).fullmatch
MOST_COLUMNS = 40_000
_LINES_PER_ROW = 5000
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
        cells = (tuple(map(row.get, find_columns(tuple(row), None))) for row in timed)
        self._times = Times(source, (_moment(time, day) for *_, time, _, day in cells))
        self._column = source.options.column

    def record(self, row: dict[str, Any]) -> Record:
        text, id_, author, time, reply_to, day = map(
            row.get, find_columns(tuple(row), self._column)
        )
        if type(text) is not str:
            raise ValueError("no text")
        time = self._times.parse(_moment(time, day))
        return Record(text, label(id_), label(author), None, time, label(reply_to))


@lru_cache(maxsize=16)
def find_columns(names: tuple[str, ...], text_column: str | None) -> tuple[str, ...]:
    """The name of each column in _NAMES, where there is one."""
    if len(names) > MOST_COLUMNS:
        raise FileError(f"a record has more than {MOST_COLUMNS:,} columns or keys")
    plain = {plain_name(name): name for name in reversed(names)}
    wanted = [(plain_name(text_column),) if text_column else _NAMES[0], *_NAMES[1:]]
    return tuple(next((plain[n] for n in choices if n in plain), _ABSENT) for choices in wanted)


def has_text_column(names: Iterable[str], source: Source) -> bool:
    return find_columns(tuple(names), source.options.column)[0] != _ABSENT


def _moment(time: object, day: object) -> object:
    """A time of day with the day from its own column. Alone, it says nothing."""
    if not (isinstance(time, str) and len(time) < 16 and _TIME_OF_DAY(time)):
        return time
    return f"{day} {time.strip()}" if day and day != time else None


def _has_time_column(row: dict[str, Any]) -> bool:
    return find_columns(tuple(row), None)[3] != _ABSENT


def label(value: object) -> str | None:
    """An id or an author as text. One that is too long to be used is cut, to just as unusable."""
    if type(value) is str:
        return value.strip()[: LONGEST_LABEL + 1] or None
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
        width = len(self.header)
        for number, row in self._cells(islice(source.lines(), self.rows_above + 1, None)):
            place = f"line {number}"
            if row is None or any(map(str.strip, row[width:])):
                yield Skip("malformed", place)
            elif any(map(str.strip, row)) and tuple(row) != self.header:
                yield dict(zip((_PLACE, *self.header), (place, *row), strict=False))

    def fits(self, source: Source) -> bool:
        """Whether the start of a file really is a table of this width."""
        lines = enumerate(source.head.split("\n")[self.rows_above + 1 :][:100])
        widths = [len(row or ()) == len(self.header) for _, row in self._cells(lines) if row != []]
        return sum(widths) >= 0.8 * len(widths) > 0

    def _cells(
        self, lines: Iterator[tuple[int, str | Skip]]
    ) -> Iterator[tuple[int, list[str] | None]]:
        """A quote that is never closed is just a character, and swallows no later row."""
        taken: list[tuple[int, str | Skip]] = []
        again: deque[tuple[int, str | Skip]] = deque()

        retried_to, size = -1, 0

        def next_line() -> str:
            nonlocal size
            taken.append(again.popleft() if again else next(lines))
            if isinstance(line := taken[-1][1], Skip) or len(taken) > _LINES_PER_ROW:
                raise csv.Error
            if (size := size + len(line)) > LONGEST_LINE:
                raise csv.Error
            return line + "\n"

        while True:
            taken.clear()
            size = 0
            try:
                row = next(csv.reader(iter(next_line, None), delimiter=self.delimiter, strict=True))
                if self.delimiter == "\t" and len(taken) > 1 and "\t" in "".join(row):
                    raise csv.Error  # many programs write tabs without any quoting
            except StopIteration:
                return
            except csv.Error:
                # No line gets a third try, which keeps the time linear.
                given_up = len(taken) if taken[0][0] < retried_to else 1
                retried_to = max(retried_to, taken[-1][0])
                again.extendleft(reversed(taken[given_up:]))
                for number, line in taken[:given_up]:
                    yield number, line.split(self.delimiter) if isinstance(line, str) else None
            else:
                yield taken[0][0], row


def find_sheet(source: Source) -> Sheet | None:
    """The first row that names a text column, under whichever separator splits it best."""
    declared = source.suffix in (".csv", ".tsv") or source.options.format or source.options.column
    for above, line in enumerate(source.head.split("\n")[:_TITLE_ROWS]):
        sheets = []
        for delimiter in ",;\t|":
            header = tuple(next(csv.reader([line.replace("\0", "")], delimiter=delimiter), ()))
            text, *others = find_columns(header, source.options.column)
            sheet = Sheet(delimiter, header, above)
            if text != _ABSENT and (declared or (set(others) != {_ABSENT} and sheet.fits(source))):
                sheets.append((len(header), sheet))
        if sheets:
            return max(sheets, key=itemgetter(0))[1]
    return None


def convert_rows(
    source: Source, convert: Callable[[Columns, dict[str, str]], Record]
) -> Iterator[Record | Skip]:
    """Read a CSV file, one record for each row."""
    if not source.head.strip():
        return
    if (sheet := find_sheet(source)) is None:
        raise _no_text_column(re.split("[,;\t|]", "".join(source.first_lines[:1])))
    columns = Columns(source, sheet.rows(source))
    for row in sheet.rows(source):
        if isinstance(row, Skip):
            yield row
            continue
        try:
            yield convert(columns, row)
        except (KeyError, ValueError, OverflowError) as error:
            yield Skip(fault_of(error), row[_PLACE])


def _read_json(source: Source) -> Iterator[Record | Skip]:
    if not source.head.strip():
        return iter(())
    paths = json_stream.shape(source)
    lists = sorted((p for p in paths if p == "item" or p.endswith(".item")), key=len)
    for path in (p for p in lists if p.count(".") <= 1):
        keys = (p.removeprefix(path + ".") for p in paths if p.startswith(path + "."))
        if has_text_column(keys, source):
            columns = Columns(source, json_stream.items(source, path))
            return json_stream.convert_each(json_stream.items(source, path), columns.record)
    if not lists and (paths <= {""} or "messages" in paths):
        return json_stream.convert_each(
            json_stream.items(source, "item"), Columns(source, ()).record
        )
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
