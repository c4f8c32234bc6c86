"""A room in numbers. It ranks words, never people."""

import asyncio
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

import numpy as np

from burble.brain.model_cache import ModelCache
from burble.config import Quota
from burble.markov.arrays import distinct
from burble.markov.model import Layout, Model
from burble.markov.themes import themes
from burble.storage import messages
from burble.storage.database import Database
from burble.text.tokens import bare_word
from burble.types.record import counted
from burble.types.room import Room

_PERIODS = 30
_THEMES = 10
_BARS = " ▁▂▃▄▅▆▇█"
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Stats:
    room: str
    messages: int
    tokens: int
    vocabulary: int
    authors: int
    quota: int
    filled: float  # the share of the quota that is used, in messages or in bytes
    first_day: date | None
    last_day: date | None
    days_per_period: int
    activity: list[int]  # messages in each period from the first day on
    themes: list[str]
    theme_uses: dict[str, int]  # in how many messages each is

    def describe(self) -> str:
        if not self.messages:
            return "Nothing has been learned here yet."
        people = f" from {counted(self.authors, 'author')}" if self.authors else ""
        lines = [
            f"{counted(self.messages, 'message')}{people}",
            f"{counted(self.tokens, 'word')}, {self.vocabulary:,} of them different",
        ]
        if len(self.activity) > 1:
            most = max(self.activity)
            bars = "".join(_BARS[-(-count * (len(_BARS) - 1) // most)] for count in self.activity)
            lines.append(f"{self.first_day} {bars} {self.last_day}")
        if self.themes:
            lines.append(f"Talks about: {', '.join(self.themes)}")
        if self.filled >= 0.9:
            lines.append(f"The room's quota, at which learning stops, is {self.filled:.0%} used.")
        return "\n".join(lines)


async def gather_stats(
    database: Database, models: ModelCache, room: Room, layout: Layout, quota: Quota
) -> Stats:
    async with database.read() as connection:
        authors = await messages.authors(connection, room.id)
        daily = await messages.daily_counts(connection, room.id)
    tokens, vocabulary, words = await models.use([room], layout, _words)

    def fit_to_show() -> dict[str, int]:
        names = {bare_word(name) for author in authors for name in author if name}
        fit = (pair for pair in words if not (pair[0] in names or room.blocked.found_in(pair[0])))
        return dict(islice(fit, _THEMES))

    shown = await asyncio.to_thread(fit_to_show)
    first, last = min(daily, default=0), max(daily, default=0)
    period = (last - first) // _PERIODS + 1
    activity = [0] * ((last - first) // period + 1) if daily else []
    for day, count in daily.items():
        activity[(day - first) // period] += count
    return Stats(
        room.name,
        room.size,
        tokens,
        vocabulary,
        len(authors),
        quota.messages,
        max(room.size / quota.messages, room.text_bytes / quota.text_bytes),
        _EPOCH + timedelta(first) if daily else None,
        _EPOCH + timedelta(last) if daily else None,
        period,
        activity,
        list(shown),
        shown,
    )


def _words(model: Model) -> tuple[int, int, list[tuple[str, int]]]:
    lengths = np.diff(model.words.starts.values)
    living = np.repeat(model.alive.values, lengths)
    terms = model.words.terms_at(slice(0, -1))[living]
    return len(terms) - model.size, max(0, len(distinct(terms)) - 1), themes(model)
