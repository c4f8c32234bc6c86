"""Reads times as exports and spreadsheets spell them. A time without a zone is taken as UTC."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import groupby

from burble.errors import FileError
from burble.formats.calendars import day_of, hour_of_day, month_named
from burble.formats.source import Source
from burble.types.record import LATEST_TIME

# These two find their parts in any script, for readers too.
DATE = (
    r"\d{1,4}[\u200e\u200f]?(?:[./-]|\s?[年년])\s?\d\d?[\u200e\u200f]?(?:[./-]|\s?[月월])\s?\d{1,4}"
)
CLOCK = r"\d\d?(?:[:.]|\s?h\s?)\d\d(?:(?:[:.]|\smin\s)\d\d)?"
_DATE = re.compile(rf"(?<![\d:])(?!\d\d?\.\d\d\.\d\d\b\D+{DATE}){DATE}(?![\d:])").search
_CLOCK = re.compile(
    rf"(?<!\d)({CLOCK}|\d\d?(?=\s?[ap]\.?m\b))(?:[.,]\d+(?=[\sZ+-]|$))?(?!\d)", re.IGNORECASE
).search
_ZONE = re.compile(r"(?<!\d)([+-])(\d\d?):?(\d\d)?(?![\d-])").search
_DIGITS = re.compile(r"\d+").findall
_MARKS = re.compile("[\u200e\u200f\u061c\u202a-\u202e]")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?").fullmatch
_SCALARS = (str, int, float, Decimal)
_SPREADSHEET_DAYS = range(20_000, 80_000)  # since 1899-12-30: the years 1954 to 2119
_SPREADSHEET_EPOCH = 25_569
_LONGEST_TIME = 100  # characters
_EPOCH = date(1970, 1, 1)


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
        self._order = source.options.dates or _order_of(every)
        self._from_text = lru_cache(maxsize=64)(self._parse)
        self._numeric_day = lru_cache(maxsize=64)(self._parse_day)

    def parse(self, value: object, on: date | None = None) -> int | None:
        """Seconds since 1970. Raises ValueError for what is no time.

        A time without a date is `on` that day, and a date without a year is near it.
        """
        if value is None:
            return None
        if not isinstance(value, _SCALARS):
            raise ValueError("not a time")
        try:
            if len(text := str(value).strip()) > _LONGEST_TIME:
                raise ValueError("too long")
            return self._from_text(text, on) if text else None
        except (ArithmeticError, ValueError) as error:
            raise _NotATimeError from error

    def _parse(self, text: str, on: date | None) -> int:
        if _NUMBER(text) and len(text) != len("yyyymmdd") and not on:
            return _from_number(float(text.replace(",", ".")))
        try:
            moment = datetime.fromisoformat(text)
            is_plain = 1900 < moment.year < 2400 and ("." not in text or ":" in text)
        except ValueError:
            is_plain = False
        seconds = seconds_of(moment) if is_plain else self._from_spelling(text, on)
        if not 0 <= seconds <= LATEST_TIME:
            raise ValueError("out of range")
        return seconds

    def _from_spelling(self, text: str, on: date | None) -> int:
        text, day = _MARKS.sub("", text), None
        if numeric := _DATE(text):
            text, day = (
                f"{text[: numeric.start()]}|{text[numeric.end() :]}",
                self._numeric_day(numeric[0]),
            )
        seconds, text = _time_of_day(text)
        if day is None:
            day = _named_day(text, on)
        elif _DIGITS(text):
            raise ValueError("more than a time")
        return (day - _EPOCH).days * 86400 + seconds

    def _parse_day(self, text: str) -> date:
        first, second, third = _DIGITS(text)
        if len(first) > 2 or self._order == "ymd":
            return day_of(first, int(second), int(third))
        one, other = int(first), int(second)
        if self._order is None and one != other and max(one, other) <= 12:
            raise ValueError("ambiguous")
        day_first = self._order == "dmy" if self._order else one > 12
        return day_of(third, other, one) if day_first else day_of(third, one, other)


def _time_of_day(text: str) -> tuple[int, str]:
    """Seconds since midnight in UTC, and the text without the clock and the zone."""
    if not (clock := _CLOCK(text)):
        return 0, text
    before, after, offset = text[: clock.start()], text[clock.end() :], 0
    hour, minute, second = map(int, [*_DIGITS(clock[1]), 0, 0][:3])
    if hour > 23 or minute > 59 or second > 60:
        raise ValueError("no such time")
    if zone := _ZONE(after):
        offset = int(f"{zone[1]}{3600 * int(zone[2]) + 60 * int(zone[3] or 0)}")
        after = after[: zone.start()] + after[zone.end() :]
    hour = _hour_of_day(hour, re.split(r"[\d|]", before)[-1], re.split(r"[\d|]", after)[0])
    return 3600 * hour + 60 * minute + second - offset, f"{before} {after}"


_hour_of_day = lru_cache(maxsize=256)(hour_of_day)


def _named_day(text: str, on: date | None) -> date:
    numbers = sorted(_DIGITS(text), key=lambda number: len(number) > 2)  # the year last
    if on and not numbers:
        return on
    if (month := month_named(text)) is None or len(numbers) not in ((1, 2) if on else (2,)):
        raise ValueError("not a whole date")
    if on and len(numbers) == 1:
        day = date(on.year, month, int(numbers[0]))
        return day if day > on - timedelta(180) else day.replace(year=on.year + 1)
    return day_of(numbers[1], month, int(numbers[0]))


def _order_of(values: Iterable[object]) -> str | None:
    """None if the file does not spell dates in a way that raises the question."""
    ambiguous, order, above = "", None, None
    for value, _ in groupby(filter(None, values)):
        found = _DATE(_MARKS.sub("", str(value)[:_LONGEST_TIME]))
        if not found or len(_DIGITS(found[0])[0]) > 2:
            if above:
                continue
            break
        first, second, third = numbers = tuple(map(int, _DIGITS(found[0])))
        # 24.3.14 and then 24.3.15: a chat goes on the next day, and not a year later.
        if above and first == above[0] and max(third, above[2]) <= 31:
            months = second - above[1]
            if (months == 0 and third > above[2]) or (months == 1 and third < above[2]):
                return "ymd"
        if order and numbers != above:
            break
        if min(first, second) <= 12 < max(first, second) <= 31:
            order = "dmy" if first > second else "mdy"
        elif first != second:
            ambiguous = ambiguous or found[0]
        if order and third > 31:
            break
        above = numbers
    if ambiguous and not order:
        raise FileError(
            f"dates such as {ambiguous} could have the day or the month first; "
            "say which with the dates option (dmy or mdy)"
        )
    return order


def _from_number(number: float) -> int:
    if int(number) in _SPREADSHEET_DAYS:
        return round((number - _SPREADSHEET_EPOCH) * 86400)
    while number > 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return min(int(number), LATEST_TIME)
