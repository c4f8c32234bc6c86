"""The rules on a record alone. Everything that is learned passes them, whatever its source."""

import re
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from burble.text.cleaning import clean, one_line
from burble.types.record import LATEST_TIME, LONGEST_LABEL, LONGEST_MESSAGE, Record, Skip

_ORDINARY_LABEL, _MOST_LABEL_BYTES = 64, 1200  # characters of one; bytes of all of a message's
_LABELS = attrgetter("id", "author", "name", "reply_to", "previous", "carrier")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]").search
is_command = re.compile(r"(?:[!/$?.%]|[a-z]{1,3}!)[a-z][\w-]*+(?: |$)").match


def screen(records: Sequence[Record], filters: bool = True) -> list[Record | Skip]:
    """Clean each record in place, or put the reason to refuse it in its stead."""
    all_usable = _have_usable_labels(records)  # nearly always so, and quicker to test at once
    return [
        _screened(record, filters)
        if all_usable or _have_usable_labels([record])
        else Skip("with an unusable id or author")
        for record in records
    ]


def _screened(record: Record, filters: bool) -> Record | Skip:
    text = record.text
    if len(text) > LONGEST_MESSAGE:
        return Skip("too long")
    if "\ufffd" in text:
        return Skip("with undecodable bytes")
    if record.time is not None and not 0 <= record.time <= LATEST_TIME:
        record.time = None
    record.text = clean(text) if filters else one_line(text)
    if not record.text:
        return Skip("with only links or private details" if text.strip() else "empty")
    return Skip("commands") if filters and is_command(record.text) else record


def _have_usable_labels(records: Sequence[Record]) -> bool:
    labels = list(filter(None, chain.from_iterable(map(_LABELS, records))))
    labels += chain.from_iterable(filter(None, map(attrgetter("sources"), records)))
    longest, joined = max(map(len, labels), default=0), "".join(labels)
    if longest > LONGEST_LABEL or _UNSTORABLE(joined):
        return False
    # No quota counts them, so they must not be a way to fill the disk.
    return longest <= _ORDINARY_LABEL or (
        len(records) == 1 and _label_bytes(records[0]) <= _MOST_LABEL_BYTES
    )


def _label_bytes(record: Record) -> int:
    return len("".join(filter(None, _LABELS(record))).encode())
