"""markovify and cobe, each with its default settings."""

import statistics
import time
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.measuring import memory, p99, rows, timed, work


def markovify_train(corpus, model):
    import markovify

    text = "\n".join(row["text"] for row in rows(corpus))
    began = time.perf_counter()
    built = markovify.NewlineText(text, well_formed=False)
    rebuild = time.perf_counter() - began
    Path(model).write_text(built.to_json())
    built.compile(inplace=True)
    return {"rebuild": rebuild}


def markovify_serve(model, sentences):
    import markovify

    before, began = memory(), time.perf_counter()
    loaded = markovify.NewlineText.from_json(Path(model).read_text())
    loaded.make_sentence()
    result = {"reopen": time.perf_counter() - began, "growth": memory() - before}
    if int(sentences):
        loaded.compile(inplace=True)  # which makes it faster, and larger
        result["sentence"] = statistics.median(
            timed(loaded.make_sentence) for _ in range(int(sentences))
        )
        unchecked = partial(loaded.make_sentence, test_output=False)
        result["unchecked"] = statistics.median(timed(unchecked) for _ in range(5000))
    return result


def cobe_train(corpus, path):
    from cobe.brain import Brain

    brain = Brain(path)
    brain.start_batch_learning()
    for row in rows(corpus):
        brain.learn(row["text"])
    brain.stop_batch_learning()


def cobe_reply(path, prompts, count):
    from cobe.brain import Brain

    before = memory()
    brain, times, replies = Brain(path), [], []
    for row in islice(rows(prompts), int(count)):
        times.append(timed(lambda prompt: replies.append(brain.reply(prompt)), row["prompt"]))
    return {
        "reply": statistics.median(times),
        "reply_p99": p99(times),
        "replies": replies,
        "growth": memory() - before,
    }


def cobe_first(path):
    from cobe.brain import Brain

    Brain(path).reply("", loop_ms=0)


def cobe_live(corpus, path):
    """One new brain, which is cobe's best case: a brain for each room would be slower."""
    from cobe.brain import Brain

    brain, texts = Brain(path), [row["text"] for row in islice(rows(corpus), 5000)]
    return {"live": sum(timed(brain.learn, text) for text in texts) / len(texts)}


if __name__ == "__main__":
    work(globals())
