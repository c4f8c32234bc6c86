"""What a babbler has learned, in memory, and the model that is made of it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from burble.markov.model import TURNS_IN_CONTEXT, Layout, Model, Row
from burble.types.record import Record, is_namesake, qualified_id


class Messages:
    """They are numbered from 1. Among them are the bot's own turns from a save, for the parrot."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.weights: list[float] = []
        self._numbers: dict[str | None, int] = {}  # by id
        self._model: Model | None = None
        self._modelled = 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_model": None}

    def __len__(self) -> int:
        return sum(record.sources is None for record in self.records)

    def add(self, records: Iterable[Record], weight: float = 1) -> int:
        """Returns how many were new."""
        added = 0
        for record in records:
            known = self._numbers.get(record.id)
            if known and is_namesake(record, self.records[known - 1]):
                record.id = qualified_id(record)
            if record.id not in self._numbers:
                self.records.append(record)
                self.weights.append(weight)
                self._numbers[record.id] = len(self.records)
                added += record.sources is None
        return added

    def without(self, is_unwanted: Callable[[Record], bool]) -> "Messages":
        """A copy that also lacks the turns that were made from those."""
        gone, kept = {record.id for record in self.records if is_unwanted(record)}, Messages()
        for record, weight in zip(self.records, self.weights, strict=True):
            if record.id not in gone and gone.isdisjoint(record.sources or ()):
                kept.add([record], weight)
        return kept

    def model(self, layout: Layout) -> Model:
        if self._model is None or self._model.layout != layout:
            self._model, self._modelled = Model(layout), 0
        model = self._model
        if self._modelled < len(self.records):
            turns = TURNS_IN_CONTEXT if layout.unit == "turn" else 0
            new = enumerate(self.records[self._modelled :], self._modelled + 1)
            model.add([self._row(n, record, turns) for n, record in new if record.sources is None])
            self._modelled = len(self.records)
            if min(self.weights) < max(self.weights):
                model.chain.weights = np.array(self.weights)[model.ids.values - 1] / max(
                    self.weights
                )
        model.index()
        return model

    def _row(self, number: int, record: Record, turns: int) -> Row:
        parent, previous = map(self._numbers.get, (record.reply_to, record.previous))
        addressee = self.records[parent - 1].author if parent else None
        row: list[int | str | None] = [number, record.text, parent, previous]
        row += [record.author, addressee, record.time]
        for _ in range(turns):
            if record.previous not in self._numbers:
                break
            record = self.records[self._numbers[record.previous] - 1]
            row.append(record.text)
        return row
