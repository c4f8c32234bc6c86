"""Burble, through its public interfaces, on the installation that the environment names."""

import asyncio
import statistics
import time
from collections import Counter
from contextlib import asynccontextmanager
from itertools import islice
from pathlib import Path

from benchmarks.measuring import BURBLE, awaited, memory, p99, process, rows, timed, work, worker
from burble import Babbler, Deletion, Message
from burble.brain.directory import Directory
from burble.config import load_config
from burble.runtime.interpreter import tune_for_serving
from burble.testing.chat import chatting

ROOM = "test:lounge"
_SHELLS_ROOM = "discord:100000000000000001"
LIVE_ROOMS, LIVE_MESSAGES = 1000, 50_000


@asynccontextmanager
async def bot(**changes):
    """A running bot. As in `burble run`, but on a platform that costs nothing."""
    config = load_config()
    async with chatting(config.data_dir, database_url=config.database_url, **changes) as chat:
        tune_for_serving()
        yield chat


def trained(corpus, environment):
    """Seconds and peak megabytes of `burble train`, which takes only a real platform's room."""
    result = process(*BURBLE, "train", corpus, "--room", _SHELLS_ROOM, environment=environment)
    worker("ours", "move_in", environment=environment)
    return result[:2]


async def move_in():
    async with bot() as chat:
        await chat.bot.directory.move(_SHELLS_ROOM, ROOM)


async def answered(chat, text, by, room="lounge"):
    """Seconds until the answer to a message, which is learned first, goes to the platform."""
    began, sent = time.perf_counter(), []

    async def respond(_):
        sent.append(time.perf_counter())

    message = Message(chat.place(room), f"{by} {began}", f"test:{by}", text, addressed=True)
    await chat.bot.submit(message, respond)
    return sent[0] - began if sent else None  # what looks like a command gets no answer


async def reopen():
    began = time.perf_counter()
    async with Directory.open(load_config()) as directory:
        assert await (await directory.brain(ROOM)).speak()
        return {"reopen": time.perf_counter() - began}


def library(corpus):
    babbler = Babbler()
    babbler.learn(Path(corpus))
    babbler.speak()
    return {"sentence": statistics.median(timed(babbler.speak) for _ in range(5000))}


async def serve(prompts):
    """Each prompt comes from another person, since one alone would be rate-limited."""
    before = memory()
    async with bot() as chat:
        await chat.say("warming up", addressed=True)
        speaks = [await awaited(chat.say("/speak", f"p{n}")) for n in range(300)]
        asked = [row["prompt"].lstrip("/") for row in rows(prompts)]

        async def answer_all():
            times = [await answered(chat, text, f"p{n}") for n, text in enumerate(asked)]
            return list(filter(None, times))

        replies = await answer_all()
        await chat.say("/listen on")
        learning = await answer_all()
        return {
            "speak": statistics.median(speaks),
            "reply": statistics.median(replies),
            "learn_and_reply": statistics.median(learning),
            "reply_p99": p99(replies),
            "growth": memory() - before,
        }


async def live(corpus):
    said = list(islice(rows(corpus), LIVE_MESSAGES))
    async with bot() as chat:
        places = [chat.place(f"live{number}") for number in range(LIVE_ROOMS)]
        for place in places:
            await chat.say("/listen on", room=place.room.removeprefix("test:"))
        events = [
            Message(places[n % LIVE_ROOMS], f"live{n}", f"test:{row.get('author')}", row["text"])
            for n, row in enumerate(said)
        ]
        began = time.perf_counter()
        for start in range(0, len(events), 5 * LIVE_ROOMS):
            assert all(
                await asyncio.gather(*map(chat.bot.submit, events[start : start + 5 * LIVE_ROOMS]))
            )
        seconds = time.perf_counter() - began
        assert not chat.bot.counts["dropped_messages"]
        alone = [
            await awaited(chat.say(row["text"].lstrip("/"), room="live0")) for row in said[:300]
        ]
        return {"live": seconds / len(events), "alone": statistics.median(alone)}


async def forget(corpus):
    """Until the text is gone from the disk too, and the next sentence has been said."""
    said = list(rows(corpus))
    [(busiest, _)] = Counter(row["author"] for row in said).most_common(1)
    ids = [str(row["id"]) for row in said[:: len(said) // 20]]
    del said
    async with bot() as chat:

        async def one(id_):
            await chat.submit(Deletion(chat.place(), [id_]))
            await chat.bot.directory.scrub()
            await chat.say("/speak", id_)

        async def author():
            await chat.say(f"/forget user {busiest}")
            assert (await chat.say("/confirm")).startswith("Erased")
            await chat.say("/speak")

        await chat.say("/speak")
        by_author = await awaited(author())
        return {
            "author": by_author,
            "one": statistics.median([await awaited(one(id_)) for id_ in ids]),
        }


async def size():
    async with Directory.open(load_config()) as directory:
        database = directory.database
        if database.is_sqlite:
            return {
                "database": sum(p.stat().st_size for p in load_config().data_dir.glob("burble.db*"))
                / 1e6
            }
        async with database.read() as connection:
            bytes_ = await connection.exec_driver_sql("SELECT pg_database_size(current_database())")
            return {"database": bytes_.scalar() / 1e6}


if __name__ == "__main__":
    work(globals())
