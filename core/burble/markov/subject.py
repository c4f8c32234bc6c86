"""What an answer should be about, judged by what the room said in and after similar messages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from burble.markov.arrays import Array, best, distinct, pack, run_starts, unpack, unroll
from burble.markov.model import Model
from burble.markov.weights import WEIGHTS
from burble.text.tokens import terms_of

# These caps keep the cost of a reply nearly the same in a room of any size.
_SEARCH_TERMS = 10
_MESSAGES_PER_TERM = 3000
_SHORTLIST = 200
_NEIGHBOURS = 64
_EARLIER_TURNS = 3

_SCARCE = 3  # messages: too few to tell which other words go with one
_SAME_WORDS = 0.75  # the share of each other's words at which a message is the prompt again


@dataclass(frozen=True)
class Vector:
    """A sparse one. Its terms are sorted."""

    terms: Array
    values: Array

    def of(self, terms: Array) -> Array:
        if not len(self.terms):
            return np.zeros(len(terms))
        slots = np.minimum(self.terms.searchsorted(terms), len(self.terms) - 1)
        return np.where(self.terms[slots] == terms, self.values[slots], 0)


@dataclass(frozen=True)
class Subject:
    words: Vector  # that an answer should have
    stakes: Vector  # each of the prompt's words' share in it
    openings: Vector  # the first words of the answers to similar messages
    messages: Array  # to grow sentences from
    closeness: Array  # how much each of those counts
    keyword: int | None = None  # a term that the prompt turns on, but the room has hardly used

    @classmethod
    def find(cls, model: Model, prompt: str, earlier: Sequence[str]) -> Self | None:
        """None if the room has said nothing on it, apart from the prompt itself."""
        asked = distinct(np.array(terms_of(prompt), np.uint32))
        query = _query(model, asked, earlier)
        if not len(shortlist := _shortlist(model, query)):
            return None
        terms, owners = _bags(model, shortlist)
        shared = np.bincount(owners, np.isin(terms, asked))
        is_repeat = shared >= _SAME_WORDS * np.maximum(np.bincount(owners), len(asked))
        # What only the prompt's repeats have, as when it was just learned, leads nowhere.
        repeats = Vector(*np.unique(terms[is_repeat[owners]], return_counts=True))
        uses = Vector(query.terms, model.topics.frequency(query.terms) - repeats.of(query.terms))
        similarity = cosines(model, query, terms, owners)
        neighbours, nearness = _nearest(shortlist[~is_repeat], similarity[~is_repeat])
        calls, likeness = _nearest(shortlist, similarity)
        answers, answered, certainty = model.exchanges.answering(calls)
        if not len(messages := np.concatenate([neighbours, answers])):
            return None
        support = likeness[answered] * certainty
        query = Vector(query.terms, query.values * (uses.values > 0))
        words = _shared_words(
            model, query, messages, np.concatenate([nearness * WEIGHTS.neighbour_share, support])
        )
        strengths = np.isin(query.terms, asked) * query.values**2
        stakes = Vector(query.terms, strengths / (strengths.sum() or 1))
        closeness = np.concatenate([nearness * WEIGHTS.source_share, support])
        if model.chain.weights is not None:
            closeness *= model.chain.weights[messages]
        openings = _openings(model, answers, support)
        return cls(words, stakes, openings, messages, closeness, _scarce_keyword(stakes, uses))

    def narrowed(self, model: Model) -> Self:
        """Only the messages that use the keyword."""
        terms, owners = _bags(model, self.messages)
        using = owners[terms == self.keyword]
        return replace(self, messages=self.messages[using], closeness=self.closeness[using])


def bags(terms: Array, owners: Array) -> tuple[Array, Array]:
    """The distinct pairs of a term and the text that holds it."""
    return unpack(distinct(pack(terms, owners)))


def cosines(model: Model, vector: Vector, terms: Array, owners: Array) -> Array:
    """How close each bag of terms is to a vector, with salient terms counting most."""
    salience = model.topics.salience(terms)
    lengths = np.sqrt(np.bincount(owners, salience**2) + WEIGHTS.length_damping)
    cosines: Array = np.bincount(owners, vector.of(terms) * salience) / lengths
    return cosines


def _query(model: Model, asked: Array, earlier: Sequence[str]) -> Vector:
    before = (distinct(np.array(terms_of(turn), np.uint32)) for turn in earlier[::-1])
    known, weights = list[Array](), list[Array]()
    for age, terms in enumerate([asked, *islice(before, _EARLIER_TURNS)]):
        known.append(terms[model.topics.frequency(terms) > 0])
        salience = model.topics.salience(known[-1])
        if age:
            most = min(WEIGHTS.earlier_norm, WEIGHTS.earlier_share * _norm(weights[0]))
            salience *= min(WEIGHTS.earlier_share, most / _norm(salience)) / age
        weights.append(salience)
    terms, slots = np.unique(np.concatenate(known), return_inverse=True)
    summed = np.bincount(slots, np.concatenate(weights), len(terms))
    if len(known[0]) and earlier:  # a change of subject must win over any word from before it
        ceiling = WEIGHTS.earlier_ceiling * _norm(weights[0]) ** 2 / model.topics.salience(terms)
        summed = np.where(np.isin(terms, known[0]), summed, np.minimum(summed, ceiling))
    return Vector(terms, summed)


def _scarce_keyword(stakes: Vector, uses: Vector) -> int | None:
    strongest = stakes.values.argmax()
    is_scarce = uses.values[strongest] <= _SCARCE
    return int(stakes.terms[strongest]) if is_scarce and stakes.values[strongest] > 0.5 else None


def _shortlist(model: Model, query: Vector) -> Array:
    """Living messages that share the most, and the most salient, of the query's terms."""
    chosen = best(query.values, _SEARCH_TERMS)
    hits, term = unpack(np.sort(pack(*model.topics.using(query.terms[chosen], _MESSAGES_PER_TERM))))
    alive = model.alive.values[hits]
    hits, term = hits[alive], term[alive]
    firsts = run_starts(hits)
    messages = hits[firsts].astype(np.int64)
    starts, stops = model.words.spans(messages)
    overlap = np.add.reduceat(query.values[chosen][term] ** 2, firsts)
    fit = overlap / (stops - starts + 8) ** WEIGHTS.brevity_power
    shortlist: Array = messages[best(fit, _SHORTLIST)]
    return shortlist


