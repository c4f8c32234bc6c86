"""Measures of conversation that need no judge, through `burble chat`, which learns each prompt."""

import json
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.measuring import BURBLE, process, rows
from burble.text.cleaning import clean
from burble.text.tokens import terms_of

CUSTOMS = {
    "marco": "polo",
    "knock knock": "who's there",
    "see you later alligator": "in a while crocodile",
    "tea time": "kettle is on",
    "shave and a haircut": "two bits",
    "all aboard": "choo choo",
    "hip hip": "hooray",
    "pika": "chu",
    "what time is it": "beer o'clock",
    "oggy oggy oggy": "oi oi oi",
}
PLANTED = 8  # times each
IN_A_ROW = 18  # replies, among which openings are counted


def said_after(messages, verb, *arguments, prompts=()):
    with TemporaryDirectory() as folder:
        environment = {"BURBLE_DATA_DIR": folder, "BURBLE_DATABASE_URL": ""}
        (path := Path(folder, "talk.jsonl")).write_text("\n".join(map(json.dumps, messages)))
        process(*BURBLE, "train", path, environment=environment)
        command = *BURBLE, verb, *arguments, "--random-seed", 1
        asked = "".join(prompt.lstrip("/") + "\n" for prompt in prompts)
        return process(*command, environment=environment, input=asked)[2].splitlines()


def customs_kept(messages):
    """The share of planted calls that get their response, as they are and slightly changed."""
    rng, planted = Random(1), [[message] for message in messages]
    for call, response in CUSTOMS.items():
        for place in rng.sample(planted, PLANTED):
            when, authors = place[-1].get("time"), (f"planted{rng.random()}" for _ in range(2))
            turns = zip(authors, (call, response), strict=True)
            place += [{"author": author, "time": when, "text": text} for author, text in turns]
    asked = [
        (wording, response)
        for call, response in CUSTOMS.items()
        for wording in (call, call.title() + "!", f"hey {call}")
    ]
    said = said_after(
        [m for place in planted for m in place], "chat", prompts=[w for w, _ in asked]
    )
    return sum(reply == right for reply, (_, right) in zip(said, asked, strict=True)) / len(asked)


def runs(text):
    terms = terms_of(text)
    return {tuple(terms[n : n + 4]) for n in range(len(terms) - 3)}


def small_room(messages, prompts):
    known = {tuple(terms_of(clean(message["text"]))) for message in messages}
    spoken = said_after(messages, "speak", "-n", 200)
    replies = said_after(messages, "chat", prompts=prompts * 2)
    openings = [" ".join(reply.lower().split()[:2]) for reply in replies]
    stretches = (Counter(openings[n : n + IN_A_ROW]) for n in range(len(openings) - IN_A_ROW))

    def new(texts):
        return round(sum(tuple(terms_of(text)) not in known for text in texts) / len(texts), 2)

    return {
        "new sentences": new(spoken),
        "new replies": new(replies),
        "handed back": sum(
            bool(runs(p) & runs(r)) for p, r in zip(prompts * 2, replies, strict=True)
        ),
        "commonest opening": max(max(stretch.values()) for stretch in stretches),
    }


def report(messages):
    print("planted customs kept:", round(customs_kept(messages), 2))
    prompts = [message["text"] for message in messages[-50:]]
    for size in sorted({min(size, len(messages) - len(prompts)) for size in (200, 2000, 20_000)}):
        print(f"{size:,} messages:", json.dumps(small_room(messages[:size], prompts)), flush=True)


if __name__ == "__main__":
    report(list(rows(sys.argv[1])))
