"""How rooms and people are named."""

import re
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

from burble.audiences import Audience
from burble.errors import UserError
from burble.records import LONGEST_LABEL
from burble.text.detectors import unwanted_spans
from burble.text.printing import one_line

_ROOM_NAME = re.compile(r"[^\x00-\x1f\x7f\ud800-\udfff]{1,280}").fullmatch
_PLATFORM_ID = re.compile(r"[a-z]+:\S+|@\S+:\S+|\d{17,}|anonymous-\w+").fullmatch
is_contact_detail = re.compile(r"\+\d[\d\s().‑-]{6,20}|[\w.+%-]++@[\w-]++\.[\w.-]+").fullmatch


@dataclass(frozen=True)
class Place:
    """A room as its platform sees it. A bare `room` without a platform is a local one."""

    room: str  # such as discord:1234, matrix:!abc:example.org or default
    account: str | None = None  # the bot's own id there; without it, the rest counts as unknown
    server: str | None = None  # what the room belongs to, such as a Discord server
    public: bool = False  # whether anyone may read it: not private, encrypted or age-restricted
    partner: str | None = None  # the person, if it is a direct chat
    audience: Audience | None = None  # lets its text flow within the server, if it is not public


def platform_of(name: str) -> str | None:
    platform, colon, _ = name.partition(":")
    return platform if colon else None


def check_room_name(name: str) -> None:
    if not _ROOM_NAME(name):
        raise UserError("A room's name has 1 to 280 printable characters.")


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
