"""Logs in which a stamped line begins each entry, and further lines continue it."""

from collections.abc import Callable, Iterator
from re import Match
from typing import NamedTuple

from burble.formats.source import Source
from burble.formats.times import Times, fault_of
from burble.types.record import LONGEST_MESSAGE, Record, Skip

Begins = Callable[[str], Match[str] | None]  # it has the group "stamp"


class Entry(NamedTuple):
    head: Match[str]
    below: list[str]


def read_entries(
    source: Source, begins: Begins, convert: Callable[[Entry], Record | Skip]
) -> Iterator[Record | Skip]:
    """Each entry converted, and given its time."""
    heads = (begins(line) for _, line in source.lines() if isinstance(line, str))
    times = Times(source, (head["stamp"] for head in heads if head))

    def timed(entry: Entry, number: int) -> Record | Skip:
        item = convert(entry)
        try:
            if isinstance(item, Record):
                item.time = times.parse(entry.head["stamp"])
        except ValueError as error:
            return Skip(fault_of(error), f"line {number}")
        return item

    entry, start, size = None, 0, 0
    for number, line in source.lines():
        if isinstance(line, Skip):
            yield line
        elif head := begins(line := line.rstrip()):
            if entry:
                yield timed(entry, start)
            entry, start, size = Entry(head, []), number, 0
        elif entry and line and size <= 2 * LONGEST_MESSAGE:
            entry.below.append(line)
            size += len(line)
    if entry:
        yield timed(entry, start)
