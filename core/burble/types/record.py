"""A message on its way to being learned, and the account of what became of many."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import islice
from secrets import token_urlsafe
from typing import Any

import msgspec

CONVERSATION_GAP = 30 * 60  # seconds of quiet after which a turn follows nothing
LONGEST_MESSAGE = 10_000  # characters; Discord allows 4,000
LATEST_TIME = 253_402_300_799  # the end of the year 9999
LONGEST_LABEL = 300  # characters of an id or a name; Matrix allows 255 bytes
_PROBLEMS_KEPT = 20
_SAMPLES_KEPT = 5


class Record(msgspec.Struct, gc=False):
    """One thing that somebody said. Only `text` is required."""

    text: str
    id: str | None = None
    author: str | None = None  # such as discord:1234, matrix:@ann:example.org or a plain name
    name: str | None = None  # how a file spells the author, if that differs
    time: int | None = None  # seconds since 1970
    reply_to: str | None = None  # the id of the message that it answers
    previous: str | None = None  # the id of the turn before it
    carrier: str | None = None  # the id of an edit or a thread whose deletion erases it too
    verbatim: str | None = None  # its line in a file, if that tells it apart better than the rest
    addressee: str | None = None  # an author whose latest message it answers
    sources: tuple[str, ...] | None = None  # only on the bot's own turns: ids it was made from
    uploaded: bool = False  # in a save: whether only a member's file says who wrote it
    edited_at: float | None = None  # in a history, if these are no longer its first words

    def follow(self, earlier_id: str | None, earlier_time: float | None) -> None:
        """Take the message above as the turn before, unless the room was quiet for long."""
        if (self.time or 0) - (earlier_time or 0) < CONVERSATION_GAP:
            self.previous = earlier_id


def new_id() -> str:
    return "+" + token_urlsafe(9)


def is_row_number(id_: str | None) -> bool:
    """Whether an id is of the kind that unrelated files also use."""
    return id_ is not None and len(id_) < 10 and id_.isdigit()


def is_namesake(record: Record, known: Record) -> bool:
    """Whether a record shares only its row number with a known message."""
    differs = record.text != known.text and _origin(record) != _origin(known)
    return is_row_number(record.id) and differs


def qualified_id(record: Record) -> str:
    """An id that no namesake shares."""
    if not is_row_number(record.id):
        return str(record.id)
    return f"{record.id}~{blake2b(_origin(record).encode(), digest_size=5).hexdigest()}"


def _origin(record: Record) -> str:
    return f"{record.author} {record.text if record.time is None else record.time}"


class Skip(msgspec.Struct):
    """Something that is not learned. Give `place` when it is a fault worth pointing to."""

    reason: str
    place: str | None = None


@dataclass
class Report:
    """What a training run learned and skipped."""

    learned: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    formats: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    samples: list[str] = field(default_factory=list)
    failed_files: int = 0
    import_id: int | None = None
    progress: float = 0  # from 0 to 1

    def note(self, problem: str) -> None:
        if len(self.problems) < _PROBLEMS_KEPT:
            self.problems.append(problem)

    def sample(self, records: Iterable[Record]) -> None:
        self.samples += [r.text for r in islice(records, _SAMPLES_KEPT - len(self.samples))]

    def describe(self, verb: str = "Learned", where: str = "") -> str:
        formats = f" ({', '.join(self.formats)})" if self.formats else ""
        lines = [f"{verb} {counted(self.learned, 'message')}{where}{formats}."]
        if reasons := [f"{count:,} {why}" for why, count in self.skipped.most_common()]:
            lines.append(f"Skipped: {'; '.join(reasons)}.")
        return "\n".join(lines + self.problems)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass(frozen=True)
class Stretch:
    """A part of a room or of one of its threads that has been read without a gap."""

    carrier: str | None
    first_time: int
    last_time: int
    lacks: Callable[[str], bool]  # whether an id belongs within it, but is not there


@dataclass(frozen=True)
class HistoryPage:
    """Part of a room's past, in its current words. `cursor` is JSON: where to go on from."""

    items: Sequence[Record | Skip]
    cursor: Any
    stretch: Stretch | None = None  # shows what has been deleted
    only_compared: Sequence[Record] = ()  # which show edits, but are not to be learned
