"""The rules on text alone. Everything that is learned passes them, whatever its source."""

import re
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

from burble.records import Record, Skip
from burble.text.cleaning import clean
from burble.text.phrases import Phrases

LONGEST_MESSAGE = 10_000  # characters; Discord allows 4,000
_LONGEST_LABEL = 300  # ids and authors; Matrix allows 255 bytes
_LABELS = attrgetter("id", "author", "name", "reply_to", "previous")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]").search
is_command = re.compile(r"(?:[!/$?.%]|[a-z]{1,3}!)[a-z][\w-]*(?: |$)").match


def screen(records: Sequence[Record], blocked: Phrases) -> list[Record | Skip]:
    """Clean each record in place, or put the reason to refuse it in its stead."""
    usable = _have_usable_labels(records)  # nearly always so, and quicker to test at once
    return [
        Skip("with an unusable id or author")
        if not (usable or _have_usable_labels([record]))
        else Skip(reason)
        if (reason := _refusal(record, blocked))
        else record
        for record in records
    ]


def _refusal(record: Record, blocked: Phrases) -> str | None:
    text = record.text
    if len(text) > LONGEST_MESSAGE:
        return "too long"
    if "\ufffd" in text:
        return "with undecodable bytes"
    record.text = cleaned = clean(text)
    if not cleaned:
        return "with only links or private details" if text.strip() else "empty"
    if is_command(cleaned):
        return "commands"
    return "with a blocked phrase" if blocked.found_in(cleaned) else None


def _have_usable_labels(records: Sequence[Record]) -> bool:
    labels = list(filter(None, chain.from_iterable(map(_LABELS, records))))
    return max(map(len, labels), default=0) <= _LONGEST_LABEL and not _UNSTORABLE("".join(labels))
