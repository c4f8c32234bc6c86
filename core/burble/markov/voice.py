"""What a reply style is, and what it is handed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from random import Random

from burble.markov import customs, turns
from burble.markov.drafts import TRIES, Draft, Drafter
from burble.markov.model import TURN_CONTEXT, Layout
from burble.markov.wanted import LONGEST_QUOTE
from burble.text.tokens import is_unspaced, terms_of
from burble.types.settings import RoomSettings

_RECOGNISED = 4  # words in a row


@dataclass(frozen=True)
class Voice:
    """A room's model at one turn of a conversation. Its drafts come best first."""

    _drafter: Drafter
    prompt: str  # what is being answered, or a topic
    earlier: Sequence[str] = ()  # the turns before it
    is_reply: bool = False

    @property
    def rng(self) -> Random:
        return self._drafter.rng

    def answers(self) -> Iterator[Draft]:
        """The room's customary response, or else new sentences that do not hand the prompt back."""
        drafter, asked = self._drafter, _runs(self.prompt) if self.is_reply else set()
        may_have_customs = self.is_reply and drafter.model.size
        usual = customs.responses(drafter.model, self.prompt, self.rng) if may_have_customs else []
        for draft in chain(
            (draft._replace(is_custom=True) for draft in drafter.spelled(usual)),
            drafter.sentences(self.prompt, self.earlier, prefer_new=True),
        ):
            if not asked or asked.isdisjoint(_runs(draft.text)):
                yield draft

    def sentences(self, about: str = "") -> Iterator[Draft]:
        """Ever humbler attempts: on the subject, on anything, then mere phrases."""
        return self._drafter.sentences(about, self.earlier, prefer_new=False)

    def continuations(self) -> Iterator[Draft]:
        """What followed this conversation's last characters before. Only for a quoting style."""
        said = [*self.earlier, self.prompt] if self.prompt or self.is_reply else []
        model, rng = self._drafter.model, self.rng
        return self._drafter.spelled(
            turns.next_turn(model, said, rng, LONGEST_QUOTE) for _ in range(TRIES)
        )


def _runs(text: str) -> set[tuple[int, ...]]:
    """Its stretches of words that are long enough to be recognised as handed back."""
    terms, length = terms_of(text), _RECOGNISED * (2 if is_unspaced(text) else 1)
    return {tuple(terms[n : n + length]) for n in range(len(terms) - length + 1)}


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
