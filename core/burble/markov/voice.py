"""What a reply style is, and what it is handed: drafts of sentences from one model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from random import Random
from typing import NamedTuple

import numpy as np

from burble.markov import ranking, turns
from burble.markov.arrays import Array
from burble.markov.model import TURN_CONTEXT, Layout, Model
from burble.markov.subject import Subject
from burble.markov.walk import Walker
from burble.text.tokens import join_characters, join_words, terms_of
from burble.types.settings import RoomSettings

LONGEST_SENTENCE = 600  # characters
LONGEST_QUOTE = 1800  # which still fits into one message on every platform
_LONGEST_WALK = {"word": 80, "character": 400}
_TRIES = 30  # at each order
_PHRASE_WORDS = 5  # below the copy guard's limit


class Draft(NamedTuple):
    """A sentence that has not passed the guards yet."""

    text: str
    path: Sequence[int] = ()  # where its tokens stand in the model
    original: str | None = None  # before any rewording

    def reworded(self, text: str) -> "Draft":
        """Other words that count as made from the same messages."""
        return Draft(text, self.path, self.original or self.text)


@dataclass(frozen=True)
class Voice:
    """A room's model at one turn of a conversation. Its drafts come best first."""

    _model: Model
    _settings: RoomSettings
    rng: Random
    prompt: str  # what is being answered, or a topic
    earlier: Sequence[str] = ()  # the turns before it
    is_reply: bool = False

    def sentences(self, about: str = "") -> Iterator[Draft]:
        """Ever humbler attempts: on the subject, on anything, then mere phrases."""
        model = self._model
        if not model.size:
            return
        if about and (subject := Subject.find(model, about, self.earlier)):
            if subject.keyword and len((narrow := subject.narrowed(model)).messages):
                drafts = chain(self._grown(narrow, about), self._phrases(narrow.messages))
                short = (draft for draft in drafts if len(draft.text) <= LONGEST_SENTENCE)
                yield from (draft for draft in short if subject.keyword in terms_of(draft.text))
            yield from self._grown(subject, about)
        for walker in self._backing_off():
            yield from self._drafts(walker.from_start() for _ in range(_TRIES))
        yield from self._phrases(np.flatnonzero(model.alive.values))

    def continuations(self) -> Iterator[Draft]:
        """What followed this conversation's last characters before. Only for a quoting style."""
        said = [*self.earlier, self.prompt] if self.prompt or self.is_reply else []
        model, rng = self._model, self.rng
        return self._drafts(turns.next_turn(model, said, rng, LONGEST_QUOTE) for _ in range(_TRIES))

    def _drafts(self, paths: Iterable[list[int] | None]) -> Iterator[Draft]:
        join = join_words if self._model.layout.unit == "word" else join_characters
        return (Draft(join(self._model.chain.corpus.spell(path)), path) for path in paths if path)

    def _grown(self, subject: Subject, about: str) -> Iterator[Draft]:
        for walker in self._backing_off():
            best = ranking.candidates(self._model, walker, subject, about, self.earlier)
            yield from self._drafts(best)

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
