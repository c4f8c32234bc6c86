"""Reads times as exports and spreadsheets spell them. A time without a zone is taken as UTC."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache

from burble.errors import FileError
from burble.formats.source import Source
from burble.types.record import LATEST_TIME

_NUMERIC_DATE = re.compile(r"(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})(?!\d)\.?,? *").match
_CLOCK = re.compile(
    r"(?:(\d\d?)[:.](\d\d)(?:[:.](\d\d))?\s*(?:([ap])\.?\s?m\.?)?)?", re.IGNORECASE
).fullmatch
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?").fullmatch
_SCALARS = (str, int, float, Decimal)
_SPREADSHEET_DAYS = range(20_000, 80_000)  # since 1899-12-30: the years 1954 to 2119
_SPREADSHEET_EPOCH = 25_569
_LONGEST_TIME = 100  # characters


class _NotATimeError(ValueError):
    pass


def fault_of(error: Exception) -> str:
    """Why a record that raised this is skipped."""
    return "with an unreadable time" if isinstance(error, _NotATimeError) else "malformed"


def seconds_of(moment: datetime) -> int:
    return int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())


class Times:
    """Parses one file's times. `every` lists them, to settle day against month beforehand."""

    def __init__(self, source: Source, every: Iterable[object] = ()) -> None:
        order = source.options.dates
        self._day_first = order == "dmy" if order else _is_day_first(every)
        self._from_text = lru_cache(maxsize=64)(self._parse)

    def parse(self, value: object) -> int | None:
        """Seconds since 1970. Raises ValueError for what is no time."""
        if value is None:
            return None
        if not isinstance(value, _SCALARS):
            raise ValueError("not a time")
        try:
            if len(str(value).strip()) > _LONGEST_TIME:
                raise ValueError("too long")
            return self._from_text(str(value))
        except (ArithmeticError, ValueError) as error:
            raise _NotATimeError from error

    def _parse(self, text: str) -> int | None:
        if not (text := text.strip()):
            return None
        if _NUMBER(text) and len(text) != len("yyyymmdd"):
            return _from_number(float(text.replace(",", ".")))
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = self._from_local_spelling(text)
        seconds = seconds_of(moment)
        if not 0 <= seconds <= LATEST_TIME:
            raise ValueError("out of range")
        return seconds

    def _from_local_spelling(self, text: str) -> datetime:
        if not (date := _NUMERIC_DATE(text)):
            return _parse_freely(text)
        first, second, third = int(date[1]), int(date[3]), int(date[4])
        if len(date[1]) == len("yyyy"):
            year, month, day = first, second, third
        else:
            year = third + 2000 * (third < 100)
            if self._day_first is None and first != second and max(first, second) <= 12:
                raise ValueError("ambiguous")
            day_first = first > 12 if self._day_first is None else self._day_first
            month, day = (second, first) if day_first else (first, second)
        if not (clock := _CLOCK(text[date.end() :])):
            return _parse_freely(f"{year}-{month:02}-{day:02} {text[date.end() :]}")
        hour, minute, seconds = (int(part or 0) for part in clock.groups()[:3])
        if clock[4]:
            hour = hour % 12 + 12 * (clock[4] in "pP")
        return datetime(year, month, day, hour, minute, seconds, tzinfo=UTC)


def _is_day_first(values: Iterable[object]) -> bool | None:
    """None if the file does not spell dates in a way that raises the question."""
    ambiguous = ""
    for value in filter(None, values):
        date = _NUMERIC_DATE(str(value).strip())
        if not date or len(date[1]) == len("yyyy"):
            if ambiguous:
                continue
            break
        first, second = int(date[1]), int(date[3])
        if min(first, second) <= 12 < max(first, second) <= 31:
            return first > second
        if first != second:
            ambiguous = ambiguous or date[0].strip(" ,")
    if ambiguous:
        raise FileError(
            f"dates such as {ambiguous} could have the day or the month first; "
            "say which with the dates option (dmy or mdy)"
        )
    return None


def _from_number(number: float) -> int:
    if int(number) in _SPREADSHEET_DAYS:
        return round((number - _SPREADSHEET_EPOCH) * 86400)
    while number > 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return min(int(number), LATEST_TIME)


def _parse_freely(text: str) -> datetime:
    from dateutil import parser  # slow to import, and seldom needed

    # Filling gaps from two different days shows whether the text holds a whole date.
    one, other = (
        parser.parse(
            text, default=datetime(n, n, n, tzinfo=UTC), tzinfos=lambda _, offset: offset or 0
        )
        for n in (1, 2)
    )
    if one != other:
        raise ValueError("not a whole date")
    return one
