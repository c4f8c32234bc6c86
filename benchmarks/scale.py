"""A room ten times the corpus's size, its effect on other rooms, and a soak over many rooms."""

import argparse
import asyncio
import json
import sys
import time
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.measuring import BURBLE, awaited, memory, p99, process, rows, work, worker
from benchmarks.ours import ROOM, answered, bot, trained

TIMES = 10
SOAK_ROOMS, SOAK_ROUNDS, SOAK_BUDGET = 10_000, 5, 64


def grow(corpus, target):
    """Each copy respells its own rare words, so that the vocabulary keeps growing."""
    said, uses = list(rows(corpus)), {}
    for row in said:
        for word in row["text"].split():
            uses[word] = uses.get(word, 0) + 1
    with Path(target).open("w") as file:
        for copy in range(TIMES):
            rng, tail = Random(copy), "abcdefghij"[copy] * bool(copy)
            for row in said:
                words = [
                    w + tail if rng.random() < 1.5 / uses[w] ** 0.5 else w
                    for w in row["text"].split()
                ]
                names = {
                    key: f"{row[key]}{tail}" for key in ("id", "author", "reply_to") if row.get(key)
                }
                print(json.dumps(row | names | {"text": " ".join(words)}), file=file)


async def neighbours(big, corpus, prompts):
    """What a small room and the event loop feel while the big room is worked on."""
    asked, people, results = cycle(row["prompt"].lstrip("/") for row in rows(prompts)), count(), {}
    small = "\n".join(row["text"] for row in islice(rows(corpus), 5000)).encode()

    async def watch(name, job):
        task, replies, stalls = asyncio.create_task(job), [], []

        async def tick():
            while not task.done():
                stalls.append(await awaited(asyncio.sleep(0.002)) - 0.002)

        ticking, began = asyncio.create_task(tick()), time.perf_counter()
        while not task.done() or len(replies) < 2:
            replies += filter(None, [await answered(chat, next(asked), next(people), "small")])
            await asyncio.sleep(0.03)
        await asyncio.gather(task, ticking)
        results[name] = [time.perf_counter() - began, p99(replies), max(stalls)]

    async def rebuild():
        await chat.say("/set order 3")
        await (await chat.brain()).speak()

    async def forget(what):
        await chat.say(f"/forget {what}")
        assert (await chat.say("/confirm")).startswith("Erased")

    async with bot() as chat:
        await chat.say("/train file", room="small", file=("small.txt", small))
        await chat.say("/listen on", room="small")
        await chat.say("warming up", room="small", addressed=True)
        await watch("trains", (await chat.brain()).train.files([Path(big)]))
        await watch("rebuilds", rebuild())
        await watch("forgets a phrase", forget("phrase ubuntu"))
        await watch("forgets everything", forget("room"))
    return {"jobs": results}


async def soak(corpus):
    said, readings = cycle(row["text"].lstrip("/") for row in rows(corpus)), []
    names = [f"soak{number}" for number in range(SOAK_ROOMS)]
    for _ in range(200_000):  # so that the corpus itself is in memory before the first reading
        next(said)

    async def in_every_room(speak):
        for start in range(0, SOAK_ROOMS, 200):
            await asyncio.gather(*map(speak, names[start : start + 200]))

    async with bot(memory_budget_mb=SOAK_BUDGET) as chat:
        before = memory()
        await in_every_room(lambda room: chat.say("/listen on", room=room))
        for _ in range(SOAK_ROUNDS):
            for addressed in (False, False, False, True):
                await in_every_room(
                    lambda r, a=addressed: chat.say(next(said), room=r, addressed=a)
                )
            readings.append(round(memory() - before))
    return {"growth": readings}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("prompts")
    parser.add_argument("--only", choices=["size", "neighbours", "soak"])
    options = parser.parse_args()
    with TemporaryDirectory() as folder:

        def installation(name):
            return {"BURBLE_DATA_DIR": f"{folder}/{name}", "BURBLE_DATABASE_URL": ""}

        big = f"{folder}/big.jsonl"
        worker("scale", "grow", options.corpus, big)
        for name, corpus in (
            {"1×": options.corpus, f"{TIMES}×": big}.items()
            if options.only in (None, "size")
            else ()
        ):
            seconds, peak = trained(corpus, installation(name))
            numbers = json.loads(
                process(*BURBLE, "stats", "--json", "--room", ROOM, environment=installation(name))[
                    2
                ]
            )
            served = worker("ours", "serve", options.prompts, environment=installation(name))
            print(
                f"{name}: {numbers['messages']:,} messages, {numbers['vocabulary']:,} words; "
                f"trains in {seconds:.1f} s and {peak:.0f} MB; "
                f"replies in {1000 * served['reply']:.1f} ms and {served['growth']:.0f} MB"
            )
        if options.only in (None, "neighbours"):
            jobs = worker(
                "scale",
                "neighbours",
                big,
                options.corpus,
                options.prompts,
                environment=installation("n"),
            )
            for name, (seconds, reply, stall) in jobs["jobs"].items():
                print(
                    f"While it {name} ({seconds:.1f} s): "
                    f"p99 {1000 * reply:.0f} ms, stall {1000 * stall:.0f} ms"
                )
        if options.only in (None, "soak"):
            growth = worker("scale", "soak", options.corpus, environment=installation("soak"))[
                "growth"
            ]
            print(f"{SOAK_ROOMS:,} rooms, {SOAK_BUDGET} MB budget: growth in MB by round {growth}")


if __name__ == "__main__":
    work(globals()) if sys.argv[1] in globals() else main()
