"""Whatever has happened to a room, its chain is that of the messages that survive."""

import io
from collections import Counter
from itertools import count
from random import Random

import pytest

from burble import File, Message, Place, Record
from burble.brain import model_cache
from burble.brain.directory import Directory
from burble.markov.vocabulary import BOUNDARY
from burble.storage import erasure
from support.talk import as_file, texts

WORDS = ["ant", "Bee", "bee", "cow", "dog", "eel", "fox", "gnu"]


def naive(messages, settings):
    grams = Counter()
    for text in messages:
        text = text if settings.case == "exact" else text.lower()
        tokens = ["", *(text.split() if settings.unit == "word" else text), ""]
        grams.update(zip(*(tokens[n:] for n in range(settings.order + 1)), strict=False))
    return grams


async def transitions(directory, name):
    room = (await directory.brain(name)).room

    def count_them(model):
        model.index()
        corpus, order = model.chain.corpus, room.settings.order
        starts = (position for index in model.chain.indexes for position in index.positions)
        grams = (corpus.keys.values[start : start + order + 1].tolist() for start in starts)
        whole = (gram for gram in grams if len(gram) > order and BOUNDARY not in gram[1:-1])
        return Counter(tuple(corpus.vocabulary.spell(gram)) for gram in whole)

    return await directory.models.use(
        [room], directory.speech.style_of(room).layout(room.settings), count_them
    )


class Story:
    """Does random things to two rooms, and keeps its own account of what they should hold."""

    def __init__(self, seed):
        self.rng, self.ids = Random(seed), (f"id{n}" for n in count())
        self.held = {"a": {}, "b": {}}  # id to author and text
        self.barred = {"a": set(), "b": set()}
        self.edited = {"a": {}, "b": {}}  # id to the only wording that may come back
        self.saves = []

    def text(self):
        return " ".join(self.rng.choices(WORDS, k=self.rng.randint(1, 6)))

    def lose(self, room, doomed):
        for id_ in [id_ for id_, said in self.held[room].items() if doomed(id_, *said)]:
            del self.held[room][id_]
            self.barred[room].add(id_)

    async def learn(self, brain, room):
        id_, author, text = next(self.ids), self.rng.choice("xyz"), self.text()
        if await brain.learn(Message(Place(room), id_, author, text)) != "repeated":
            self.held[room][id_] = author, text

    async def train(self, brain, room):
        new = {next(self.ids): (self.rng.choice("xyz"), self.text()) for _ in range(12)}
        await brain.train.files(
            [as_file([{"id": i, "author": a, "text": t} for i, (a, t) in new.items()])]
        )
        self.held[room] |= new

    async def delete(self, brain, room):
        doomed = self.rng.choice([*self.held[room], "unknown"])
        await (await brain.forget.messages([doomed])).run(scrub=False)
        self.lose(room, lambda id_, *_: id_ == doomed)

    async def edit(self, brain, room):
        for id_, (author, _) in self.rng.sample(
            list(self.held[room].items()), bool(self.held[room])
        ):
            if (new := (author, self.text())) != self.held[room][id_]:
                self.held[room][id_] = self.edited[room][id_] = new
            await self.directory.learner.edit(brain.room, Record(new[1], id_, author))

    async def forget_user(self, brain, room):
        doomed = self.rng.choice("xyz")
        await (await brain.forget.user(doomed)).run()
        self.lose(room, lambda _, author, __: author == doomed)

    async def forget_phrase(self, brain, room):
        phrase = " ".join(self.rng.choices(WORDS, k=2))
        await (await brain.forget.phrase(phrase)).run()
        self.lose(room, lambda _, __, text: phrase.lower() in text.lower())

    async def wipe(self, brain, room):
        await (await brain.forget.everything()).run()
        self.held[room].clear()

    async def save(self, brain, room):
        await brain.train.save(stream := io.BytesIO(), "save")
        if self.held[room]:
            self.saves.append((stream, dict(self.held[room])))

    async def load(self, brain, room):
        for stream, saved in self.rng.sample(self.saves, bool(self.saves)):
            await brain.load(File("save", stream))
            self.held[room] = {
                i: m
                for i, m in saved.items()
                if i not in self.barred[room] and self.edited[room].get(i, m) == m
            } | self.held[room]

    async def restyle(self, brain, room):
        choices = {"unit": ["word", "character"], "order": [1, 2, 4], "case": ["exact", "blend"]}
        await brain.set({name: self.rng.choice(values) for name, values in choices.items()})

    async def step(self, directory):
        self.directory = directory
        room = self.rng.choice("ab")
        actions = [self.learn] * 4 + [self.train] * 2 + [self.delete, self.edit, self.forget_user]
        actions += [self.forget_phrase, self.wipe, self.save, self.load, self.restyle]
        await self.rng.choice(actions)(await directory.brain(room), room)
        if self.rng.random() < 0.1:
            await directory.expire()
            await directory.models.refresh()


@pytest.mark.parametrize("seed", range(4))
async def test_transitions_equal_a_naive_count(config, seed, monkeypatch):
    # So that small rooms go through stored chains, several index levels and compaction.
    monkeypatch.setattr(model_cache, "WORTH_STORING", 10)
    monkeypatch.setattr("burble.markov.model._SMALL_LEVEL", 2)
    monkeypatch.setattr(erasure, "_COMPACT_ABOVE", 5)
    story = Story(seed)
    for _ in range(5):
        async with Directory.open(config) as directory:
            for _ in range(20):
                await story.step(directory)
                for room, held in story.held.items():
                    surviving = [text for _, text in held.values()]
                    assert sorted(await texts(directory, room)) == sorted(surviving)
                    brain = await directory.brain(room)
                    assert brain.room.size == len(surviving)
                    assert await transitions(directory, room) == naive(surviving, brain.settings)
