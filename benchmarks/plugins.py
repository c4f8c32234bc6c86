"""Times what the example plugins do, in a new room and in one that is full of their data."""

import asyncio
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from burble.testing.chat import chatting

EXAMPLES = sorted((Path(__file__).parents[1] / "examples" / "plugins").glob("*.py"))
RUNS = 40


async def median_ms(work):
    times = []
    for number in range(RUNS):
        began = time.perf_counter()
        await work(number)
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


async def measure(chat, crowd):
    for number in range(crowd):
        await chat.say("/remind 30d something", by=f"crowd{number}")
        if number < 200:
            await chat.say("/poll Lunch? pizza salad", by=f"crowd{number}")

    async def dialog(number):
        for line in ("/quiz", "Lima", "8"):
            await chat.say(line, by=f"player{number}")

    async def job(number):
        await chat.say("/remind 1m tea", by=f"drinker{number}")
        await chat.advance(minutes=1)

    return {
        "A welcome": await median_ms(lambda n: chat.join(f"new{n}")),
        "A poll": await median_ms(lambda n: chat.say("/poll Tea? yes no", by=f"asker{n}")),
        "A vote": await median_ms(lambda n: chat.press("yes", by=f"voter{n}")),
        "A quiz of two questions": await median_ms(dialog),
        "A reminder, set and delivered": await median_ms(job),
    }


async def main():
    columns = []
    for crowd in (0, 2000):
        with TemporaryDirectory() as folder:
            async with chatting(Path(folder), plugin_files=EXAMPLES) as chat:
                columns.append(await measure(chat, crowd))
    print("| Work | New room | With 2,000 jobs and 200 polls |\n|---|--:|--:|")
    for work in columns[0]:
        print(f"| {work} | " + " | ".join(f"{column[work]:.1f} ms" for column in columns) + " |")


if __name__ == "__main__":
    asyncio.run(main())
