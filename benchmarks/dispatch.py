"""Times one event after another, from an adapter's hands to its answer, beside NoneBot2."""

import argparse
import asyncio
import json
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from burble import Context, Invocation, Message, Plugin
from burble.testing.chat import chatting

WARM_UP, COUNT, ROOMS, RUNS = 200, 2000, 50, 3
plugin = Plugin()


@plugin.command()
async def echo(ctx: Context, text: str) -> str:
    """Say it back."""
    return text


@plugin.responder
async def ping(ctx: Context, message: Message) -> str | None:
    return "pong" if message.text == "ping" else None


async def nobody():
    return False


KINDS = {
    "command": (lambda place, user: Invocation(place, user, "echo pong", nobody), ["pong"]),
    "keyword": (lambda place, user: Message(place, user, user, "ping"), ["pong"]),
    "unhandled": (lambda place, user: Message(place, user, user, "hello"), []),
}


async def microseconds():
    times, sent = {}, []

    async def respond(reply):
        sent.append(reply.text)

    with TemporaryDirectory() as folder:
        async with chatting(Path(folder), {"timed": plugin}) as chat:
            places = [chat.place(f"room{number}") for number in range(ROOMS)]
            for place in places:  # or else the pause between unasked answers silences the keyword
                await (await chat.bot.directory.brain(place)).set({"cooldown": "0s"})
            for kind, (event, answer) in KINDS.items():
                for number in range(-WARM_UP, COUNT):
                    if number == 0:
                        began = time.perf_counter()
                    sent.clear()
                    await chat.bot.submit(event(places[number % ROOMS], f"test:{number}"), respond)
                    assert sent == answer, sent
                times[kind] = (time.perf_counter() - began) / COUNT * 1e6
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", help="commands that print the same three times as JSON")
    runs = {name: [] for name in ("Burble", *parser.parse_args().peers)}
    for _ in range(RUNS):
        for name, results in runs.items():
            if name == "Burble":
                results.append(asyncio.run(microseconds()))
            else:
                output = subprocess.check_output(name.split(), text=True)
                results.append(json.loads(output.splitlines()[-1]))
    for name, results in runs.items():
        medians = (f"{kind} {statistics.median(r[kind] for r in results):.0f} µs" for kind in KINDS)
        print(f"{name}: {', '.join(medians)}")


if __name__ == "__main__":
    main()
