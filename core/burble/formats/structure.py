"""Tells a log or a table from plain talk by its repeated shape, whatever its language."""

import re
from collections import Counter

from burble.formats.times import DATE

_STAMP = re.compile(
    rf"(?<![\d.:])(?:\d\d?(?::|\sh\s)\d\d(?::\d\d)?(?!\d)|{DATE}|^\W?1\d{{9}}\b)"
).search
_WORDS = re.compile(r"[^\d\t\[\]()<>|:/–—-]+")
_LOOKED_AT = 60  # characters of a line
_FRAME = re.compile(r"^0|[\t\[(<|–—]|0a?-").search
_FRAMED_SHARE, _BARE_SHARE, _BARE_LINES = 0.15, 0.3, 4


def unknown_structure(lines: list[str]) -> str | None:
    """What these first lines of a file look like, unless that is talk or prose."""
    shapes = Counter(filter(None, map(_shape, lines)))
    for shape, count in shapes.most_common(1):
        # People mention times too, but seldom in brackets, or on every third line.
        is_framed = _FRAME(shape) and count >= max(2, _FRAMED_SHARE * len(lines))
        if is_framed or count >= max(_BARE_LINES, _BARE_SHARE * len(lines)):
            return "a log or subtitles in an unknown layout, whose times and names"
    for tabs, count in Counter(line.strip().count("\t") for line in lines).most_common(1):
        if tabs > 1 and count >= max(2, 0.8 * len(lines)):
            return "a table without a column named text, whose other columns"
    return None


def _shape(line: str) -> str | None:
    """The line up to just after its first stamp, with "a" for words and "0" for numbers."""
    if not (stamp := _STAMP(line[:_LOOKED_AT])):
        return None
    return re.sub(r"\d+", "0", _WORDS.sub("a", line[: stamp.end() + 2]))
