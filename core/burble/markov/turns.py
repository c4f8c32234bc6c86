"""The next character, from the last six of the conversation."""

from collections.abc import Sequence
from random import Random

from burble.markov.model import TURN_CONTEXT, Model, turn_context
from burble.markov.vocabulary import BOUNDARY
from burble.text.tokens import TURN


def next_turn(model: Model, turns: Sequence[str], rng: Random, longest: int) -> list[int]:
    """The path of what follows these turns. Empty if they are unknown or it runs too long."""
    chain, vocabulary = model.chain, model.chain.corpus.vocabulary
    known = (vocabulary.find(character) for character in turn_context(turns))
    context, path = [token for token in known if token is not None], list[int]()
    if len(context) < TURN_CONTEXT:
        return []
    while len(path) <= longest:
        # A context at the very end of a learned turn has no successor there.
        successors = [k for k in chain.neighbours(context, TURN_CONTEXT).tolist() if k != BOUNDARY]
        if not successors:
            break
        context.append(rng.choice(successors))
        position = chain.pick(context, rng)
        assert position is not None
        path.append(position + TURN_CONTEXT)
        if context[-1] == vocabulary.find(TURN):
            return path
        del context[0]
    return []
