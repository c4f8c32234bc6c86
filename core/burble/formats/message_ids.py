"""Gives ids to messages that have none, so that reading them again adds nothing."""

from base64 import urlsafe_b64encode
from collections.abc import Callable
from hashlib import blake2b

import numpy as np

from burble.formats.authors import discreet, is_contact_detail
from burble.markov.arrays import Array
from burble.types.record import CONVERSATION_GAP, Record

_MOST_TIMED = 2_000_000
_MOST_AUTHORS = 100_000


class Identifier:
    """Completes one file's records. The nth time that a line is said gets the nth id."""

    def __init__(self, link_turns: bool) -> None:
        self._link_turns = link_turns
        self._seen: list[Array] = []  # sorted digests, in runs of falling size
        self._latest_by: dict[str, str | None] = {}
        self._above = Record("")

    def complete(self, records: list[Record]) -> None:
        # In two steps, since ids must stay the same when more kinds of detail are recognised.
        _hide_authors(records, is_contact_detail)
        if anonymous := [record for record in records if not record.id]:
            self._name(anonymous)
        for record in records:
            if not (record.author or "").isascii():  # a no-break space cannot be typed
                record.author = " ".join(str(record.author).split())
        if self._link_turns:
            self._link(records)
        _hide_authors(records, lambda author: discreet(author) != author)
        for record in records:
            record.name = record.name and discreet(" ".join(record.name.split()))

    def _name(self, records: list[Record]) -> None:
        digests = [_digest(record) for record in records]
        numbers = np.frombuffer(b"".join(digests), np.uint64)
        earlier = np.zeros(len(numbers), np.int64)
        for run in self._seen:
            earlier += run.searchsorted(numbers, "right") - run.searchsorted(numbers)
        counts: dict[bytes, int] = {}
        for record, digest, before in zip(records, digests, earlier.tolist(), strict=True):
            counts[digest] = nth = counts.get(digest, before) + 1
            name = urlsafe_b64encode(digest)[:-1].decode()
            record.id = f"~{name}" if nth == 1 else f"~{name}.{nth}"
        self._remember(numbers)
        # The same words at the same time do not recur millions of lines later.
        while sum(map(len, self._seen)) > _MOST_TIMED and all(record.time for record in records):
            del self._seen[0]

    def _remember(self, numbers: Array) -> None:
        # Runs stop merging at 8 MB, so that no merge doubles the memory of a huge file.
        while self._seen and len(self._seen[-1]) <= len(numbers) < 1 << 19:
            numbers = np.concatenate([self._seen.pop(), numbers])
        self._seen.append(np.sort(numbers))

    def _link(self, records: list[Record]) -> None:
        above, latest_by = self._above, self._latest_by
        if len(latest_by) > _MOST_AUTHORS:
            latest_by.clear()
        for record in records:
            if not (record.time and above.time) or 0 <= record.time - above.time < CONVERSATION_GAP:
                record.previous = above.id
            if record.addressee:
                record.reply_to = latest_by.get(record.addressee)
            if record.author:
                latest_by[record.author] = record.id
            above = record
        self._above = above


def _hide_authors(records: list[Record], chosen: Callable[[str], object]) -> None:
    hidden = {name for name in {record.author for record in records} if name and chosen(name)}
    for record in records if hidden else ():
        if record.author in hidden:
            record.author = discreet(record.author)


def _digest(record: Record) -> bytes:
    said = record.verbatim or f"{record.author}\0{record.time}\0{record.text}"
    return blake2b(" ".join(said.split()).encode(errors="replace"), digest_size=8).digest()
