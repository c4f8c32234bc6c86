"""What is remembered of the latest replies, without their words."""

from collections.abc import Sequence
from typing import NamedTuple

from burble.text.tokens import terms_of

REMEMBERED, NEVER_REPEATED = 500, 20  # replies


class Recent(NamedTuple):
    fingerprints: tuple[int, ...] = ()
    openings: tuple[int, ...] = ()

    def after(self, text: str) -> "Recent":
        return Recent(
            (*self.fingerprints, fingerprint(text))[-REMEMBERED:],
            (*self.openings, opening_of(terms_of(text)))[-NEVER_REPEATED:],
        )


NOTHING_SAID = Recent()


def fingerprint(text: str) -> int:
    return hash(text.lower())


def opening_of(terms: Sequence[int]) -> int:
    return sum(terms[:2])
