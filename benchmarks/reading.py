"""Parses made-up exports of 100 MB and 1 GB, without storing them."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import work, worker

TEXT = "message number {} has a few ordinary words in it, as most of them do"


def exporter_json(number):
    author = {
        "id": str(10**17 + number % 999),
        "name": "ann",
        "nickname": "Ann",
        "isBot": False,
        "roles": [],
    }
    message = {
        "id": str(10**18 + number),
        "type": "Default",
        "timestamp": "2024-01-15T12:00:00+00:00",
    }
    empty = dict.fromkeys(("attachments", "embeds", "stickers", "reactions", "mentions"), ())
    return (
        json.dumps(message | {"content": TEXT.format(number), "author": author} | empty, indent=2)
        + ","
    )


FORMATS = {
    "DiscordChatExporter JSON": (
        '{"guild": {}, "channel": {}, "messages": [',
        exporter_json,
        "{}]}",
    ),
    "WhatsApp": ("", lambda n: f"1/15/24, 12:{n // 99 % 60:02} - Ann: {TEXT.format(n)}\n", ""),
}


def parse(path):
    from burble.formats.reading import read_batches
    from burble.formats.source import ReadOptions
    from burble.types.record import Report

    return {"messages": sum(map(len, read_batches([Path(path)], ReadOptions(), Report())))}


def main():
    for name, (start, entry, end) in FORMATS.items():
        for megabytes in (100, 1000):
            with TemporaryDirectory() as folder:
                with (path := Path(folder, "export")).open("w") as file:
                    file.write(start)
                    file.writelines(map(entry, range(megabytes * 10**6 // len(entry(10**6)))))
                    file.write(end)
                result = worker("reading", "parse", path)
            print(
                f"{name}, {megabytes} MB: {result['messages']:,} messages, "
                f"{result['process']:.1f} s, peak {result['peak']:.0f} MB"
            )


if __name__ == "__main__":
    work(globals()) if sys.argv[1:] else main()
