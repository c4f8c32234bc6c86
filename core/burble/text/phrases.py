"""Finds phrases as whole words, whatever their case, accents or invisible characters."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property

import regex
from ahocorasick_rs import AhoCorasick, Implementation

from burble.text.tokens import UNSPACED

# Normalising sorts each run of marks, in quadratic time.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{8})[\p{M}\uff9e\uff9f]+")
_IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}+")
# Marks on other scripts are vowels or voicing, and tell words apart.
_ACCENTS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}\p{Common}])"
    r"(?:(?<=[иу])\u0306|(?<=і)\u0308)?+\K\p{Mn}+"  # й, ў and ї are letters of their own
)
_STROKED = str.maketrans("øłđıħ’", "oldih'")
_PIECES = regex.compile(rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+|.\p{{M}}*", regex.V1).findall
_GAPS = regex.compile(r"[^\p{L}\p{N}\p{M}]+")
_ANY_ENDING = regex.compile(r"(?<=^[^*]*[\p{L}\p{N}\p{M}])\*$")  # as in macro*, but not in *sigh*
_EDGE = "\n"  # stands around each piece, and so never within one


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = _EXCESS_MARKS.sub(r"\1", _IGNORABLE.sub("", text))
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return plain.translate(_STROKED)


class Phrases:
    """A set of phrases to look for, in time that does not grow with their number."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = tuple(phrases)

    def found_in(self, text: str) -> bool:
        """Slow the first time, so not for the event loop."""
        if not self.phrases:
            return False
        clues, whole = self._automata
        text = fold(text)
        if not clues.find_matches_as_indexes(text):
            return False
        # "c++" is found as it is written, and "big red" in "big, red" too.
        spellings = (" ".join(text.split()), _GAPS.sub(" ", text))
        return any(whole.find_matches_as_indexes(_in_pieces(s)) for s in spellings)

    def other_than(self, phrases: Iterable[str]) -> list[str]:
        folded = set(map(fold, phrases))
        return [other for other in self.phrases if fold(other) not in folded]

    def has_one_of(self, phrases: Iterable[str]) -> bool:
        return len(self.other_than(phrases)) < len(self.phrases)

    @cached_property
    def _automata(self) -> tuple[AhoCorasick, AhoCorasick]:
        """One for each phrase's longest word, which is quick to rule out, and one for it whole."""
        usable = [phrase for phrase in self.phrases if fold(phrase).strip()]
        return _automaton([*map(longest_word, usable)]), _automaton([*map(_pattern, usable)])


def longest_word(phrase: str) -> str:
    """Folded. Every text that has the phrase has this in it."""
    return max(_ANY_ENDING.sub("", fold(phrase).strip()).split(), key=len)


def _pattern(phrase: str) -> str:
    stem, is_open = _ANY_ENDING.subn("", " ".join(fold(phrase).split()))
    return _in_pieces(stem).removesuffix(_EDGE) if is_open else _in_pieces(stem)


def _in_pieces(text: str) -> str:
    """Marked off are words, and single characters where there are no words."""
    return _EDGE.join(["", *_PIECES(text), ""])


def _automaton(patterns: list[str]) -> AhoCorasick:
    return AhoCorasick(patterns, store_patterns=False, implementation=Implementation.ContiguousNFA)
