"""The library's one class."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any, Literal, Self

from burble.brain.conversation import Conversation
from burble.brain.screening import screen
from burble.errors import NothingToSayError, SettingError, UserError
from burble.formats.authors import typed_spellings
from burble.formats.native import saved_header
from burble.formats.saves import BotTurn, SaveWriter
from burble.formats.source import ReadOptions
from burble.library.messages import Messages
from burble.library.sources import Learnable, records_of
from burble.markov.quotes import LONGEST_RUN
from burble.markov.speaker import Speaker, Utterance
from burble.markov.styles import check_style, installed_styles
from burble.markov.voice import Style
from burble.markov.wanted import Wanted
from burble.text.phrases import Phrases, fold
from burble.text.tokens import Tokenizer, terms_of
from burble.types.file import replacing
from burble.types.record import Record
from burble.types.settings import RoomSettings

_WIDEST_WEIGHTS = 1000  # the greatest against the least
_GUARDED_RUNS = range(3, 51)  # words


class Sentence(str):
    """A string that knows the messages that it was made from."""

    __slots__ = ("sources",)
    sources: tuple[str, ...]


class Babbler:
    """Learns text and speaks in its voice. Takes a room's settings, such as `order=3`."""

    def __init__(
        self,
        *,
        seed: int | None = None,
        filters: bool = True,
        copy_guard: bool | int = True,
        split: Callable[[str], Iterable[str]] | None = None,
        join: Callable[[list[str]], str] = " ".join,
        **settings: object,
    ) -> None:
        """`copy_guard` may be the number of words in a row that are never repeated."""
        if not isinstance(copy_guard, bool) and copy_guard not in _GUARDED_RUNS:
            raise SettingError("copy_guard must be True, False, or from 3 to 50 words.")
        self.settings = RoomSettings()
        self.set(**settings)
        self._filters, self._tokenizer = filters, split and Tokenizer(split, join)
        self._guarded_run = LONGEST_RUN if copy_guard is True else int(copy_guard)
        self._rng, self._messages, self._conversation = Random(seed), Messages(), Conversation()

    def __len__(self) -> int:
        return len(self._messages)

    def set(self, **settings: object) -> None:
        """Change settings. Nothing has to be learned again."""
        changed = self.settings.changed(settings)
        check_style(changed.style, installed_styles())
        self.settings = changed

    def learn(
        self,
        source: Learnable,
        *,
        format: str | None = None,
        encoding: str | None = None,
        column: str | None = None,
        dates: Literal["dmy", "mdy", "ymd"] | None = None,
        chats: str | Sequence[str] = (),
    ) -> int:
        """Learn a string, a file, or an iterable of messages. Returns how many messages."""
        chosen = (chats,) if isinstance(chats, str) else tuple(chats)
        options = ReadOptions(format, encoding, column, dates, chosen, filters=self._filters)
        above = self._messages.records[-1].id if self._messages.records else None
        screened = screen(records_of(source, options, above), self._filters)
        return self._messages.add(item for item in screened if isinstance(item, Record))

    def forget(self, phrase: str | None = None, *, author: str | None = None) -> int:
        """Erase the messages that have a phrase, or an author. Returns how many."""
        if (phrase is None) == (author is None) or not fold(phrase or author or "").strip():
            raise UserError("Give either a phrase or an author.")
        phrases, names = (
            Phrases([phrase] if phrase else []),
            typed_spellings(author) if author else set(),
        )
        before, self._conversation = len(self), Conversation()
        self._messages = self._messages.without(
            lambda record: (
                phrases.found_in(record.text) or bool({record.author, record.name} & names)
            )
        )
        return before - len(self)

    def knows(self, words: str) -> bool:
        """Whether each of these words has been learned."""
        model, terms = self._speaker().model, terms_of(words)
        return bool(model.size and terms) and model.topics.has_all(terms)

    def speak(
        self,
        topic: str = "",
        *,
        start: str = "",
        min_length: int = 0,
        max_length: int | None = None,
    ) -> Sentence:
        """A new sentence, about a topic if one is given. Lengths are in characters."""
        wanted = Wanted(start or "", min_length, max_length)
        talk = self._conversation
        sentence = self._sentence(self._speaker().speak(topic or "", talk.recent, wanted))
        if topic or start:  # or else the best would come again and again
            talk.recent = talk.recent.after(sentence)
        return sentence

    def reply(self, prompt: str) -> Sentence:
        """The next turn of a conversation. A quoting style's silence is an empty string."""
        talk = self._conversation
        said = self._speaker().reply(prompt, talk.texts(), talk.recent)
        talk.hear(None, prompt)
        if said is None and self._style.quotes:
            return self._sentence(Utterance("", ()))
        talk.say(None, str(sentence := self._sentence(said)))
        return sentence

    @classmethod
    def blend(
        cls, babblers: Sequence["Babbler"], weights: Sequence[float] | None = None, **options: Any
    ) -> Self:
        """A new one with all their messages, each counting by its babbler's weight.

        It has the settings and options of the first, unless others are given.
        """
        weights = [1] * len(babblers) if weights is None else weights
        if not babblers or len(weights) != len(babblers):
            raise SettingError("Give some babblers, and a weight for each.")
        if not all(w == 0 or 0 < max(weights) <= _WIDEST_WEIGHTS * w for w in weights) or not any(
            weights
        ):
            raise SettingError(f"Weights must be 0, or within a factor of {_WIDEST_WEIGHTS:,}.")
        blended = cls(**babblers[0]._options() | options)
        blended.settings = babblers[0].settings
        blended.set(**{k: v for k, v in options.items() if k in RoomSettings.model_fields})
        for number, (babbler, weight) in enumerate(zip(babblers, weights, strict=True)):
            for record, own in zip(
                babbler._messages.records, babbler._messages.weights, strict=True
            ):
                if weight and record.sources is None:
                    blended._messages.add([_apart(record, f"{number}:")], weight * own)
        return blended

    def save(self, path: str | PathLike[str]) -> int:
        """Write a save that a bot can load too. Returns how many messages it holds."""
        records = self._messages.records
        turns = {
            str(r.id): BotTurn(str(r.id), r.text, r.sources, r.previous)
            for r in records
            if r.sources is not None
        }
        with replacing(Path(path)) as file:
            writer = SaveWriter(file, str(path))
            writer.write((record for record in records if record.sources is None), turns)
            return writer.finish(self.settings, self._filters)

    @classmethod
    def load(cls, path: str | PathLike[str], **options: Any) -> Self:
        """A babbler with the messages and settings of a save. It takes the options of a new one."""
        header = saved_header(Path(path), ReadOptions())
        saved: dict[str, Any] = {**header.loadable_settings(), "filters": header.filters}
        if saved.get("style") not in installed_styles():
            saved.pop("style", None)
        babbler = cls(**saved | options)
        babbler.learn(Path(path), format="save")
        return babbler

    @property
    def _style(self) -> Style:
        return installed_styles()[self.settings.style]

    def _options(self) -> dict[str, Any]:
        own = self._tokenizer._asdict() if self._tokenizer else {}
        return {"filters": self._filters, "copy_guard": self._guarded_run or False, **own}

    def _speaker(self) -> Speaker:
        layout = self._style.layout(self.settings)._replace(guarded_run=self._guarded_run)
        if layout.unit == "word":
            layout = layout._replace(tokenizer=self._tokenizer)
        model = self._messages.model(layout)
        return Speaker(model, self._style, self.settings, self._rng, filters=self._filters)

    def _sentence(self, said: Utterance | None) -> Sentence:
        if said is None:
            raise NothingToSayError("Too little has been learned to say anything new that fits.")
        sentence = Sentence(said.text)
        sentence.sources = tuple(self._messages.records[number - 1].text for number in said.sources)
        return sentence


def _apart(record: Record, prefix: str) -> Record:
    """A copy whose ids no other babbler's message has."""
    apart = copy(record)
    apart.id, apart.reply_to, apart.previous = (
        id_ and prefix + id_ for id_ in (record.id, record.reply_to, record.previous)
    )
    return apart
