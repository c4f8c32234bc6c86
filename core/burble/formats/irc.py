"""IRC logs: a nick in angle brackets after any stamp or none, or WeeChat's columns."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from burble.formats.source import Reader, Source
from burble.formats.times import Times
from burble.text.printing import printable
from burble.types.record import Record, Skip

_STAMP = r"[^<>\t]{0,32}?\d\d?[:.]\d\d[^<>\t]{0,24}?|\d{10}"
_NICK = r"[\w\[\]\\`^{|}][\w\[\]\\`^{|}.-]{0,39}"
_BRACKETED = re.compile(
    rf"(?:[\[(]?(?P<stamp>{_STAMP})[\])]?\s*)?<[ @+%~&]?(?P<nick>{_NICK})>(?:\s|$)(?P<text>.*)"
).match
_IN_COLUMNS = re.compile(
    rf"(?P<stamp>(?:\d{{4}}-\d\d-\d\d )?\d\d:\d\d:\d\d)\t[@+%~&]?(?P<nick>{_NICK})\t(?P<text>.*)"
).match
_NOTICE = re.compile(
    rf"(?:(?:{_STAMP})\s*)?(?:-!-|\*+|===|<?--+>?|=!=|-[^\s>]+-)\s(?!\d\d:)|Session \w+: "
).match
_ADDRESS = re.compile(rf"@?({_NICK}) ?([:,])(?: +|$)").match
_BOT = re.compile(
    r"(?!(?:tal|ab|ca|cha|sa|tur)bot$).*bot[\d_]*|ubott?u|(?:chan|nick)serv", re.IGNORECASE
).fullmatch
_DAY_IN_NAME = re.compile(r"(?<!\d)(20\d\d|19\d\d)-?([01]\d)-?([0-3]\d)(?!\d)").search
_NEW_DAY = re.compile(r"(?:---|\*{4}|Session) \D*?(\S+ +\d\d? +(?:[\d:]+ )?\d{4})\s*$").match
_MOST_NICKS = 200_000


def _spoken(line: str | Skip) -> re.Match[str] | None:
    line = printable(line) if isinstance(line, str) else ""
    return _IN_COLUMNS(line) or _BRACKETED(line)


def _recognises(source: Source) -> bool:
    lines = source.first_lines
    speech = sum(map(bool, map(_spoken, lines)))
    known = sum(bool(_spoken(line) or _NOTICE(printable(line))) for line in lines)
    return bool(speech or known > 100) and 2 * known > len(lines)


def _speakers(source: Source) -> dict[str, str]:
    nicks: dict[str, str] = {}
    for said in filter(None, (_spoken(line) for _, line in source.lines())):
        nicks.setdefault(said["nick"].lower(), said["nick"])
        if len(nicks) == _MOST_NICKS:
            break
    return nicks


def _day(times: Times, text: str) -> date | None:
    with suppress(ValueError):
        return datetime.fromtimestamp(times.parse(text) or 0, UTC).date()
    return None


def _read(source: Source) -> Iterator[Record | Skip]:
    stamps = (said["stamp"] for _, line in source.lines() if (said := _spoken(line)))
    nicks, times = _speakers(source), Times(source, stamps)
    day = _day(times, "-".join(named.groups())) if (named := _DAY_IN_NAME(source.name)) else None
    announced = ""  # a day that irssi gives, which tells equal lines apart even after a renaming
    latest = 0
    for _, line in source.lines():
        if isinstance(line, Skip):
            yield line
        elif not (said := _spoken(line)):
            if new_day := _NEW_DAY(line):
                day = _day(times, new_day[1]) or day
                announced = re.sub(r"\S*:\S*", "", new_day[1]) if line[0] == "-" else ""
            if line.strip():
                yield Skip("system notices")
        elif _BOT(said["nick"]):
            yield Skip("from bots")
        else:
            record = Record(said["text"], author=said["nick"], verbatim=f"{announced} {said[0]}")
            with suppress(ValueError):
                record.time = times.parse(said["stamp"], day)
            if (
                day and record.time and 12 * 3600 < latest - record.time < 24 * 3600
            ):  # past midnight
                day += timedelta(1)
                record.time = times.parse(said["stamp"], day)
            latest = record.time or 0
            if address := _ADDRESS(record.text):
                record.addressee = nicks.get(address[1].lower())
                # "E: no space" is speech, but any longer word before a colon is likely a nick.
                if record.addressee or (address[2] == ":" and len(address[1]) > 2):
                    record.text = record.text[address.end() :]
            yield record


irc = Reader("IRC log", _recognises, _read, rank=5)
