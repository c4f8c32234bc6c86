"""What somebody asks of a sentence, beside its topic."""

from dataclasses import dataclass

import numpy as np

from burble.errors import SettingError
from burble.markov.arrays import Array
from burble.markov.weights import WEIGHTS
from burble.text.cleaning import one_line

LONGEST_SENTENCE = 600  # characters, unless more are asked for
LONGEST_QUOTE = 1800  # which still fits into one message on every platform
_SHORT_WORD, _LONG_WORD = 4, 6  # characters, with the space


@dataclass(frozen=True)
class Wanted:
    """Lengths are in characters."""

    start: str = ""
    min_length: int = 0
    max_length: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", one_line(self.start))
        if not 0 < self.longest <= LONGEST_QUOTE:
            raise SettingError(f"max_length must be from 1 to {LONGEST_QUOTE:,}.")
        if not 0 <= self.min_length <= self.longest:
            raise SettingError(f"min_length must be from 0 to max_length, now {self.longest:,}.")
        if len(self.start) > self.longest:
            raise SettingError(f"The start is longer than the longest sentence, {self.longest:,}.")

    @property
    def longest(self) -> int:
        return LONGEST_SENTENCE if self.max_length is None else self.max_length

    def has_length(self, text: str) -> bool:
        return self.min_length <= len(text) <= self.longest

    def has_start(self, text: str) -> bool:
        return text.casefold().startswith(self.start.casefold())

    def length_cost(self, words: Array) -> Array:
        """For sentences of so many words: by what reads best, as far as the limits allow it."""
        least, most = self.min_length // _SHORT_WORD, self.longest // _LONG_WORD
        missing = min(max(WEIGHTS.fewest_words, least), most) - words
        surplus = words - min(max(WEIGHTS.most_words, least), most)
        cost: Array = WEIGHTS.short * np.maximum(missing, 0) + WEIGHTS.long * np.maximum(surplus, 0)
        return cost + (words > most)


ANYTHING = Wanted()
