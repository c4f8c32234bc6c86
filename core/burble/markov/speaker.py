"""Asks a style for drafts, and applies the guards that hold for every style."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

from burble.errors import UnknownStartError
from burble.markov.drafts import Draft, Drafter
from burble.markov.model import Model
from burble.markov.recent import NEVER_REPEATED, NOTHING_SAID, Recent, fingerprint
from burble.markov.voice import Style, Voice
from burble.markov.wanted import ANYTHING, LONGEST_QUOTE, Wanted
from burble.text.balance import balance
from burble.text.cleaning import is_safe_to_say
from burble.text.tokens import terms_of
from burble.types.settings import RoomSettings

_MOST_DRAFTS, _PATIENCE = 5000, 10  # the latter in seconds


class Utterance(NamedTuple):
    text: str
    sources: tuple[int, ...]  # the rows of the messages that it was made from


@dataclass(frozen=True)
class Speaker:
    """`forbidden` vetoes a finished text."""

    model: Model
    style: Style
    settings: RoomSettings
    rng: Random
    forbidden: Callable[[str], bool] = lambda _: False
    filters: bool = True  # whether it must be fit for a chat

    def speak(
        self, topic: str = "", recent: Recent = NOTHING_SAID, wanted: Wanted = ANYTHING
    ) -> Utterance | None:
        """A sentence from the start, or one about a topic."""
        self.model.index()
        if wanted.start and not self._can_begin(wanted.start):
            raise UnknownStartError("I have not learned those words, or not in that order.")
        drafter = Drafter(self.model, self.settings, self.rng, recent, wanted)
        return self._first_fit(Voice(drafter, topic), (), wanted)

    def reply(
        self, prompt: str, earlier: Sequence[str] = (), recent: Recent = NOTHING_SAID
    ) -> Utterance | None:
        """An answer to a prompt, given the turns before it."""
        self.model.index()
        drafter = Drafter(self.model, self.settings, self.rng, recent)
        voice = Voice(drafter, prompt, earlier, is_reply=True)
        avoid = recent.fingerprints if self.style.varies else ()
        said = self._first_fit(voice, set(avoid))
        if said or len(avoid) <= NEVER_REPEATED:
            return said
        # A small room runs out of new things to say, and then an old one beats silence.
        return self._first_fit(voice, avoid[-NEVER_REPEATED:])

    def _can_begin(self, start: str) -> bool:
        keys = self.model.keys_of(start)
        steps: Sequence[Sequence[int]] = list(pairwise(keys)) if len(keys) > 1 else [keys]
        return bool(keys) and all(self.model.chain.pick(s, self.rng) is not None for s in steps)

    def _first_fit(
        self, voice: Voice, avoid: Collection[int], wanted: Wanted = ANYTHING
    ) -> Utterance | None:
        if self.style.quotes and wanted.max_length is None:
            wanted = replace(wanted, max_length=LONGEST_QUOTE)
        asked, quotes = set(terms_of(voice.prompt)), self.style.quotes
        drafts, deadline = self.style.compose(voice), time.monotonic() + _PATIENCE
        for offered in islice([drafts] if isinstance(drafts, str) else drafts, _MOST_DRAFTS):
            if time.monotonic() > deadline:  # the model is locked meanwhile
                break
            draft = Draft(offered) if isinstance(offered, str) else offered
            if len(draft.text) > wanted.longest:
                continue
            unwanted = set() if draft.is_custom else asked  # a greeting may be returned
            text = draft.text if quotes else self._as_new_sentence(draft.text, unwanted)
            fits = text and wanted.has_length(text) and wanted.has_start(text)
            is_new = fits and (draft.is_custom or fingerprint(text) not in avoid)
            if is_new and self._is_allowed(text) and not self._disguises(draft):
                return Utterance(text, self.model.sources(draft.path))
        return None

    def _is_allowed(self, text: str) -> bool:
        return (not self.filters or is_safe_to_say(text)) and not self.forbidden(text)

    def _disguises(self, draft: Draft) -> bool:
        """Whether it is a rewording of what could not have been said."""
        if draft.original is None:
            return False
        is_quote = not self.style.quotes and self.model.quotes.found_in(terms_of(draft.original))
        return is_quote or not self._is_allowed(draft.original)

    def _as_new_sentence(self, spliced: str, asked: set[int]) -> str:
        """With its pairs closed. Empty if it only repeats the prompt, or is a quote either way."""
        text = spliced.lower() if self.settings.case == "lower" else spliced
        text = balance(text) if self.filters else text
        for terms in map(terms_of, {spliced, text}):
            if asked.issuperset(terms) or self.model.quotes.found_in(terms):
                return ""
        return text
