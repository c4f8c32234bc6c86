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
# So many lines of one shape make a log, if they are also this share of all.
_FRAMED, _BARE = {2: 0.5, 3: 0.15, 10: 0.05}, {4: 0.3, 15: 0.1}


def unknown_structure(lines: list[str]) -> str | None:
    """What these first lines of a file look like, unless that is talk or prose."""
    shapes = Counter(filter(None, map(_shape, lines)))
    for shape, count in shapes.most_common(1):
        # People mention times too, but seldom in brackets, or on line after line.
        bars = (_FRAMED if _FRAME(shape) else _BARE).items()
        if any(count >= max(fewest, share * len(lines)) for fewest, share in bars):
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
