"""The chat style: grow many sentences from the words of a subject, and rank them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from burble.markov.arrays import Array, unroll
from burble.markov.model import Model
from burble.markov.subject import Subject, bags, cosines
from burble.markov.walk import Walker
from burble.text.tokens import join_characters, terms_of

# Per unit: how many sentences are grown, and the chance of reading on in the same message.
_EFFORT = {"word": (176, 0.82), "character": (64, 0.95)}

# What a sentence gains or loses, beside its closeness to the subject (0 to 1).
_COVERAGE_GAIN = 0.4  # for taking up the prompt's rare words
_FREE_ECHO, _ECHO_COST = 0.3, 0.5  # for the share of its words that stand in the prompt
_FREE_RECAP = 0.45  # the same, for the two turns before the prompt
_COMMON_PAIR, _FLUENCY_GAIN = 50, 0.11  # for neighbours that often go together
_SPLICE_COST = 0.02
_ROUGH_SPLICE_COST = 0.03  # for each splice at which only the bare context agrees
_SHORT, _SHORT_COST = 9, 0.03  # for each word under
_LONG, _LONG_COST = 16, 0.01  # for each word over
_REPETITION_COST = 0.6


def candidates(
    model: Model, walker: Walker, subject: Subject, prompt: str, earlier: Sequence[str]
) -> list[list[int]]:
    """Paths on a subject, best first."""
    count, stay = _EFFORT[model.layout.unit]
    walker = replace(walker, stay=stay)
    grown = filter(None, map(walker.around, _seeds(model, walker, subject, count)))
    paths = list({tuple(path): path for path in grown}.values())  # a small room has few
    if not paths:
        return []
    scores = _wording(model, paths, subject, prompt, earlier) + _flow(model, paths, walker.order)
    return [paths[n] for n in np.argsort(-scores, kind="stable").tolist()]


def _seeds(model: Model, walker: Walker, subject: Subject, count: int) -> list[int]:
    """Chain positions of the subject's weightiest words, where the room used them."""
    starts, stops = model.words.spans(subject.messages)
    positions, owners = unroll(starts, stops)
    lengths = (stops - starts)[owners]
    odds = subject.weights.of(model.words.terms_at(positions)) ** 2
    odds = (odds * subject.closeness[owners] / np.sqrt(lengths)).cumsum()
    chosen = odds.searchsorted(np.array([walker.rng.random() for _ in range(count)]) * odds[-1])
    # The chain may be in characters: go equally far into the same message.
    first, stop = model.chain.corpus.spans(subject.messages[owners[chosen]])
    offsets = (positions - starts[owners])[chosen] * (stop - first) // lengths[chosen]
    seeds: list[int] = (first + offsets).tolist()
    return seeds


def _wording(
    model: Model, paths: list[list[int]], subject: Subject, prompt: str, earlier: Sequence[str]
) -> Array:
    if model.layout.unit == "word":
        positions, owners = _flatten(paths)
        terms = model.words.terms_at(positions)
    else:
        texts = (join_characters(model.chain.corpus.spell(path)) for path in paths)
        terms, owners = _flatten([terms_of(text) or [0] for text in texts])
    words, bag = np.bincount(owners), bags(terms, owners)

    def share_in(text: str) -> Array:
        return np.bincount(owners, np.isin(terms, np.array(terms_of(text), np.uint32))) / words

    scores: Array = (
        cosines(model, subject.weights, *bag)
        + _COVERAGE_GAIN * np.bincount(bag[1], subject.stakes.of(bag[0]))
        - _ECHO_COST * np.maximum(share_in(prompt) - _FREE_ECHO, 0)
        - _ECHO_COST * np.maximum(share_in(" ".join(earlier[-2:])) - _FREE_RECAP, 0)
        - _SHORT_COST * np.maximum(_SHORT - words, 0)
        - _LONG_COST * np.maximum(words - _LONG, 0)
        - _REPETITION_COST * (1 - np.bincount(bag[1]) / words)
    )
    return scores


def _flow(model: Model, paths: list[list[int]], order: int) -> Array:
    positions, owners = _flatten(paths)
    keys, count, back = model.chain.corpus.keys.values, len(paths), order + 1
    familiar = np.log(np.clip(model.chain.pair_counts(positions), 1, _COMMON_PAIR))
    spliced = (np.diff(positions) != 1) & (np.diff(owners) == 0)
    rough = keys[positions[back:] - back] != keys[positions[:-back]]
    rough &= owners[back:] == owners[:-back]
    scores: Array = (
        _FLUENCY_GAIN * np.bincount(owners, familiar) / np.bincount(owners)
        - _SPLICE_COST * np.bincount(owners[1:], spliced, count)
        - _ROUGH_SPLICE_COST * np.bincount(owners[back:], rough, count)
    )
    return scores


def _flatten(lists: list[list[int]]) -> tuple[Array, Array]:
    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    return np.fromiter(chain.from_iterable(lists), np.int64, len(owners)), owners
