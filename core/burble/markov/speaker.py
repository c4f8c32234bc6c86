"""Turns walks into sentences that may be said, in the style that a room has chosen."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from random import Random

import numpy as np

from burble.markov import chat, parrot
from burble.markov.arrays import Array
from burble.markov.model import Model
from burble.markov.subject import Subject
from burble.markov.walk import Walker
from burble.settings import RoomSettings
from burble.text.balance import balance
from burble.text.cleaning import is_safe_to_say
from burble.text.tokens import join_characters, join_words, terms_of

LONGEST_SENTENCE = 600  # characters
LONGEST_QUOTE = 1800  # the parrot's turns; Discord takes 2000
_LONGEST_WALK = {"word": 80, "character": 400}
_TRIES = 30  # at each order
_NEVER_REPEATED = 20  # of the latest replies
_PHRASE_WORDS = 5  # below the copy guard's limit


@dataclass(frozen=True)
class Utterance:
    text: str
    sources: tuple[int, ...]  # ids of the messages that it was made from


def fingerprint(text: str) -> int:
    return hash(text.lower())


class Speaker:
    """Speaks from a model. `forbidden` vetoes a finished text."""

    def __init__(
        self,
        model: Model,
        settings: RoomSettings,
        rng: Random,
        forbidden: Callable[[str], bool] = lambda _: False,
    ) -> None:
        model.index()
        self._model, self._settings, self._rng, self._forbidden = model, settings, rng, forbidden
        longest = _LONGEST_WALK[settings.unit]
        self._walker = Walker(
            model.chain, rng, settings.order, settings.weighting == "equal", longest
        )

    def speak(self, topic: str = "") -> Utterance | None:
        """A sentence from the start, or one about a topic."""
        if self._settings.style == "parrot":
            return self._parrot([topic] if topic else [])
        return self._first_fit(self._paths(topic, ()), topic, ())

    def reply(
        self, prompt: str, earlier: Sequence[str] = (), recent: Collection[int] = ()
    ) -> Utterance | None:
        """An answer to a prompt, given the turns before it and fingerprints of recent replies."""
        if self._settings.style == "parrot":
            return self._parrot([*earlier, prompt])
        if self._settings.style == "babble":
            return self._first_fit(self._paths("", ()), prompt, ())
        said = self._first_fit(self._paths(prompt, earlier), prompt, set(recent))
        if said or len(recent) <= _NEVER_REPEATED:
            return said
        # A small room runs out of new things to say, and then an old one beats silence.
        return self._first_fit(self._paths(prompt, earlier), prompt, [*recent][-_NEVER_REPEATED:])

    def _paths(self, prompt: str, earlier: Sequence[str]) -> Iterator[list[int]]:
        """Ever humbler attempts: on the subject, on anything, then mere phrases."""
        model = self._model
        if not model.size:
            return
        if prompt and (subject := Subject.find(model, prompt, earlier)):
            if subject.keyword and len((narrow := subject.narrowed(model)).messages):
                paths = chain(self._grown(narrow, prompt, earlier), self._phrases(narrow.messages))
                yield from (path for path in paths if self._has_term(path, subject.keyword))
            yield from self._grown(subject, prompt, earlier)
        for walker in self._backing_off():
            yield from filter(None, (walker.from_start() for _ in range(_TRIES)))
        yield from self._phrases(np.flatnonzero(model.alive.values))

    def _grown(self, subject: Subject, prompt: str, earlier: Sequence[str]) -> Iterator[list[int]]:
        for walker in self._backing_off():
            yield from chat.candidates(self._model, walker, subject, prompt, earlier)

    def _phrases(self, messages: Array) -> Iterator[list[int]]:
        return filter(None, (self._phrase(self._rng.choice(messages.data)) for _ in range(_TRIES)))

    def _text(self, path: list[int]) -> str:
        join = join_words if self._settings.unit == "word" else join_characters
        return join(self._model.chain.corpus.spell(path))

    def _backing_off(self) -> Iterator[Walker]:
        yield self._walker
        for order in range(self._walker.order - 1, 0, -1):
            yield replace(self._walker, order=order)

    def _phrase(self, message: int) -> list[int]:
        """A few consecutive words of one message."""
        corpus = self._model.chain.corpus
        first, stop = corpus.starts.values[message : message + 2].tolist()
        if self._settings.unit == "word":
            edges: Sequence[int] = range(first, stop)
        else:
            spelled = enumerate(corpus.spell(range(first, stop)), first)
            edges = [first, *(p - 1 for p, character in spelled if character == " "), stop - 1]
        start = self._rng.randrange(max(1, len(edges) - 2))
        end = min(start + self._rng.randint(2, _PHRASE_WORDS), len(edges) - 1)
        return list(range(edges[start] + 1, edges[end] + 1))

    def _first_fit(
        self, paths: Iterable[list[int]], prompt: str, avoid: Collection[int]
    ) -> Utterance | None:
        asked = set(terms_of(prompt))
        for path in paths:
            spliced = self._text(path)
            if len(spliced) > LONGEST_SENTENCE:
                continue
            terms = self._terms(path, spliced)
            if (asked and asked.issuperset(terms.tolist())) or self._model.quotes.found_in(terms):
                continue
            text = balance(spliced.lower() if self._settings.case == "lower" else spliced)
            if text != spliced and self._model.quotes.found_in(np.array(terms_of(text), np.uint32)):
                continue  # closing its brackets made it a quote
            if fingerprint(text) not in avoid and self._may_say(text, LONGEST_SENTENCE):
                return Utterance(text, self._model.sources(path))
        return None

    def _has_term(self, path: list[int], term: int) -> bool:
        text = self._text(path)
        return len(text) <= LONGEST_SENTENCE and term in terms_of(text)

    def _terms(self, path: list[int], text: str) -> Array:
        if self._settings.unit == "word" and text.isascii():
            return self._model.words.terms_at(np.array(path))
        return np.array(terms_of(text), np.uint32)  # joining may have merged tokens

    def _parrot(self, turns: Sequence[str]) -> Utterance | None:
        for _ in range(_TRIES):
            path = parrot.next_turn(self._model, turns, self._rng, LONGEST_QUOTE)
            text = join_characters(self._model.chain.corpus.spell(path))
            if self._may_say(text, LONGEST_QUOTE):
                return Utterance(text, self._model.sources(path))
        return None

    def _may_say(self, text: str, longest: int) -> bool:
        return 0 < len(text) <= longest and is_safe_to_say(text) and not self._forbidden(text)