def _nearest(messages: Array, similarity: Array) -> tuple[Array, Array]:
    """The most similar, and how much each counts."""
    kept = best(similarity, _NEIGHBOURS)
    return messages[kept], (similarity[kept] / similarity.max(initial=0)) ** WEIGHTS.nearness_power


def _shared_words(model: Model, query: Vector, messages: Array, closeness: Array) -> Vector:
    bag, owners = _bags(model, messages)
    firsts = run_starts(bag)
    terms, support = bag[firsts], closeness[owners]
    strongest = np.maximum.reduceat(support, firsts)
    weights = np.add.reduceat(support, firsts) - WEIGHTS.own_support * strongest
    weights *= model.topics.salience(terms)
    own = query.of(terms) / _norm(query.values)
    weights = weights / _norm(weights) + WEIGHTS.prompt_share * own
    return Vector(terms, weights / _norm(weights))


def _openings(model: Model, answers: Array, support: Array) -> Vector:
    firsts = model.words.terms_at(model.words.spans(answers)[0])
    terms, slots = np.unique(firsts, return_inverse=True)
    return Vector(terms, np.log1p(np.bincount(slots, support)))


def _bags(model: Model, messages: Array) -> tuple[Array, Array]:
    positions, owners = unroll(*model.words.spans(messages))
    return bags(model.words.terms_at(positions), owners)


def _norm(vector: Array) -> float:
    return float(np.sqrt((vector * vector).sum())) or 1.0
