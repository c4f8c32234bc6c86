"""Times every other command and style, in a room of 200 messages and in the whole corpus."""

import argparse
import asyncio
import json
import os
import statistics
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import BURBLE, awaited, process, rows
from benchmarks.ours import bot

STYLES = {
    "chat": ["style chat"],
    "chat, equal weighting": ["weighting equal"],
    "babble, equal weighting": ["style babble"],
    "babble": ["weighting frequency"],
    "babble, order 5": ["order 5"],
    "babble, characters": ["unit character"],
    "chat, characters": ["style chat"],
    "parrot": ["style parrot"],
}


async def in_chat(said, prompts):
    times = {}
    [(busiest, _)] = Counter(row["author"] for row in said).most_common(1)
    content = "".join(json.dumps(row | {"author": f"test:{row['author']}"}) + "\n" for row in said)
    async with bot() as chat:
        chat.moderators.add(busiest)

        async def run(line, label=None, **how):
            times[label or line] = await awaited(chat.say(line, busiest, **how))
            if chat.replies[-1].confirmation:
                times[label or line] += await awaited(chat.say("/confirm", busiest))

        await run("/train file", file=("talk.jsonl", content.encode()))
        for line in (
            "/speak",
            "/why",
            "/stats",
            "/mimic",
            "/settings",
            "/train list",
            "/privacy show",
            "/privacy export",
            "/save",
        ):
            await run(line)
        await run("/load", room="copy", file=("save", chat.replies[-1].file.stream.getvalue()))
        await run("/mimic", "/mimic again")
        for style, changes in STYLES.items():
            for change in changes:
                await chat.say(f"/set {change}")
            replies = [
                await awaited(chat.say(p, f"{style}{n}", addressed=True))
                for n, p in enumerate(prompts)
            ]
            times[f"first reply: {style}"], times[f"reply: {style}"] = (
                replies[0],
                statistics.median(replies),
            )
        for line in (
            "/block add sudo",
            "/forget phrase apt-get install",
            "/forget me",
            "/forget room",
        ):
            await run(line)
    return times


def in_shell():
    verbs = (
        "--help",
        "rooms",
        "stats --room test:copy",
        "speak --room test:copy",
        f"backup {os.environ['BURBLE_DATA_DIR']}/all.zip",
    )
    return {f"burble {verb.split()[0]}": process(*BURBLE, *verb.split())[0] for verb in verbs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("prompts")
    options, columns = parser.parse_args(), []
    prompts = [row["prompt"].lstrip("/") for row in islice(rows(options.prompts), 40)]
    for size in (200, None):
        with TemporaryDirectory() as folder:
            os.environ |= {"BURBLE_DATA_DIR": folder, "BURBLE_DATABASE_URL": ""}
            columns.append(
                asyncio.run(in_chat(list(islice(rows(options.corpus), size)), prompts)) | in_shell()
            )
    print("| Milliseconds | 200 messages | Whole corpus |\n|---|--:|--:|")
    for name in columns[0]:
        print(
            f"| {name} | " + " | ".join(f"{1000 * column[name]:,.0f}" for column in columns) + " |"
        )


if __name__ == "__main__":
    main()
