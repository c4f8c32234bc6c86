"""Random walks along a chain. A path is a list of corpus positions."""

from dataclasses import dataclass
from random import Random

from burble.markov.chain import Chain
from burble.markov.vocabulary import BOUNDARY


@dataclass(frozen=True)
class Walker:
    chain: Chain
    rng: Random
    order: int
    equal: bool  # whether distinct successors are equally likely
    longest: int
    stay: float = 0  # the chance that a step simply reads on in the same message

    def from_start(self) -> list[int] | None:
        """A whole sentence, or None if it runs too long."""
        return self._extend([], [BOUNDARY], 0, 1)

    def from_keys(self, keys: list[int]) -> list[int] | None:
        """A sentence that begins with these, or None if two neighbours were never said together."""
        said, path = [BOUNDARY, *keys], []
        for stop in range(2, len(said) + 1):
            shortest = 1 if stop == 2 else 2  # it need not have begun a message
            for length in range(min(self.order + 1, stop), shortest - 1, -1):
                if (found := self.chain.pick(said[stop - length : stop], self.rng)) is not None:
                    path.append(found + length - 1)
                    break
            else:
                return None
        return self._extend(path, said[-length:][-self.order :], path[-1], 1)

    def around(self, position: int) -> list[int] | None:
        """A whole sentence that grows both ways from the words at a position."""
        keys = self.chain.corpus.keys.values.data
        first = last = position
        while last - first + 1 < self.order and keys[last] != BOUNDARY:
            last += 1
        while last - first + 1 < self.order and keys[first] != BOUNDARY:
            first -= 1
        seed = range(first, last + 1)
        path: list[int] | None = [p for p in seed if keys[p] != BOUNDARY]
        context = [keys[p] for p in seed]
        if path and keys[first] != BOUNDARY:
            path = self._extend(path[::-1], context, first, -1)
            path = path and path[::-1]
        if path and keys[last] != BOUNDARY:
            path = self._extend(path, context, last, 1)
        return path

    def _extend(
        self, path: list[int], context: list[int], position: int, step: int
    ) -> list[int] | None:
        """Append to a path, forwards or backwards from `position`, until a boundary."""
        keys, random = self.chain.corpus.keys.values.data, self.rng.random
        order, stay, forwards = self.order, self.stay, step > 0
        while len(path) <= self.longest:
            if not path or random() >= stay:
                found = self._jump(context, forwards)
                if found is None:
                    return None
                position = found + len(context) - 1 if forwards else found
                if not forwards and keys[position - 1] != BOUNDARY:
                    path[-1] = position  # its case and spacing depend on what precedes it
            position += step
            key = keys[position]
            if key == BOUNDARY:
                if not forwards:
                    path[-1] = position + 1
                return path
            path.append(position)
            context = [*context, key][-order:] if forwards else [key, *context][:order]
        return None

    def _jump(self, context: list[int], forwards: bool) -> int | None:
        """Where another occurrence of the context starts."""
        if not self.equal:
            return self.chain.pick(context, self.rng)
        choices = self.chain.neighbours(context, len(context) if forwards else -1)
        if not len(choices):
            return None
        key = int(choices[self.rng.randrange(len(choices))])
        if forwards:
            return self.chain.pick([*context, key], self.rng)
        found = self.chain.pick([key, *context], self.rng)
        return None if found is None else found + 1
