"""Times the dashboard's pages with 10,000 rooms, one of which has eleven times the corpus."""

import argparse
import asyncio
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from benchmarks.measuring import awaited, rows
from burble.runtime.web import web_server
from burble.testing.chat import chatting

ROOMS, PER_SERVER, COPIES = 10_000, 25, 11
PROMPT = {"prompt": "how do I restart the network?", "style": "chat", "order": 2}


def repeat(corpus, target):
    with target.open("w") as file:
        for copy in range(COPIES):
            for row in rows(corpus):
                print(json.dumps(row | {"id": f"{copy}-{row['id']}", "reply_to": None}), file=file)


async def measure(corpus, folder):
    repeat(corpus, big := folder / "big.jsonl")
    async with chatting(folder, room_quota=3_000_000, room_quota_mb=500) as chat:
        chat.servers = {f"room{number}": f"server{number // PER_SERVER}" for number in range(ROOMS)}
        await asyncio.gather(*map(chat.brain, chat.servers))
        brain = await chat.brain("room0")
        print((await brain.train.files([big])).describe())
        await chat.say("/speak", room="room0")
        jar, room = aiohttp.CookieJar(unsafe=True), f"/dashboard/rooms/{brain.room.id}"
        async with (
            web_server(chat.bot, 0) as port,
            aiohttp.ClientSession(f"http://127.0.0.1:{port}", cookie_jar=jar) as client,
        ):

            async def fetch(path, form=None):
                origin = {"Origin": f"http://127.0.0.1:{port}"}
                send = client.post if form else client.get
                response = await send(path, data=form, headers=origin, raise_for_status=True)
                await response.read()

            await fetch(f"/login?code={await chat.bot.logins.new_code()}")
            tabs = "", "charts", "replies", "settings", "lists", "imports"
            for path, form in (
                *((f"/dashboard/{query}", None) for query in ("", "?page=200", "?search=room99")),
                (f"/dashboard/rooms/{brain.room.server_id}/", None),
                *((f"{room}/{tab}", None) for tab in tabs),
                (f"{room}/playground", PROMPT),
                (f"{room}/erase/forget", {"phrase": "sudo"}),
            ):
                first, again = [1000 * await awaited(fetch(path, form)) for _ in range(2)]
                print(f"{path}: {first:.0f} ms, and again {again:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    with TemporaryDirectory() as temporary:
        asyncio.run(measure(parser.parse_args().corpus, Path(temporary)))
