"""The model as a plain library: no bot, database or event loop."""

import io
import re
from collections.abc import Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path
from random import Random
from typing import IO, Self

from burble.brain.conversation import Conversation
from burble.brain.screening import screen
from burble.errors import FileError, NothingToSayError
from burble.formats.native import saved_settings
from burble.formats.reading import read_batches
from burble.formats.saves import BotTurn, SaveWriter
from burble.formats.source import ReadOptions
from burble.formats.unpacking import explained
from burble.markov.model import TURNS_IN_CONTEXT, Model, Row
from burble.markov.speaker import Speaker, Utterance
from burble.markov.styles import check_style, installed_styles
from burble.text.hidden import conceal_in_lines
from burble.text.printing import printable
from burble.text.prose import is_prose, sentences
from burble.types.file import File, replacing
from burble.types.record import Record, Report, is_namesake, new_id, qualified_id
from burble.types.settings import RoomSettings


class Babbler:
    """Learns text and speaks in its voice. Takes a room's settings, such as `order=3`."""

    def __init__(self, *, seed: int | None = None, **settings: object) -> None:
        self.settings = RoomSettings()
        self.set(**settings)
        self._rng = Random(seed)
        self._records: list[Record] = []
        self._numbers: dict[str | None, int] = {}  # by id, counted from 1
        self._model = Model(self._style.layout(self.settings))
        self._modelled = 0
        self._conversation = Conversation()

    def __len__(self) -> int:
        return sum(record.sources is None for record in self._records)

    def set(self, **settings: object) -> None:
        """Change settings. Nothing has to be learned again."""
        changed = self.settings.changed(settings)
        check_style(changed.style, installed_styles())
        self.settings, self._style = changed, installed_styles()[changed.style]

    def learn(self, source: str | PathLike[str] | IO[str] | IO[bytes]) -> int:
        """Learn a string, the file at a path, or an open file. Returns how many messages."""
        if isinstance(source, str):
            return self._learn_text(source)
        if isinstance(source, PathLike):
            return self._learn_file(Path(source), ReadOptions())
        if not hasattr(source, "read"):
            raise FileError(f"Give a string, a Path or an open file, not {type(source).__name__}.")
        name = Path(str(getattr(source, "name", "file"))).name
        with explained(name):
            content = source.read()
        data = content if isinstance(content, bytes) else content.encode(errors="replace")
        return self._learn_file(File(name, io.BytesIO(data)), ReadOptions())

    def speak(self, topic: str = "") -> str:
        """A new sentence, about a topic if one is given."""
        return self._text_of(self._speaker().speak(topic))

    def reply(self, prompt: str) -> str:
        """The next turn of a conversation. A quoting style's silence is an empty string."""
        talk = self._conversation
        said = self._speaker().reply(prompt, talk.texts(), talk.recent)
        talk.hear(None, prompt)
        if said is None and self._style.quotes:
            return ""
        talk.say(None, self._text_of(said))
        return self._text_of(said)

    def save(self, path: str | PathLike[str]) -> int:
        """Write a save that a bot can load too. Returns how many messages it holds."""
        turns = {
            str(r.id): BotTurn(str(r.id), r.text, r.sources, r.previous)
            for r in self._records
            if r.sources is not None
        }
        with replacing(Path(path)) as file:
            writer = SaveWriter(file, str(path))
            writer.write((record for record in self._records if record.sources is None), turns)
            return writer.finish(self.settings)

    @classmethod
    def load(cls, path: str | PathLike[str], *, seed: int | None = None) -> Self:
        """A babbler with the messages and settings of a save."""
        babbler = cls(seed=seed)
        saved = saved_settings(Path(path), ReadOptions())
        if saved.get("style") not in installed_styles():
            saved.pop("style", None)
        babbler.set(**saved)
        babbler._learn_file(Path(path), ReadOptions(format="save"))
        return babbler

    def _learn_file(self, file: Path | File, options: ReadOptions) -> int:
        report = Report()
        batches = list(read_batches([file], options, report))
        if report.failed_files and not (isinstance(file, Path) and file.is_dir()):
            raise FileError(report.problems[-1])
        return sum(map(self._add, batches))

    def _learn_text(self, text: str) -> int:
        """Unlike a file, a string counts again each time that it is given."""
        text = "\n".join(conceal_in_lines(printable(text.replace("\r\n", "\n")).split("\n")))
        parts = re.split(r"\n\s*\n" if is_prose(text) else "\n", text)
        records = [Record(s, new_id()) for part in parts for s in sentences(" ".join(part.split()))]
        for above, record in pairwise([*self._records[-1:], *records]):
            record.previous = above.id
        return self._add(records)

    def _add(self, records: Sequence[Record]) -> int:
        added = 0
        for record in screen(records):
            if isinstance(record, Record) and self._is_new(record):
                self._records.append(record)
                self._numbers[record.id] = len(self._records)
                added += record.sources is None
        return added

    def _is_new(self, record: Record) -> bool:
        if (known := self._numbers.get(record.id)) and is_namesake(
            record, self._records[known - 1]
        ):
            record.id = qualified_id(record)
        return record.id not in self._numbers

    def _speaker(self) -> Speaker:
        if self._model.layout != (layout := self._style.layout(self.settings)):
            self._model, self._modelled = Model(layout), 0
        if self._modelled < len(self._records):
            new = enumerate(self._records[self._modelled :], self._modelled + 1)
            self._model.add([self._row(n, record) for n, record in new if record.sources is None])
            self._modelled = len(self._records)
        return Speaker(self._model, self._style, self.settings, self._rng)

    def _row(self, number: int, record: Record) -> Row:
        parent, previous = map(self._numbers.get, (record.reply_to, record.previous))
        addressee = self._records[parent - 1].author if parent else None
        row: list[int | str | None] = [number, record.text, parent, previous]
        row += [record.author, addressee, record.time]
        for _ in range(TURNS_IN_CONTEXT if self._style.quotes else 0):
            if record.previous not in self._numbers:
                break
            record = self._records[self._numbers[record.previous] - 1]
            row.append(record.text)
        return row

    @staticmethod
    def _text_of(said: Utterance | None) -> str:
        if said is None:
            raise NothingToSayError("Too little has been learned to say anything new.")
        return said.text
