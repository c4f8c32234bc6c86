"""The phrases that a moderator hands in to be blocked."""

import csv
import io
from collections.abc import Sequence

from burble.errors import FileError, UserError
from burble.formats.source import ReadOptions, Source
from burble.formats.unpacking import explained
from burble.text.cleaning import one_line
from burble.text.phrases import fold
from burble.types.file import File

MOST_BLOCKED = 1000
LONGEST_BLOCKED = 200


def checked_phrases(given: str | Sequence[str] | File) -> list[str]:
    """Each once, whatever its case or accents."""
    if isinstance(given, File):
        given = _lines(given)
    elif isinstance(given, str):
        given = between_commas(given)
    phrases = {fold(phrase): phrase for phrase in map(one_line, given)}
    if len(phrases) > MOST_BLOCKED:
        raise too_many()
    if not phrases or not all(map(_fits, phrases.values())):
        raise UserError(f"Give a word or a phrase of up to {LONGEST_BLOCKED} characters.")
    return list(phrases.values())


def between_commas(typed: str) -> list[str]:
    """Or on lines of their own. Double quotes keep a comma in a phrase."""
    rows = csv.reader(typed.splitlines(), skipinitialspace=True)
    return [phrase for row in rows for phrase in row if phrase.strip()]


def _fits(phrase: str) -> bool:
    return len(phrase) <= LONGEST_BLOCKED and 0 < len(fold(phrase).strip()) <= 2 * LONGEST_BLOCKED


def too_many() -> UserError:
    return UserError(f"A room can block at most {MOST_BLOCKED:,} phrases.")


def _lines(file: File) -> list[str]:
    if file.stream.seek(0, io.SEEK_END) > 4 * MOST_BLOCKED * LONGEST_BLOCKED:
        raise too_many()
    with explained(file.name):
        source = Source(file.name, file.rewound, ReadOptions())
        lines = [line for _, line in source.lines()]
        if not all(isinstance(line, str) and "\ufffd" not in line for line in lines):
            raise FileError("it is not a text file with one phrase on each line")
        if not (filled := [line for line in map(str, lines) if one_line(line)]):
            raise FileError("it is empty")
    return filled
