"""Made-up talk to learn from, and ways to see what is stored."""

import io
import json
import subprocess
import sys
from random import Random

from burble import File
from burble.storage import messages

_WHO = ["the cat", "my neighbour", "a tired baker", "our old dog", "the new teacher", "her brother"]
_DOES = ["really likes", "never eats", "keeps asking about", "wrote a song about", "is afraid of"]
_WHAT = ["green apples", "the rainy weather", "loud trains", "warm bread", "chess", "the moon"]
_WHEN = ["every morning", "on weekends", "after dinner", "in the winter", "for some reason"]


def sentences(count, seed=0):
    """At most 900 differ, so a few hundred leave room for new ones."""
    rng = Random(seed)
    return [" ".join(map(rng.choice, (_WHO, _DOES, _WHAT, _WHEN))) for _ in range(count)]


def many_rows(count, seed=0):
    return [
        {
            "id": f"m{seed}-{n}",
            "author": f"u{n % 50}",
            "time": 1_700_000_000 + n,
            "text": f"{text} x{n}",
        }
        for n, text in enumerate(sentences(count, seed))
    ]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_file(content, name="talk.jsonl"):
    return File(name, io.BytesIO(content if isinstance(content, bytes) else json_lines(content)))


async def stored(directory, room):
    """The room's learned records, oldest row first."""
    if (stored_room := await directory.existing(room)) is None:
        return []
    async with directory.database.read() as connection:
        found = await messages.records(connection, stored_room.id, messages.LEARNED)
    return [found[row] for row in sorted(found)]


async def texts(directory, room):
    return [record.text for record in await stored(directory, room)]


def files_holding(folder, word):
    """Another process reads them, since closing a database's file drops this one's locks."""
    script = "import sys,pathlib;print(*(p.name for p in pathlib.Path(sys.argv[1]).rglob('*') "
    script += "if p.is_file() and sys.argv[2].encode() in p.read_bytes()))"
    return subprocess.check_output([sys.executable, "-c", script, folder, word], text=True).split()
