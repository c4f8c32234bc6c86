"""A room's customary responses: what several people have answered to the same short call."""

from collections.abc import Iterator
from random import Random

import numpy as np

from burble.markov.arrays import Array, distinct, flatten, pack, unpack
from burble.markov.model import Model
from burble.markov.sayings import LONGEST_SAYING, signatures
from burble.markov.weights import WEIGHTS
from burble.text.tokens import Mark, is_unspaced, terms_of

_CALLS = 300  # the latest times that it was said
_PIECES_PER_WORD = 3  # at most, in a script without spaces


def responses(model: Model, prompt: str, rng: Random) -> list[list[int]]:
    """The path of one message for each custom, in an order drawn by how well each is kept."""
    for wordings in _wordings(model, prompt):
        calls, wording = model.sayings.messages(wordings, _CALLS)
        alive = model.alive.values[calls]
        found = [_customs(model, calls[alive & (wording == n)]) for n in distinct(wording.copy())]
        if customs := max(found, key=_strength, default=[]):
            customs.sort(key=lambda custom: rng.expovariate(custom[0] ** 3))
            spans = model.chain.corpus.spans(np.array([rng.choice(said) for _, said in customs]))
            return [list(range(start, stop)) for start, stop in zip(*spans, strict=True)]
    return []


def _wordings(model: Model, prompt: str) -> Iterator[Array]:
    """The signature of the prompt, and then those of the prompt without one word."""
    terms = terms_of(prompt)
    if not 0 < len(terms) <= LONGEST_SAYING:
        return
    widths = range(1, 1 + (_PIECES_PER_WORD if is_unspaced(prompt) else 1))
    salience, uses = model.topics.salience(np.array(terms)), model.topics.frequency(np.array(terms))
    # In "help nvidia", the added word is the whole point.
    is_point = (2 * salience > salience.sum()) & (uses >= WEIGHTS.subject_uses)
    spare = np.flatnonzero(~is_point).tolist()
    shorter = [terms[:n] + terms[n + width :] for width in widths for n in spare]
    for texts in ([terms], list(filter(None, shorter))):
        if texts:
            yield distinct(signatures(*flatten(texts)))


def _strength(customs: list[tuple[float, Array]]) -> float:
    return sum(share for share, _ in customs)


def _customs(model: Model, calls: Array) -> list[tuple[float, Array]]:
    """Each response to these calls, with its share of all answers and its messages."""
    if len(calls) < WEIGHTS.custom_answers:
        return []
    messages, _, certainty = model.exchanges.answering(calls)
    said, which = np.unique(model.sayings.of(messages), return_inverse=True)
    authors = model.exchanges.authors.values[messages]
    voices, _ = unpack(distinct(pack(which, np.where(authors, authors, messages))))
    shares = np.bincount(which, certainty) / (certainty.sum() or 1)
    usual = model.sayings.frequency(said) / len(model.ids.values)
    is_custom = (said != 0) & (np.bincount(voices) >= WEIGHTS.custom_answers)
    if np.mean(model.words.marks_at(model.words.spans(calls)[1] - 1) == Mark.QUESTION) > 0.5:
        is_custom &= said != model.sayings.of(calls[:1])  # a greeting comes back, but no question
    is_custom &= shares >= np.minimum(WEIGHTS.custom_lift * usual, 0.5)
    if shares[is_custom].sum() < WEIGHTS.custom_share:
        return []
    return [(shares[n], messages[which == n]) for n in np.flatnonzero(is_custom)]
