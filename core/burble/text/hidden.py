"""Hides code blocks and spoilers before a file's text is split into lines or sentences."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

PLACEHOLDER = "||…||"  # itself a spoiler, which the filters remove like any other
# By the mark that ends a block: how the line that starts it looks, and after how many lines the
# start counts as a stray mark.
_BLOCKS = {
    "```": (re.compile(r"\s*+```|.*```[\w+-]*+\s*+$").match, 2000),
    "~~~": (re.compile(r"~~~\w*+\s*+$").match, 2000),
    "-----END": (re.compile(r".*-----BEGIN").match, 200),
    "||": (re.compile(r"\|\||.*\|\|\S").match, 50),
}
_MAY_START_BLOCK = re.compile(r"```|~~~|-----BEGIN|\|\|").search
_MOST_HELD = 4 << 20  # characters
_HIDDEN = re.compile(r"```.*?```|\|\|.+?\|\|")


def conceal_in_paragraph(paragraph: str) -> str:
    return _HIDDEN.sub(PLACEHOLDER, paragraph)


def conceal_in_lines(lines: Iterable[str]) -> Iterator[str]:
    """The lines, with a placeholder for each part of what is hidden over several of them."""
    source, ahead = iter(lines), deque[str]()
    while (line := ahead.popleft() if ahead else next(source, None)) is not None:
        while (mark := _open_mark(line)) and (block := _take_block(mark, ahead, source)):
            *inside, closing = block
            yield line.rpartition(mark)[0] + PLACEHOLDER
            yield from (PLACEHOLDER for hidden in inside if hidden.strip())
            line = f"{PLACEHOLDER} {closing.partition(mark)[2]}"
        yield line


def _open_mark(line: str) -> str | None:
    for mark, (starts, _) in _BLOCKS.items() if _MAY_START_BLOCK(line) else ():
        is_unclosed = mark not in line if mark == "-----END" else line.count(mark) % 2
        if is_unclosed and starts(line):
            return mark
    return None


def _take_block(mark: str, ahead: deque[str], source: Iterator[str]) -> list[str]:
    """Take the lines up to the one that closes a mark. If none does, take none."""
    taken, size = list[str](), 0
    while len(taken) < _BLOCKS[mark][1] and size < _MOST_HELD:
        if (line := ahead.popleft() if ahead else next(source, None)) is None:
            break
        taken.append(line)
        if mark in line:
            return taken
        size += len(line)
    ahead.extendleft(reversed(taken))
    return []
