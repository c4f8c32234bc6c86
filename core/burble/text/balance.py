"""Completes the quotes, brackets and markdown that splicing left unpaired."""

import re

_PAIRS = dict(zip("([{“‘«「『（【《", ")]}”’»」』）】》", strict=True))
_OPENER_OF = {closer: opener for opener, closer in _PAIRS.items()}
_CLOSERS_OF = {"„": "“”", "‚": "‘’", "»": "«"}  # conventions that reuse the other end's mark
_BRACKETS = re.escape("".join([*_PAIRS, *_OPENER_OF, "„"]))
_HAS_MARK = re.compile(rf"""[{_BRACKETS}"`*_~]|(?<!\w)'|'(?!\w)""").search
_MARKS = re.compile(
    rf"""(?P<inert>
        (?<![^\s.,!?]) >?[:;=8xX][-'^o]?(?:[()]+|[\[\]{{}}*])(?!\w)  # :-) ;)) :[
      | (?<=\w) [:;]-?[()]+(?!\S)                                    # thanks:)
      | (?<!\S) [()]-?[:;](?!\S)                                     # (:
      | (?<=\w) ['’*](?=\w)                                          # don't 2*3
      | (?<=[^\W_]) _+(?=[^\W_])                                     # snake_case
      | (?<!\S) (?:[*_~]+|')(?!\S)                                   # a lone star
      | \\[*_~`] | \^_+\^ | (?<!\S)[->]_+[-<](?!\S)
      | (?<![\w*]) \*(?=[./]) | (?<=/)\*                             # *.txt /tmp/*
    ) | \*{{1,3}} | _{{1,2}} | ~~ | [{_BRACKETS}"'`]""",
    re.VERBOSE,
).finditer


def balance(text: str) -> str:
    """Add the missing half of every pair. Nothing is removed."""
    if not _HAS_MARK(text):
        return text
    opened: list[str] = []
    lead, parts, copied = "", [], 0
    for match in _MARKS(text):
        mark, start = match[0], match.start()
        if match["inert"]:
            continue
        partner = next((o for o in reversed(opened) if mark in _closers(o)), None)
        if partner is None and _opens(mark, text, start):
            opened.append(mark)
            continue
        if partner is None and mark in "'’" and text[start - 1].isalnum():
            continue  # an apostrophe, as in "dogs'"
        parts.append(text[copied:start])
        copied = start
        # Whatever was opened inside this pair has to close before it does.
        while opened and (inner := opened.pop()) != partner:
            parts.append(_closers(inner)[0])
        if partner is None:
            lead = _OPENER_OF.get(mark, mark) + lead
    return "".join([lead, *parts, text[copied:], *(_closers(o)[0] for o in reversed(opened))])


def _closers(opener: str) -> list[str]:
    return list(_CLOSERS_OF.get(opener, "")) or [_PAIRS.get(opener, opener)]


def _opens(mark: str, text: str, start: int) -> bool:
    before, after = text[start - 1 : start], text[start + len(mark) :][:1]
    if mark in _PAIRS or mark == "„":
        return True
    if mark in _OPENER_OF and mark != "»":
        return False
    return not before or after.isalnum() or (bool(after.strip()) and before in " ([{*_\"'")
