"""The rules on text alone. Everything that is learned passes them, whatever its source."""

import re
from collections.abc import Iterable

from burble.records import Record, Skip
from burble.text.cleaning import clean
from burble.text.phrases import Phrases

LONGEST_MESSAGE = 10_000  # characters; Discord allows 4,000
_LONGEST_LABEL = 300  # ids and authors; Matrix allows 255 bytes
is_command = re.compile(r"(?:[!/$?.%]|[a-z]{1,3}!)[a-z][\w-]*(?: |$)").match


def screen(records: Iterable[Record], blocked: Phrases) -> list[Record | Skip]:
    """Clean each record in place, or put the reason to refuse it in its stead."""
    return [Skip(reason) if (reason := _refusal(r, blocked)) else r for r in records]


def _refusal(record: Record, blocked: Phrases) -> str | None:
    text = record.text
    if len(text) > LONGEST_MESSAGE:
        return "too long"
    if "\ufffd" in text:
        return "with undecodable bytes"
    labels = f"{record.id}{record.author}{record.name}{record.reply_to}{record.previous}"
    if len(labels) > 5 * _LONGEST_LABEL or not (labels.isprintable() or _is_storable(labels)):
        return "with an unusable id or author"
    record.text = cleaned = clean(text)
    if not cleaned:
        return "with only links or private details" if text.strip() else "empty"
    if is_command(cleaned):
        return "commands"
    return "with a blocked phrase" if blocked.found_in(cleaned) else None


def _is_storable(text: str) -> bool:
    return not re.search("[\0\ud800-\udfff]", text)
