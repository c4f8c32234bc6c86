"""What a reply style is, and what it is handed: drafts of sentences from one model."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from random import Random
from typing import NamedTuple

import numpy as np

from burble.markov import customs, growing, ranking, turns
from burble.markov.arrays import Array
from burble.markov.model import TURN_CONTEXT, Layout, Model
from burble.markov.sayings import opening_of
from burble.markov.subject import Subject
from burble.markov.walk import Walker
from burble.text.tokens import is_unspaced, join_characters, join_words, terms_of
from burble.types.settings import RoomSettings

LONGEST_SENTENCE = 600  # characters
LONGEST_QUOTE = 1800  # which still fits into one message on every platform
_LONGEST_WALK = {"word": 80, "character": 400}
_TRIES = 30  # at each order
_LOOKED_AHEAD = 50  # drafts; later ones are too poor to be preferred for being fresh
_RECOGNISED = 4  # words in a row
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
class Voice:
    """A room's model at one turn of a conversation. Its drafts come best first."""

    _model: Model
    _settings: RoomSettings
    rng: Random
    prompt: str  # what is being answered, or a topic
    earlier: Sequence[str] = ()  # the turns before it
    is_reply: bool = False
    _stale_openings: Collection[int] = ()

    def answers(self) -> Iterator[Draft]:
        """The room's customary response, or else sentences that do not hand the prompt back."""
        if self.is_reply and self._model.size:
            spans = self._model.chain.corpus.spans
            usual = np.array(customs.responses(self._model, self.prompt, self.rng), np.int64)
            paths = (list(range(start, stop)) for start, stop in zip(*spans(usual), strict=True))
            yield from (draft._replace(is_custom=True) for draft in self._drafts(paths))
        asked = _runs(self.prompt) if self.is_reply else set()
        for draft in self.sentences(self.prompt, prefer_new=True):
            if not asked or asked.isdisjoint(_runs(draft.text)):
                yield draft

    def sentences(self, about: str = "", prefer_new: bool = False) -> Iterator[Draft]:
        """Ever humbler attempts: on the subject, on anything, then mere phrases."""
        model = self._model
        if not model.size:
            return
        attempts: list[Callable[[], Iterator[Draft]]] = [self._from_start]
        if about and (subject := Subject.find(model, about, self.earlier)):
            attempts.insert(0, partial(self._grown, subject, about))
            if subject.keyword and len((narrow := subject.narrowed(model)).messages):
                attempts.insert(0, partial(self._with_keyword, narrow, about))
        for attempt in attempts:
            yield from self._fresh_first(attempt()) if prefer_new else attempt()
        yield from self._phrases(np.flatnonzero(model.alive.values))

    def continuations(self) -> Iterator[Draft]:
        """What followed this conversation's last characters before. Only for a quoting style."""
        said = [*self.earlier, self.prompt] if self.prompt or self.is_reply else []
        model, rng = self._model, self.rng
        return self._drafts(turns.next_turn(model, said, rng, LONGEST_QUOTE) for _ in range(_TRIES))

    def _drafts(self, paths: Iterable[list[int] | None]) -> Iterator[Draft]:
        join = join_words if self._model.layout.unit == "word" else join_characters
        return (Draft(join(self._model.chain.corpus.spell(path)), path) for path in paths if path)

    def _from_start(self) -> Iterator[Draft]:
        for walker in self._backing_off():
            yield from self._drafts(walker.from_start() for _ in range(_TRIES))

    def _fresh_first(self, drafts: Iterable[Draft]) -> Iterator[Draft]:
        """Then those that begin as a recent reply did, and last those that are a whole message."""
        stale, known, drafts = list[Draft](), list[Draft](), iter(drafts)
        for draft in islice(drafts, _LOOKED_AHEAD):
            if self._model.sayings.has(terms := terms_of(draft.text)):
                known.append(draft)
            elif opening_of(terms) in self._stale_openings:
                stale.append(draft)
            else:
                yield draft
        yield from chain(stale, known, drafts)

    def _with_keyword(self, subject: Subject, about: str) -> Iterator[Draft]:
        drafts = chain(self._grown(subject, about), self._phrases(subject.messages))
        short = (draft for draft in drafts if len(draft.text) <= LONGEST_SENTENCE)
        return (draft for draft in short if subject.keyword in terms_of(draft.text))

    def _grown(self, subject: Subject, about: str) -> Iterator[Draft]:
        model, rng = self._model, np.random.default_rng(self.rng.getrandbits(64))
        for walker in self._backing_off():
            may_cross = model.layout.unit == "word" and not walker.equal
            for grow in [growing.crossed, growing.walked] if may_cross else [growing.walked]:
                paths = grow(model, walker, subject, rng)
                yield from self._drafts(
                    ranking.ranked(model, paths, subject, about, self.earlier, rng)
                )

    def _backing_off(self) -> Iterator[Walker]:
        settings = self._settings
        equal, longest = settings.weighting == "equal", _LONGEST_WALK[settings.unit]
        for order in range(settings.order, 0, -1):
            yield Walker(self._model.chain, self.rng, order, equal, longest)

    def _phrases(self, messages: Array) -> Iterator[Draft]:
        return self._drafts(self._phrase(self.rng.choice(messages.data)) for _ in range(_TRIES))

    def _phrase(self, message: int) -> list[int]:
        """A few consecutive words of one message."""
        corpus = self._model.chain.corpus
        first, stop = corpus.starts.values[message : message + 2].tolist()
        if self._settings.unit == "word":
            edges: Sequence[int] = range(first, stop)
        else:
            spelled = enumerate(corpus.spell(range(first, stop)), first)
            edges = [first, *(p - 1 for p, character in spelled if character == " "), stop - 1]
        start = self.rng.randrange(max(1, len(edges) - 2))
        end = min(start + self.rng.randint(2, _PHRASE_WORDS), len(edges) - 1)
        return list(range(edges[start] + 1, edges[end] + 1))


def _runs(text: str) -> set[tuple[int, ...]]:
    """Its stretches of words that are long enough to be recognised as handed back."""
    terms, length = terms_of(text), _RECOGNISED * (2 if is_unspaced(text) else 1)
    return {tuple(terms[n : n + length]) for n in range(len(terms) - length + 1)}


@dataclass(frozen=True)
class Style:
    """A way of speaking. The first of its drafts that passes the guards is said."""

    compose: Callable[[Voice], Iterable[Draft | str]]
    varies: bool = True  # whether it may not repeat its recent replies
    # It then gets `continuations`, of its own room alone. It may quote them, or stay silent.
    quotes: bool = False

    def layout(self, settings: RoomSettings) -> Layout:
        if self.quotes:
            return Layout("turn", False, TURN_CONTEXT + 1)
        return Layout(settings.unit, settings.case != "exact", settings.order + 1)
