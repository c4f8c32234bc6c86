"""Finds what must never be stored or said. Where a string could be either, it counts as found."""

import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import re2

from burble.text.detectors import addresses, markup, numbers, secrets
from burble.text.detectors.detector import Candidate, Detector

DETECTORS = (*markup.DETECTORS, *addresses.DETECTORS, *numbers.DETECTORS, *secrets.DETECTORS)
# Each candidate costs a step in Python. No speech has this many, so such a text goes whole.
MOST_CANDIDATES = 150
_CONTEXT = 60  # bytes on each side of a candidate
_AUTOMATON_BYTES = 16 << 20  # with less, it keeps dropping and rebuilding its states
_LAST_LOOK_ALIKE = 0x1FBF9


class Span(NamedTuple):
    start: int
    stop: int
    detector: Detector


def unwanted_spans(text: str) -> list[Span]:
    """In order of their start. They may overlap."""
    # As bytes, which spares RE2's binding the converting of each offset.
    data = (text if text.isascii() else text.translate(_look_alikes())).encode()
    occurring: list[Detector] = []
    for group, find in _groups():
        if indexes := find(data):
            occurring += [group[index] for index in indexes]
    if not occurring:
        return []
    spans, allowance = [], MOST_CANDIDATES
    for detector in occurring:
        for match in islice(_compiled(detector.pattern).finditer(data), allowance + 1):
            start, stop = match.span()
            before = data[max(0, start - _CONTEXT) : start].decode(errors="ignore")
            after = data[stop : stop + _CONTEXT].decode(errors="ignore")
            if detector.confirms(Candidate(before, found := data[start:stop].decode(), after)):
                first = len(data[:start].decode())
                spans.append(Span(first, first + len(found), detector))
            allowance -= 1
        if allowance < 0:
            return [Span(0, len(text), detector)]
    return sorted(spans, key=lambda span: (span.start, -span.stop, span.detector.name))


@cache
def _groups() -> list[tuple[list[Detector], Callable[[bytes], list[int] | None]]]:
    """Each tells in one pass which of its patterns occur. For most messages, that is none."""
    options, groups = re2.Options(), []
    options.max_mem = _AUTOMATON_BYTES
    for apart in (False, True):
        group = [detector for detector in DETECTORS if detector.is_searched_apart == apart]
        patterns = re2.Set.SearchSet(options)
        for detector in group:
            patterns.Add(detector.pattern)
        patterns.Compile()
        groups.append((group, patterns.Match))
    return groups


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern)


@cache
def _look_alikes() -> dict[int, str]:
    """Full-width and styled forms, and all scripts' digits and dashes, as ASCII."""
    table = str.maketrans(
        {"−": "-", "·": "-", "•": "-", "\ufe0f": " ", "\u20e3": " "}
    )  # last: keycaps
    for code in range(0x80, _LAST_LOOK_ALIKE + 1):
        character = chr(code)
        category = unicodedata.category(character)
        if category == "Nd":
            table[code] = str(unicodedata.decimal(character))
        elif category == "Pd":
            table[code] = "-"
        elif unicodedata.decomposition(character).startswith("<"):
            plain = unicodedata.normalize("NFKC", character)
            if len(plain) == 1 and plain.isascii():
                table[code] = plain
    return table
