"""IRC logs from irssi, WeeChat, ZNC and the like."""

import re
from collections.abc import Iterator
from contextlib import suppress

from burble.formats.source import Reader, Source
from burble.formats.times import Times
from burble.text.printing import printable
from burble.types.record import Record, Skip

_DAY = r"\d{4}-\d\d-\d\d[ T]|\w{3} [ \d]?\d "
_CLOCK = rf"(?:{_DAY})?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|\+[\d:]+)?"
_NICK = r"[\w\[\]\\`^{|}][\w\[\]\\`^{|}.-]{0,39}"
_SPEECH = re.compile(
    rf"\[?(?P<clock>{_CLOCK})\]?"
    rf"(?:\s+<[ @+%~&]?({_NICK})>(?:\s|$)|\t[@+%~&]?({_NICK})\t)(?P<text>.*)"
).match
_NOTICE = re.compile(
    rf"(?:\[?{_CLOCK}\]?\s+)(?:-!-|\*+|===|<?-->?|=!=|-\S+-)\s|(?:---|===|\*\*\*+) "
).match
_ADDRESS = re.compile(rf"@?({_NICK}) ?([:,])(?: +|$)").match
_BOT = re.compile(
    r"(?!(?:tal|ab|ca|cha|sa|tur)bot$).*bot[\d_]*|ubott?u|(?:chan|nick)serv", re.IGNORECASE
).fullmatch
_DAY_IN_NAME = re.compile(r"(?<!\d)(20\d\d|19\d\d)-?([01]\d)-?([0-3]\d)(?!\d)").search
_NEW_DAY = re.compile(r"--- (?:Log opened|Day changed) \w+ (\w+ \d+) (?:[\d:]+ )?(\d{4})").match
_MOST_NICKS = 200_000


def _recognises(source: Source) -> bool:
    lines = [printable(line) for line in source.first_lines]
    speech, notices = (sum(bool(match(line)) for line in lines) for match in (_SPEECH, _NOTICE))
    return bool(speech or notices > 20) and 2 * (speech + notices) > len(lines)


def _speakers(source: Source) -> dict[str, str]:
    nicks: dict[str, str] = {}
    for _, line in source.lines():
        if isinstance(line, str) and (said := _SPEECH(printable(line))):
            nick = said[2] or said[3]
            nicks.setdefault(nick.lower(), nick)
            if len(nicks) == _MOST_NICKS:
                break
    return nicks


def _read(source: Source) -> Iterator[Record | Skip]:
    nicks, times = _speakers(source), Times(source)
    day = "-".join(named.groups()) if (named := _DAY_IN_NAME(source.name)) else ""
    announced = ""  # a day that the log itself gives, and that so survives a renaming
    for _, line in source.lines():
        if isinstance(line, Skip):
            yield line
        elif not (said := _SPEECH(printable(line))):
            if new_day := _NEW_DAY(line):
                day = announced = " ".join(new_day.groups())
            if line.strip():
                yield Skip("system notices")
        elif _BOT(nick := said[2] or said[3]):
            yield Skip("from bots")
        else:
            record = Record(said["text"], author=nick, verbatim=f"{announced} {said[0]}")
            with suppress(ValueError):
                if (is_dated := "-" in said["clock"]) or day:
                    record.time = times.parse(
                        said["clock"] if is_dated else f"{day} {said['clock']}"
                    )
            if address := _ADDRESS(record.text):
                record.addressee = nicks.get(address[1].lower())
                # "E: no space" is speech, but any longer word before a colon is likely a nick.
                if record.addressee or (address[2] == ":" and len(address[1]) > 2):
                    record.text = record.text[address.end() :]
            yield record


irc = Reader("IRC log", _recognises, _read, rank=5)
