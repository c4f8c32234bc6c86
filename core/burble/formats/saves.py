"""The save format: a header line, then one message a line, as JSON, usually gzipped."""

import gzip
import shutil
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from tempfile import TemporaryFile
from typing import IO, Annotated, Literal

import msgspec
from msgspec import UNSET, UnsetType

from burble.types.record import LONGEST_LABEL, Record
from burble.types.settings import RoomSettings

VERSION = 1
_MOST_SOURCES = 2000  # each gives a reply at least a character
Label = Annotated[str, msgspec.Meta(max_length=LONGEST_LABEL)]
_PLAIN_SUFFIXES = (".jsonl", ".json", ".txt")
_LOADED = ("style", "unit", "order", "case", "weighting", "chance", "cooldown", "quiet")


class Header(msgspec.Struct, omit_defaults=True):
    burble: Literal["save"]
    version: int
    messages: int
    settings: dict[str, str]
    filters: bool = True  # only the library heeds it

    def loadable_settings(self) -> dict[str, str]:
        """A file must not decide whose words a room keeps, nor for how long."""
        return {name: self.settings[name] for name in _LOADED if name in self.settings}


class BotTurn(msgspec.Struct, omit_defaults=True):
    id: Label
    text: str
    sources: Annotated[tuple[Label, ...], msgspec.Meta(max_length=_MOST_SOURCES)]
    previous: Label | None = None


class Line(msgspec.Struct, omit_defaults=True, kw_only=True, gc=False):
    id: Label
    author: Label | None = None
    name: Label | None = None
    time: datetime | None = None
    text: str
    reply_to: Label | None = None
    previous: Label | UnsetType | None = UNSET  # unset: the line above
    after: BotTurn | None = None  # the turn before, when that was the bot's
    carrier: Label | None = None
    uploaded: bool = False  # only a member's file says who wrote it


class SaveWriter:
    """The header counts the messages, so that a cut shows. They wait in a nameless file."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._body = file, TemporaryFile()  # noqa: SIM115
        self._plain = name.lower().endswith(_PLAIN_SUFFIXES)
        self._count = 0
        self._above: str | None = None

    def write(self, records: Iterable[Record], bot_turns: Mapping[str, BotTurn]) -> None:
        lines = [self._line(record, bot_turns) for record in records]
        self._count += len(lines)
        self._body.write(self._packed(lines))

    def finish(self, settings: RoomSettings, filters: bool = True) -> int:
        self._file.write(
            self._packed([Header("save", VERSION, self._count, settings.as_text(), filters)])
        )
        with self._body:
            self._body.seek(0)
            shutil.copyfileobj(self._body, self._file)
        return self._count

    def _packed(self, lines: Sequence[Header | Line]) -> bytes:
        data = msgspec.json.Encoder().encode_lines(lines)
        # Gzip members that are joined read as one stream.
        return data if self._plain else gzip.compress(data, 6, mtime=0)

    def _line(self, record: Record, bot_turns: Mapping[str, BotTurn]) -> Line:
        assert record.id is not None
        above, self._above = self._above, record.id
        after = bot_turns.get(record.previous or "")
        return Line(
            id=record.id,
            author=record.author,
            name=record.name,
            time=None if record.time is None else datetime.fromtimestamp(record.time, UTC),
            text=record.text,
            reply_to=record.reply_to,
            previous=UNSET if after or record.previous == above else record.previous,
            after=after,
            carrier=record.carrier,
            uploaded=record.uploaded,
        )
