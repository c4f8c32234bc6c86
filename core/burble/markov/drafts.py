"""Drafts of sentences from one model, in ever humbler attempts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from random import Random
from typing import NamedTuple

import numpy as np

from burble.markov import growing
from burble.markov.arrays import Array
from burble.markov.model import Model
from burble.markov.ranking import Ranking
from burble.markov.recent import NOTHING_SAID, Recent, fingerprint, opening_of
from burble.markov.subject import Subject
from burble.markov.walk import Walker
from burble.markov.wanted import ANYTHING, LONGEST_SENTENCE, Wanted
from burble.text.tokens import terms_of
from burble.types.settings import RoomSettings

TRIES = 30  # at each order
_TRIES_TO_FIT = 1000  # the same, for a length or a start, which few walks may have
_RANKED_STARTS = 300
_LONGEST_WALK = {"word": 80, "character": 400}  # tokens, for a sentence of the usual longest length
_LOOKED_AHEAD = 50  # drafts; later ones are too poor to be preferred for being fresh
_PHRASE_WORDS = 5  # below the copy guard's limit


class Draft(NamedTuple):
    """A sentence that has not passed the guards yet."""

    text: str
    path: Sequence[int] = ()  # where its tokens stand in the model
    original: str | None = None  # before any rewording
    is_custom: bool = False  # the room's usual response, which may be given again and again

    def reworded(self, text: str) -> "Draft":
        """Other words that count as made from the same messages."""
        return self._replace(text=text, original=self.original or self.text)


@dataclass(frozen=True)
class Drafter:
    model: Model
    settings: RoomSettings
    rng: Random
    recent: Recent = NOTHING_SAID
    wanted: Wanted = ANYTHING

    def sentences(self, about: str, earlier: Sequence[str], prefer_new: bool) -> Iterator[Draft]:
        """On the subject, on anything, then mere phrases."""
        model = self.model
        if not model.size:
            return
        attempts = [self._from_start()]
        if about and (subject := Subject.find(model, about, earlier)):
            rng = np.random.default_rng(self.rng.getrandbits(64))
            ranking = Ranking(model, about, earlier, self.wanted, rng)
            attempts.insert(0, self._on_subject(subject, ranking))
            if subject.keyword and len((narrow := subject.narrowed(model)).messages):
                grown, cut = self._on_subject(narrow, ranking), self._phrases(narrow.messages)
                attempts[:0] = [self._with_keyword(some, subject.keyword) for some in (grown, cut)]
        for attempt in attempts:
            fitting = (draft for draft in attempt if self.wanted.has_length(draft.text))
            yield from self._fresh_first(fitting) if prefer_new else fitting
        yield from self._phrases(np.flatnonzero(model.alive.values))

    def spelled(self, paths: Iterable[list[int] | None]) -> Iterator[Draft]:
        start = self.wanted.start
        for path in filter(None, paths):
            text = self.model.spell(path)
            if start and text[: len(start)].casefold() == start.casefold():
                text = start + text[len(start) :]  # in the asker's capitals
            yield Draft(text, path)

    def _from_start(self) -> Iterator[Draft]:
        for walker in self._backing_off():
            tries = TRIES if self.wanted == ANYTHING else _TRIES_TO_FIT
            yield from self.spelled(self._walks(walker, tries))

    def _walks(self, walker: Walker, count: int) -> Iterator[list[int] | None]:
        if not self.wanted.start:
            return (walker.from_start() for _ in range(count))
        keys = self.model.keys_of(self.wanted.start)
        return (keys and walker.from_keys(keys) for _ in range(count))

    def _on_subject(self, subject: Subject, ranking: Ranking) -> Iterator[Draft]:
        model, rng = self.model, ranking.rng
        for walker in self._backing_off():
            if self.wanted.start:
                steady = replace(walker, stay=growing.STAY[model.layout.unit])
                paths = list(filter(None, self._walks(steady, _RANKED_STARTS)))
                yield from self.spelled(ranking.of(paths, subject))
                continue
            if model.is_in_words and not walker.equal:
                paths = growing.crossed(model, walker, subject, self.wanted, rng)
                yield from self.spelled(ranking.of(paths, subject))
            yield from self.spelled(
                ranking.of(growing.walked(model, walker, subject, rng), subject)
            )

    def _with_keyword(self, drafts: Iterator[Draft], keyword: int) -> Iterator[Draft]:
        short = (draft for draft in drafts if len(draft.text) <= self.wanted.longest)
        return (draft for draft in short if keyword in terms_of(draft.text))

    def _fresh_first(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        """Then those that begin as a recent reply did, and last those that are a whole message."""
        stale, known = list[Draft](), list[Draft]()
        for draft in islice(drafts, _LOOKED_AHEAD):
            if self.model.sayings.has(terms := terms_of(draft.text)):
                known.append(draft)
            elif self._is_stale(draft.text, terms):
                stale.append(draft)
            else:
                yield draft
        yield from chain(stale, known, drafts)

    def _is_stale(self, text: str, terms: list[int]) -> bool:
        if self.wanted.start:  # which leaves no choice of opening
            return fingerprint(text) in self.recent.fingerprints
        return opening_of(terms) in self.recent.openings

    def _backing_off(self) -> Iterator[Walker]:
        equal = self.settings.weighting == "equal"
        longest = _LONGEST_WALK[self.settings.unit] * max(1, self.wanted.longest / LONGEST_SENTENCE)
        for order in range(self.settings.order, 0, -1):
            yield Walker(self.model.chain, self.rng, order, equal, int(longest))

    def _phrases(self, messages: Array) -> Iterator[Draft]:
        return self.spelled(self._phrase(self.rng.choice(messages.data)) for _ in range(TRIES))

    def _phrase(self, message: int) -> list[int]:
        """A few consecutive words of one message."""
        corpus = self.model.chain.corpus
        first, stop = corpus.starts.values[message : message + 2].tolist()
        if self.settings.unit == "word":
            edges: Sequence[int] = range(first, stop)
        else:
            spelled = enumerate(corpus.spell(range(first, stop)), first)
            edges = [first, *(p - 1 for p, character in spelled if character == " "), stop - 1]
        start = self.rng.randrange(max(1, len(edges) - 2))
        end = min(start + self.rng.randint(2, _PHRASE_WORDS), len(edges) - 1)
        return list(range(edges[start] + 1, edges[end] + 1))
