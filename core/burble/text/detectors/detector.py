"""What a detector is."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class Candidate(NamedTuple):
    """A match of a detector's pattern, with a little of the text around it."""

    before: str
    text: str
    after: str


class Detector(NamedTuple):
    """`pattern` is for RE2, which takes linear time. `confirms` must take linear time too."""

    name: str
    pattern: str
    confirms: Callable[[Candidate], bool] = lambda _: True
    # A sentence reads as well without a mention in front. One with a secret may hold more of it.
    kind: Literal["mention", "secret", "other"] = "other"
    # For a pattern that counts through every word, which would multiply all others' states.
    is_searched_apart: bool = False
