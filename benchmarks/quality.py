"""Has Burble and cobe answer the same prompts, and prints the judge's scores."""

import argparse
import json
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import BURBLE, process, rows, worker


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("prompts", help="JSON Lines with prompt and answer")
    parser.add_argument("--judge-python", default=sys.executable, help="has torch and transformers")
    parser.add_argument("--without-cobe", action="store_true", help="saves six minutes")
    options = parser.parse_args()
    asked = "".join(row["prompt"].lstrip("/") + "\n" for row in rows(options.prompts))
    with TemporaryDirectory() as folder:

        def judge(name, corpus, replies):
            (path := Path(folder, "replies.txt")).write_text(replies, "utf-8")
            script = Path(__file__).with_name("judge.py")
            print(
                name,
                process(options.judge_python, script, corpus, options.prompts, path)[2],
                end="",
            )

        def burble(*arguments, input=""):
            environment = {"BURBLE_DATA_DIR": folder, "BURBLE_DATABASE_URL": ""}
            return process(*BURBLE, *arguments, environment=environment, input=input)[2]

        said, tenth = list(rows(options.corpus)), Path(folder, "tenth.jsonl")
        tenth.write_text("".join(json.dumps(row) + "\n" for row in islice(said, len(said) // 10)))
        for room, corpus in {"whole": options.corpus, "tenth": tenth}.items():
            burble("train", corpus, "--room", room)
            for verb in ("reply", "chat"):
                judge(
                    f"burble {verb}, {room}:",
                    corpus,
                    burble(verb, "--room", room, "--random-seed", 1, input=asked),
                )
        if not options.without_cobe:
            worker("peers", "cobe_train", options.corpus, brain := Path(folder, "cobe.db"))
            replies = worker("peers", "cobe_reply", brain, options.prompts, asked.count("\n"))[
                "replies"
            ]
            judge(
                "cobe:",
                options.corpus,
                "".join(" ".join(reply.split()) + "\n" for reply in replies),
            )


if __name__ == "__main__":
    main()
