"""The rules on a record alone. Everything that is learned passes them, whatever its source."""

import re
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from burble.records import LATEST_TIME, LONGEST_LABEL, Record, Skip
from burble.text.cleaning import clean

LONGEST_MESSAGE = 10_000  # characters; Discord allows 4,000
_LABELS = attrgetter("id", "author", "name", "reply_to", "previous", "carrier")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]").search
is_command = re.compile(r"(?:[!/$?.%]|[a-z]{1,3}!)[a-z][\w-]*+(?: |$)").match


def screen(records: Sequence[Record]) -> list[Record | Skip]:
    """Clean each record in place, or put the reason to refuse it in its stead."""
    all_usable = _have_usable_labels(records)  # nearly always so, and quicker to test at once
    return [
        _screened(record)
        if all_usable or _have_usable_labels([record])
        else Skip("with an unusable id or author")
        for record in records
    ]


def _screened(record: Record) -> Record | Skip:
    text = record.text
    if len(text) > LONGEST_MESSAGE:
        return Skip("too long")
    if "\ufffd" in text:
        return Skip("with undecodable bytes")
    if record.time is not None and not 0 <= record.time <= LATEST_TIME:
        record.time = None
    record.text = clean(text)
    if not record.text:
        return Skip("with only links or private details" if text.strip() else "empty")
    return Skip("commands") if is_command(record.text) else record


def _have_usable_labels(records: Sequence[Record]) -> bool:
    labels = list(filter(None, chain.from_iterable(map(_LABELS, records))))
    labels += chain.from_iterable(filter(None, map(attrgetter("sources"), records)))
    return max(map(len, labels), default=0) <= LONGEST_LABEL and not _UNSTORABLE("".join(labels))
