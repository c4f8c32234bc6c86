"""The filters: how much of a corpus they keep, and the slowest message that fuzzing finds.

Usage: python -m benchmarks.filters CORPUS
"""

import sys
from random import Random

from benchmarks.measuring import rows, timed
from burble import Record
from burble.brain.screening import screen
from burble.text.phrases import Phrases
from burble.text.tokens import split_characters, split_words
from burble.types.record import LONGEST_MESSAGE

PIECES = [
    *"ab1 0.:/@#!|`[]()<>-_=+\"'%,\\\x1b\u0301\u0316\u200b\ufe0f猫。яé１ﷺ🇫\u200d\u094dक👩",
    *("@here ", "](x://y)", "://", "www.", ".com", ".py ", "password=", "key: ", "<@1>", "||"),
    *("```", "12.", "2024-01-05 ", "10:30 ", "aB1", "-----BEGIN A-----", "a@b.", "ffff:", ". "),
]


def hostile(rng):
    """A few pieces, repeated together or one after the other."""
    chosen = ["".join(rng.choices(PIECES, k=rng.randint(1, 3))) for _ in range(rng.randint(1, 3))]
    share = (LONGEST_MESSAGE - 30) // len(chosen)
    body = "".join(piece * (share // len(piece)) for piece in chosen)
    return rng.choice(PIECES) + body + rng.choice(["", " https://example.org", "x"])


def main(corpus, rounds=5000):
    records = [Record(row["text"]) for row in rows(corpus)]
    kept = sum(isinstance(item, Record) for item in screen(records))
    print(f"kept {kept / len(records):.2%}")
    rng, blocked = Random(1), Phrases(f"a {'a ' * (n % 90)}w{n}" for n in range(1000))
    works = {"filters": lambda text: screen([Record(text)]), "blocked": blocked.found_in}
    works |= {"words": split_words, "characters": split_characters}
    texts = [hostile(rng) for _ in range(int(rounds))]
    for name, work in works.items():
        suspects = sorted(texts, key=lambda text: timed(work, text))[-20:]
        times = [(min(timed(work, text) for _ in range(3)), text) for text in suspects]
        for seconds, text in sorted(times)[-3:]:
            print(f"{name}: {1000 * seconds:.1f} ms for {text[:30]!r} … {text[-30:]!r}")


if __name__ == "__main__":
    main(*sys.argv[1:])
