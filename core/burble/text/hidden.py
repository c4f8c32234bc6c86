"""Hides code blocks and spoilers before a file's text is split into lines or sentences."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

PLACEHOLDER = "||…||"  # itself a spoiler, which the filters remove like any other
_FENCE, _BARS = "```", "||"
_MOST_LINES = {_FENCE: 2000, _BARS: 50}  # after which a mark that is still open is a stray one
_MOST_HELD = 4 << 20  # characters
_OPENS_SPOILER = re.compile(r"(?<![\w|])\|\|(?=[^\s|])").match
_HIDDEN = re.compile(r"```.*?```|\|\|.+?\|\|")


def conceal_in_paragraph(paragraph: str) -> str:
    if _FENCE not in paragraph and _BARS not in paragraph:
        return paragraph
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
    if _FENCE in line and line.count(_FENCE) % 2:
        return _FENCE
    if _BARS in line and line.count(_BARS) % 2 and _OPENS_SPOILER(line, line.rindex(_BARS)):
        return _BARS
    return None


def _take_block(mark: str, ahead: deque[str], source: Iterator[str]) -> list[str]:
    """Take the lines up to the one that closes a mark. If none does, take none."""
    taken, size = list[str](), 0
    while len(taken) < _MOST_LINES[mark] and size < _MOST_HELD:
        if (line := ahead.popleft() if ahead else next(source, None)) is None:
            break
        taken.append(line)
        if mark in line:
            return taken
        size += len(line)
    ahead.extendleft(reversed(taken))
    return []
