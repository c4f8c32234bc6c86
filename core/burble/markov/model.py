"""Everything that is derived from a room's messages, kept current as they come and go."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from burble.markov.arrays import Array, Column, run_starts
from burble.markov.chain import Chain, Index
from burble.markov.corpus import Corpus
from burble.markov.exchanges import Exchanges
from burble.markov.quotes import LONGEST_RUN, Quotes
from burble.markov.sayings import Sayings
from burble.markov.topics import Topics
from burble.text.tokens import (
    TURN,
    Tokenizer,
    join_characters,
    join_words,
    split_characters,
    split_words,
)

TURN_CONTEXT = 6
TURNS_IN_CONTEXT = TURN_CONTEXT // 2  # the shortest turn is a character and a marker
_TURN_ENDING = 400  # code points that hold the context, even if it is all custom emoji
_SMALL_LEVEL = 200  # messages that take next to no time to sort again
_LEVEL_RATIO = 12
_STEP = 1 << 18  # characters
_PEAK_PER_TOKEN = 44  # bytes, measured on text in which nothing repeats
_PEAK_PER_MESSAGE = 60
_OVERHEAD = 12_000  # bytes of Python objects in an empty model
_WORDS, _CHARACTERS = (
    Tokenizer(split_words, join_words),
    Tokenizer(split_characters, join_characters),
)


class Layout(NamedTuple):
    """The settings that decide how a model is built."""

    unit: str  # "word", "character", or "turn" for characters that run on from turn to turn
    fold_case: bool
    depth: int
    guarded_run: int = LONGEST_RUN  # words; 0 turns the copy guard off
    tokenizer: Tokenizer | None = None  # in place of the unit's


# An id above 0 and the text; the five values that `Exchanges` takes; then for that unit the texts
# of the turns before it, latest first, with None where the conversation began.
Row = Sequence[int | str | None]
_LEAD_IN = 7  # the index at which those begin


def steps(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Runs of rows whose text is little enough to be held as a list of tokens."""
    sizes = np.cumsum([len(row[1]) for row in rows], dtype=np.int64)  # type: ignore[arg-type]
    firsts = run_starts(sizes // _STEP).tolist()
    return (rows[first:stop] for first, stop in pairwise([*firsts, len(rows)]))


def turn_context(turns: Sequence[str]) -> list[str]:
    """The last characters of a conversation, with a marker after each turn."""
    stream = [TURN] * TURN_CONTEXT
    for turn in turns[-TURNS_IN_CONTEXT:]:
        stream += [*split_characters(turn[-_TURN_ENDING:]), TURN]
    return stream[-TURN_CONTEXT:]


class Model:
    """Indexes are kept in a few levels of falling size, so learning re-sorts only the newest."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.ids = Column([], np.int64)
        self.alive = Column([], bool)
        self.words = Corpus(layout.fold_case)
        self.is_in_words = layout.unit == "word" and not layout.tokenizer
        self.chain = Chain(
            self.words if self.is_in_words else Corpus(layout.fold_case), layout.depth
        )
        self.quotes = Quotes(self.words, layout.guarded_run)
        self._tokenizer = layout.tokenizer or (_WORDS if self.is_in_words else _CHARACTERS)
        self.size = 0
        # These three are indexed on first use, since only the chat style needs them.
        self._topics, self._sayings = Topics(self.words), Sayings(self.words)
        self._exchanges = Exchanges(self.ids, self.alive)
        self._levels: list[int] = []  # the first message of each level
        self._indexed = 0

    def add(self, rows: Sequence[Row]) -> None:
        for step in steps(rows):
            self._add(step)

    def _add(self, rows: Sequence[Row]) -> None:
        ids, texts, *turns = islice(zip(*rows, strict=False), _LEAD_IN)
        self.ids.extend(ids)
        self._exchanges.extend(turns)
        self.alive.extend(np.ones(len(rows), bool))
        self.size += len(rows)
        self.words.append(map(split_words, texts))
        if self.layout.unit == "turn":
            self.chain.corpus.append(map(_with_lead_in, rows))
        elif not self.is_in_words:
            self.chain.corpus.append(map(self._split, texts))

    def _split(self, text: str) -> list[str]:
        return list(filter(None, self._tokenizer.split(text)))  # an empty one would be a boundary

    def spell(self, path: Sequence[int]) -> str:
        return self._tokenizer.join(self.chain.corpus.spell(path))

    def keys_of(self, text: str) -> list[int]:
        """Empty unless all of its tokens are known."""
        keys = list(map(self.chain.corpus.vocabulary.key, self._split(text)))
        return [key for key in keys if key is not None] if all(keys) else []

    def remove(self, ids: Array) -> None:
        """Forget messages. A model of turns must be built anew: later turns quote their ends."""
        gone = np.flatnonzero(np.isin(self.ids.values, ids) & self.alive.values)
        self.alive.values[gone] = False
        self.size -= len(gone)
        self.chain.drop(gone)

    def index(self) -> None:
        """Make everything that was added reachable."""
        count, first = len(self.ids.values), self._indexed
        if first == count:
            return
        while self._levels:
            if first - self._levels[-1] > max(_SMALL_LEVEL, _LEVEL_RATIO * (count - first)):
                break
            first = self._levels.pop()
        level = len(self._levels)
        self._levels.append(first)
        for lazy in (self._topics, self._sayings, self._exchanges):
            lazy.invalidate(level)
        self.chain.reindex(level, first, self.alive.values)
        self.quotes.reindex(level, first)
        self._indexed = count

    @property
    def topics(self) -> Topics:
        self._topics.complete(self._ranges())
        return self._topics

    @property
    def sayings(self) -> Sayings:
        self._sayings.complete(self._ranges())
        return self._sayings

    @property
    def exchanges(self) -> Exchanges:
        self._exchanges.complete(self._ranges())
        return self._exchanges

    def sources(self, path: Sequence[int]) -> tuple[int, ...]:
        """The ids of the messages that a path passes through."""
        if not path:
            return ()
        return tuple(dict.fromkeys(self.ids.values[self.chain.corpus.messages_at(path)].tolist()))

    @property
    def nbytes(self) -> int:
        parts: list[Any] = [*self._corpora().values(), self._topics, *self.quotes.tables]
        parts += [
            self._sayings,
            self._exchanges,
            self.ids.values,
            *(i.pairs for i in self.chain.indexes),
        ]
        return _OVERHEAD + sum(part.nbytes for part in parts)

    @property
    def peak_nbytes(self) -> int:
        """The most that it takes while it is indexed."""
        corpora = self._corpora().values()
        tokens = sum(len(corpus.tokens.values) for corpus in corpora)
        vocabularies = sum(corpus.vocabulary.nbytes for corpus in corpora)
        messages = _PEAK_PER_MESSAGE * len(self.ids.values)
        return (
            _PEAK_PER_TOKEN * tokens + messages + vocabularies * 3 // 2
        )  # a growing dict is copied

    def dump(self) -> dict[str, Array]:
        """What is slow to derive, from a model that was indexed once and has forgotten nothing."""
        [index], [quotes] = self.chain.indexes, self.quotes.tables
        arrays = {"ids": self.ids.values, **self._exchanges.dump()}
        arrays |= {"positions": index.pairs.values, "quotes": quotes}
        for prefix, corpus in self._corpora().items():
            arrays |= {prefix + name: values for name, values in corpus.dump().items()}
        return arrays

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for prefix, corpus in self._corpora().items():
            corpus.restore({name.removeprefix(prefix): values for name, values in arrays.items()})
        self.size = self._indexed = len(arrays["ids"])
        self.ids.fill(arrays["ids"])
        self.alive.fill(np.ones(self.size, bool))
        self._exchanges.restore(arrays)
        self._levels = [0]
        self.chain.indexes = [Index.of(self.chain.corpus.keys.values, arrays["positions"])]
        self.quotes.tables = [arrays["quotes"]]

    def _ranges(self) -> list[tuple[int, int]]:
        return list(pairwise([*self._levels, self._indexed]))

    def _corpora(self) -> dict[str, Corpus]:
        letters = {} if self.is_in_words else {"letters.": self.chain.corpus}
        return {"words.": self.words, **letters}


def _with_lead_in(row: Row) -> list[str]:
    text, earlier = row[1], row[_LEAD_IN:]
    turns = [str(turn) for turn in reversed(earlier) if turn is not None]
    return [*turn_context(turns), *split_characters(str(text)), TURN]
