"""Has Burble and cobe answer the same prompts, and prints the judge's scores.

The weights were tuned on the odd lines of each file of prompts, so only the even ones are asked.
"""

import argparse
import json
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import conversation
from benchmarks.measuring import BURBLE, process, rows, worker

SEEDS = 4  # each prompt is asked this often, since one run's scores vary by a tenth


def write(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items), "utf-8")
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("prompts", nargs="+", help="JSON Lines with prompt and answer")
    parser.add_argument("--judge-python", default=sys.executable, help="has torch and transformers")
    parser.add_argument("--without-cobe", action="store_true", help="saves five minutes")
    options = parser.parse_args()
    said = list(rows(options.corpus))
    conversation.report(said)
    with TemporaryDirectory() as name:
        folder = Path(name)

        def judge(title, corpus, pairs, replies):
            (folder / "replies.txt").write_text(replies, "utf-8")
            files = corpus, write(folder / "pairs.jsonl", pairs), folder / "replies.txt"
            script = Path(__file__).with_name("judge.py")
            print(title, process(options.judge_python, script, *files)[2], end="", flush=True)

        def burble(*arguments, input=""):
            environment = {"BURBLE_DATA_DIR": name, "BURBLE_DATABASE_URL": ""}
            return process(*BURBLE, *arguments, environment=environment, input=input)[2]

        tenth = write(folder / "tenth.jsonl", said[: len(said) // 10])
        corpora = {"whole": options.corpus, "tenth": tenth}
        for room, corpus in corpora.items():
            burble("train", corpus, "--room", room)
        if not options.without_cobe:
            worker("peers", "cobe_train", options.corpus, folder / "cobe.db")
        for path in options.prompts:
            pairs, title = list(islice(rows(path), 1, None, 2)), Path(path).stem
            asked = "".join(pair["prompt"].lstrip("/") + "\n" for pair in pairs)
            for room, corpus in corpora.items():
                runs = (("reply", "--room", room, "--random-seed", n) for n in range(SEEDS))
                replies = "".join(burble(*run, input=asked) for run in runs)
                judge(f"{title}, burble reply, {room}:", corpus, pairs * SEEDS, replies)
            if not options.without_cobe:
                prompts = write(folder / "prompts.jsonl", pairs)
                found = worker("peers", "cobe_reply", folder / "cobe.db", prompts, len(pairs))
                replies = "".join(" ".join(reply.split()) + "\n" for reply in found["replies"])
                judge(f"{title}, cobe:", options.corpus, pairs, replies)


if __name__ == "__main__":
    main()
