"""Whose words a room may learn, from which source. No I/O."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from burble.config import Config
from burble.identities import full_name, platform_of
from burble.quotas import Quota
from burble.records import Record
from burble.storage.people import Standing
from burble.storage.rooms import Room

FULL = "over the room's quota"
# One reason for every choice, so that a summary cannot tell them apart.
WITHHELD = "from people whose words I may not take"
_MOST_CLOCK_LEAD = 86400  # seconds: a file's local times are read as UTC


@dataclass
class Intake:
    """The terms on which records come in. They have been through `screen` already."""

    config: Config
    now: int
    source: Literal["live", "history", "file"]
    uploader: str | None = None  # the member who gave the file, unless the operator did
    import_id: int | None = None
    dry_run: bool = False
    said_just_now: list[Record] = field(default_factory=list)
    renamed: dict[str | None, str] = field(default_factory=dict)  # namesakes' new ids

    def quota(self, room: Room) -> Quota:
        return Quota.of(self.config, direct=room.partner is not None)

    def drop_future_times(self, records: Iterable[Record]) -> None:
        """A file's would outlast retention, and pass for something said after `/forget me`."""
        latest = self.now + _MOST_CLOCK_LEAD
        for record in records if self.source == "file" else ():
            if record.time and record.time > latest:
                record.time = None


def objection_to_author(
    room: Room, author: str | None, standing: Standing, intake: Intake
) -> str | None:
    """Why nothing of a person's is taken. What moderators may know is checked first."""
    if intake.source == "live" and not room.settings.listen:
        return "while not listening"
    is_on_platform = author is not None and platform_of(full_name(author)) is not None
    if intake.source != "file" and is_on_platform and not (room.announced or room.is_local):
        return "before the room was told"
    if room.partner and is_on_platform and full_name(str(author)) != room.partner:
        return "in other people's names"
    if standing.ignored:
        return "from ignored people"
    if standing.opted_out or (room.settings.consent == "opt-in" and not standing.opted_in):
        return WITHHELD
    # Whoever writes a file chooses its times, and could search for the moment of the request.
    return WITHHELD if standing.forgotten_at is not None and intake.uploader else None


def predates_forgetting(record: Record, standing: Standing) -> bool:
    return standing.forgotten_at is not None and (record.time or 0) < standing.forgotten_at
