"""How exports name people, and which of their names are the same person."""

import re
from functools import lru_cache
from hashlib import blake2b

from burble.text.cleaning import one_line
from burble.text.detectors import unwanted_spans
from burble.types.record import LONGEST_LABEL

_PLATFORM_ID = re.compile(r"[a-z]+:\S+|@\S+:\S+|\d{17,}|anonymous-\w+").fullmatch
is_contact_detail = re.compile(r"\+\d[\d\s().‑-]{6,20}|[\w.+%-]++@[\w-]++\.[\w.-]+").fullmatch


def _holds_contact_detail(name: str) -> bool:
    spans = unwanted_spans(one_line(name))
    return any(span.detector.name in ("long number", "mail address") for span in spans)


@lru_cache(maxsize=4096)
def discreet(author: str) -> str:
    """Some files sign messages with a phone number or an e-mail address. Those are not stored."""
    is_an_id = _PLATFORM_ID(author) or len(author) > LONGEST_LABEL
    if not (is_contact_detail(author) or (not is_an_id and _holds_contact_detail(author))):
        return author
    plain = re.sub(r"[^\w@.]", "", author).lower()
    return "anonymous-" + blake2b(plain.encode(), digest_size=5).hexdigest()


@lru_cache(maxsize=4096)
def full_name(author: str) -> str:
    """An author with its platform, where a file gave only the platform's own id."""
    if author.startswith("@") and ":" in author:
        return f"matrix:{author}"
    return f"discord:{author}" if author.isdigit() and len(author) >= 17 else discreet(author)


def spellings(author: str) -> set[str]:
    """The ways in which one person's messages may be signed."""
    full = full_name(author)
    bare = full.partition(":")[2]
    return {author, full, bare} if full_name(bare) == full else {author, full}


def typed_spellings(author: str) -> set[str]:
    """The same for a name that a moderator has copied from a file."""
    spaced = {space.join(author.split()) for space in " \xa0\u202f"}
    return spellings(author) | spaced | {f"telegram:{author}", f"slack:{author}"}
