"""Months, parts of the day and years as the world writes them. The words are CLDR's."""

import pickle
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime
from functools import cache
from typing import Any, NamedTuple

Span = tuple[float, float]  # hours: from, and before. It may run past midnight
_HALVES: dict[str, Span] = {"am": (0, 12), "pm": (12, 24)}
_BUDDHIST_ERA, _MINGUO_ERA = -543, 1911
# Chats are from this century, in which no two of these calendars have the same year.
_MINGUO, _PERSIAN, _HIJRI, _BUDDHIST = (
    range(*r) for r in ((90, 150), (1380, 1425), (1425, 1500), (2500, 2650))
)
_FIRST_CHATS = 2000
_MAJORITY = 2 / 3


class _Words(NamedTuple):
    """Each with how many locales give it each meaning."""

    months: defaultdict[str, Counter[int]]
    periods: defaultdict[str, Counter[Span]]


def month_named(text: str) -> int | None:
    """The last word counts, since a weekday before it may be a month elsewhere."""
    words = [
        word
        for word in map(_plain, re.split(r"[\s\d,/-]+", text))
        if len(word) > 1 + word.isascii()
    ]
    for known in _vocabularies():
        if named := [word for word in words if word in known.months]:
            return _agreed(known.months[named[-1]])
    return None


def hour_of_day(hour: int, before: str, after: str) -> int:
    """By the part of the day that the words around a clock name, if they do."""
    words_before, words_after = before.replace(",", " ").split(), after.replace(",", " ").split()
    nearest = [words_after[:n] for n in (3, 2, 1)] + [words_before[-n:] for n in (3, 2, 1)]
    nearest.append(words_after[1:2])  # behind a word for "o'clock"
    phrases = [phrase for words in nearest if (phrase := _plain("".join(words)))]
    for known in _vocabularies() if phrases and hour <= 12 else ():
        for spans in filter(None, map(known.periods.get, phrases)):
            halves = {span: count for span, count in spans.items() if span in _HALVES.values()}
            votes = Counter[int]()
            for span, count in (halves or spans).items():  # "afternoon" may mean p.m. too
                votes[min(hour % 12, hour % 12 + 12, key=lambda h: _distance(h, span))] += count
            return _agreed(votes)
    return hour


def day_of(year: str, month: int, day: int) -> date:
    """The size of the year tells its calendar."""
    number = int(year)
    if len(year) <= 2:
        latest, buddhist = datetime.now(UTC).year + 1, 2500 + number + _BUDDHIST_ERA
        number += 2000
        if number > latest:
            number = buddhist if _FIRST_CHATS <= buddhist <= latest else number - 100
    elif number in _PERSIAN:
        import jdatetime  # type: ignore[import-untyped]

        return date(*jdatetime.date(number, month, day).togregorian().timetuple()[:3])
    elif number in _HIJRI:
        from hijridate import Hijri

        return Hijri(number, month, day).to_gregorian()
    elif number in _BUDDHIST:
        number += _BUDDHIST_ERA
    elif number in _MINGUO:
        number += _MINGUO_ERA
    if number < 1900:
        raise ValueError("an unknown calendar")
    return date(number, month, day)


def _distance(hour: int, span: Span) -> float:
    start, stop = span
    into = (hour + 0.5 - start) % 24
    return 0 if into < ((stop - start) % 24) else min(24 - into, (hour + 0.5 - stop) % 24)


def _agreed(votes: Counter[int]) -> int:
    [(meaning, count)] = votes.most_common(1)
    if count < _MAJORITY * votes.total():
        raise ValueError("languages disagree")
    return meaning


def _plain(word: str) -> str:
    return re.sub(r"[\s.،()]", "", unicodedata.normalize("NFKC", word).casefold())


def _vocabularies() -> Iterator[_Words]:
    """English first, since reading all the others takes a second."""
    yield _words(only_english=True)
    yield _words(only_english=False)


@cache
def _words(only_english: bool) -> _Words:
    from babel import localedata

    words, rules = _Words(defaultdict(Counter), defaultdict(Counter)), dict[str, Any]()
    for name in ["en"] if only_english else sorted(localedata.locale_identifiers()):
        # Not through Babel's own loader, which would keep every locale in memory.
        with open(localedata.resolve_locale_filename(name), "rb") as file:  # noqa: PTH123
            locale = pickle.load(file)
        own = rules.setdefault(name.partition("_")[0], locale.get("day_period_rules", {}).get(None))
        for number, word in _names(locale.get("months", {})):
            words.months[word][number] += 1
        for period, word in _names(locale.get("day_periods", {})):
            [rule, *_] = (own or {}).get(period, [{}])
            if period in _HALVES:
                words.periods[word][_HALVES[period]] += 1
            elif "from" in rule:
                words.periods[word][rule["from"] / 3600, rule["before"] / 3600] += 1
    return words


def _names(contexts: dict[str, Any]) -> set[tuple[Any, str]]:
    """Narrow ones are mere initials."""
    widths = (context.get(w) for context in contexts.values() for w in ("abbreviated", "wide"))
    return {
        (key, _plain(word))
        for names in widths
        if isinstance(names, dict)
        for key, word in names.items()
    }
