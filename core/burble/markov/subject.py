"""What a prompt is about, judged by what the room said in and after similar messages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from burble.markov.arrays import Array, distinct, pack, run_starts, unpack, unroll
from burble.markov.model import Model
from burble.text.tokens import terms_of

# These caps keep the cost of a reply nearly the same in a room of any size.
_SEARCH_TERMS = 10
_MESSAGES_PER_TERM = 3000
_SHORTLIST = 200
_NEIGHBOURS = 48
_ANSWERS_EACH = 3

_JUST_LEARNED = 4  # messages; linked rooms may have added some since the prompt
_EARLIER_TURNS = 3
_EARLIER_NORM = 4.0  # the last turn weighs as much as one middling word, older ones less
_EARLIER_SHARE = 0.4  # and never more than this share of the prompt
_EARLIER_CEILING = 0.4  # what one earlier word can add to a match, against the whole prompt
_SCARCE = 3  # messages: too few to tell which other words go with one
_NEIGHBOUR_SHARE = 0.5  # a similar message counts half as much as an answer to it
_PROMPT_SHARE = 2.0  # the prompt's own words, against what the room adds
_OWN_SUPPORT = 0.8  # discounts a word's best message, so that words of one message fade
_LENGTH_DAMPING = 30  # keeps very short messages from winning on a single word


@dataclass(frozen=True)
class Weights:
    """A sparse vector over terms, which are sorted."""

    terms: Array
    values: Array

    def of(self, terms: Array) -> Array:
        slots = np.minimum(self.terms.searchsorted(terms), len(self.terms) - 1)
        return np.where(self.terms[slots] == terms, self.values[slots], 0)


@dataclass(frozen=True)
class Subject:
    weights: Weights
    stakes: Weights  # each of the prompt's words' share in it
    messages: Array  # what was said on the subject
    closeness: Array  # how much each of those counts
    keyword: int | None = None  # a term that the prompt turns on, but the room has hardly used

    @classmethod
    def find(cls, model: Model, prompt: str, earlier: Sequence[str]) -> Self | None:
        """None if the room knows none of the words."""
        itself = _prompts_own_message(model, prompt)
        query = _query(model, prompt, earlier, itself)
        shortlist = np.setdiff1d(_shortlist(model, query), itself, assume_unique=True)
        if not len(shortlist):
            return None
        similarity = cosines(model, query, *_bags(model, shortlist))
        nearest = _best(similarity, _NEIGHBOURS)
        neighbours, similarity = shortlist[nearest], (similarity[nearest] / similarity.max()) ** 2
        answers, answered = model.topics.answering(model.ids.values[neighbours], _ANSWERS_EACH)
        messages = np.concatenate([neighbours, answers])
        closeness = np.concatenate([similarity * _NEIGHBOUR_SHARE, similarity[answered]])
        alive = model.alive.values[messages]
        messages, closeness = messages[alive], closeness[alive]
        weights = _shared_words(model, query, messages, closeness)
        stakes = _stakes(query, prompt)
        return cls(weights, stakes, messages, closeness, _scarce_keyword(model, stakes))

    def narrowed(self, model: Model) -> Self:
        """Only the messages that use the keyword."""
        terms, owners = _bags(model, self.messages)
        using = owners[terms == self.keyword]
        return replace(self, messages=self.messages[using], closeness=self.closeness[using])


def bags(terms: Array, owners: Array) -> tuple[Array, Array]:
    """The distinct pairs of a term and the text that holds it."""
    return unpack(distinct(pack(terms, owners)))


def cosines(model: Model, weights: Weights, terms: Array, owners: Array) -> Array:
    """How close each bag of terms is to a vector, with rare terms counting most."""
    rarity = _rarity(model, terms)
    lengths = np.sqrt(np.bincount(owners, rarity**2) + _LENGTH_DAMPING)
    return np.bincount(owners, weights.of(terms) * rarity) / lengths


def _rarity(model: Model, terms: Array) -> Array:
    rarity: Array = np.log((len(model.ids.values) + 1) / (model.topics.frequency(terms) + 0.5))
    return rarity


def _prompts_own_message(model: Model, prompt: str) -> Array:
    """Learning comes before replying, and a message tells nothing new about itself."""
    asked, count = terms_of(prompt), len(model.ids.values)
    latest = np.arange(max(0, count - _JUST_LEARNED), count)
    spans = zip(*model.words.spans(latest), strict=True)
    same = [model.words.terms_at(slice(start, stop)).tolist() == asked for start, stop in spans]
    own: Array = latest[same][-1:]
    return own


def _query(model: Model, prompt: str, earlier: Sequence[str], itself: Array) -> Weights:
    known, weights = list[Array](), list[Array]()
    for age, turn in enumerate([prompt, *reversed(earlier[-_EARLIER_TURNS:])]):
        terms = distinct(np.array(terms_of(turn), np.uint32))
        terms = terms[model.topics.frequency(terms) > (0 if age else len(itself))]
        rarity = _rarity(model, terms)
        if age:
            most = min(_EARLIER_NORM, _EARLIER_SHARE * _norm(weights[0]))
            rarity = rarity * min(0.4, most / _norm(rarity)) / age
        known.append(terms)
        weights.append(rarity)
    terms, slots = np.unique(np.concatenate(known), return_inverse=True)
    summed = np.bincount(slots, np.concatenate(weights), len(terms))
    if len(known[0]):  # a change of subject must win over any word from before it
        ceiling = _EARLIER_CEILING * _norm(weights[0]) ** 2 / _rarity(model, terms)
        summed = np.where(np.isin(terms, known[0]), summed, np.minimum(summed, ceiling))
    return Weights(terms, summed)


def _stakes(query: Weights, prompt: str) -> Weights:
    strengths = np.where(np.isin(query.terms, terms_of(prompt)), query.values**2, 0)
    return Weights(query.terms, strengths / (strengths.sum() or 1))


def _scarce_keyword(model: Model, stakes: Weights) -> int | None:
    strongest = stakes.terms[[stakes.values.argmax()]]
    is_scarce = model.topics.frequency(strongest)[0] <= _SCARCE
    return int(strongest[0]) if is_scarce and stakes.values.max() > 0.5 else None


def _shortlist(model: Model, query: Weights) -> Array:
    """Living messages that share the most, and the rarest, of the query's terms."""
    rarest = _best(query.values, _SEARCH_TERMS)
    hits, term = unpack(np.sort(pack(*model.topics.using(query.terms[rarest], _MESSAGES_PER_TERM))))
    alive = model.alive.values[hits]
    hits, term = hits[alive], term[alive]
    firsts = run_starts(hits)
    messages = hits[firsts].astype(np.int64)
    starts, stops = model.words.spans(messages)
    overlap = np.add.reduceat(query.values[rarest][term] ** 2, firsts)
    shortlist: Array = messages[_best(overlap / (stops - starts + 8) ** 0.4, _SHORTLIST)]
    return shortlist


def _shared_words(model: Model, query: Weights, messages: Array, closeness: Array) -> Weights:
    bag, owners = _bags(model, messages)
    firsts = run_starts(bag)
    terms, support = bag[firsts], closeness[owners]
    support = np.add.reduceat(support, firsts) - _OWN_SUPPORT * np.maximum.reduceat(support, firsts)
    weights = support * _rarity(model, terms)
    weights = weights / _norm(weights) + _PROMPT_SHARE * query.of(terms) / _norm(query.values)
    return Weights(terms, weights / _norm(weights))


def _bags(model: Model, messages: Array) -> tuple[Array, Array]:
    positions, owners = unroll(*model.words.spans(messages))
    return bags(model.words.terms_at(positions), owners)


def _best(scores: Array, most: int) -> Array:
    return np.argpartition(-scores, most)[:most] if len(scores) > most else np.arange(len(scores))


def _norm(vector: Array) -> float:
    return float(np.sqrt((vector * vector).sum())) or 1.0
