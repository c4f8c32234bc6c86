"""The words that characterise a room, found without a word list for any language."""

from collections import Counter

import numpy as np

from burble.markov.arrays import unroll
from burble.markov.model import Model
from burble.text.tokens import bare_word

_CONSIDERED = 400
_NEARBY = 3  # messages


def themes(model: Model) -> list[tuple[str, int]]:
    """Common words that come in bursts, as subjects do and "the" does not.

    The strongest is first, and each has the number of messages that it is in.
    """
    model.index()
    if not model.size:
        return []
    scored, count = [], len(model.ids.values)
    for term in model.topics.commonest(_CONSIDERED):
        messages = np.sort(model.topics.using(np.array([term]), count)[0])
        messages = messages[model.alive.values[messages]]
        bursts = np.count_nonzero(np.diff(messages) <= _NEARBY)
        by_chance = len(messages) * (1 - (1 - len(messages) / count) ** _NEARBY)
        if bursts > max(1, 2 * by_chance):
            positions, _ = unroll(*model.words.spans(messages[:20]))
            places = positions[model.words.terms_at(positions) == term].tolist()
            [(word, _)] = Counter(map(bare_word, model.words.spell(places))).most_common(1)
            scored.append((bursts * np.log(bursts / by_chance) ** 3, word, len(messages)))
    return [
        (word, uses)
        for _, word, uses in sorted(scored, reverse=True)
        if any(map(str.isalpha, word))
    ]
