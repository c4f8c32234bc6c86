"""Recognises prose, and splits its paragraphs into sentences."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from burble.text.hidden import conceal_in_paragraph

_SENTENCE_END = regex.compile(
    r"""(?<!\b(?:\p{Lu}|Mr|Mrs|Ms|Dr|St|Prof|Sr|Sra|Jr|Mme|Mlle|vs|e\.g|i\.e|z\.B)(?=\.))
    (?<![.!?…؟।]) [.!?…؟।]++ ["'”’»)\]_*]*+ (?=\ +["'“‘«„(\[_*¿¡]*[\p{Lu}\p{Lo}\p{N}])
    | [。！？]++ [」』）”]*+""",
    regex.VERBOSE,
)
_OPENING_BACKTICK = regex.compile(r"(?<![\w.,!?])`")
_CLOSING_BACKTICK = regex.compile(r"[\w.,!?/)]`(?!\w)")
_ENDS_SENTENCE = regex.compile(r"""[.!?…。！？:]["'”’»)」_]*$""").search
PARAGRAPH_LINE = 200  # characters; chat lines are mostly far shorter


def is_prose(text: str) -> bool:
    """Whether text is in paragraphs, rather than one message a line."""
    lines = [line.rstrip() for line in text.split("\n")]
    lengths = sorted(len(line) for line in lines if line)
    if not lengths:
        return False
    ended = sum(bool(_ENDS_SENTENCE(line)) for line in lines)
    if lengths[len(lengths) // 2] > PARAGRAPH_LINE or len(lengths) == 1:
        return 2 * ended >= len(lengths)
    # Hard wrapping: lines that run to a common margin and break in mid-sentence.
    margin = lengths[len(lengths) * 95 // 100]
    continued = [line for line, below in pairwise(lines) if line and below]
    broken = sum(len(line) > 0.75 * margin and not _ENDS_SENTENCE(line) for line in continued)
    stops = len(regex.findall(r"[.!?…。！？](?!\w)|。", text))
    if not continued or not 30 <= margin <= 130:
        return False
    return broken >= 0.6 * len(continued) and 10 * stops >= len(lengths)


def sentences(paragraph: str, conceal: bool = True) -> Iterator[str]:
    if conceal:
        paragraph = conceal_in_paragraph(paragraph)
    if "`" in paragraph and not _CLOSING_BACKTICK.search(paragraph):
        # Typewritten books quote `like this'; in a chat that would start a code span.
        paragraph = _OPENING_BACKTICK.sub("'", paragraph)
    start = 0
    for end in _SENTENCE_END.finditer(paragraph):
        yield paragraph[start : end.end()].strip()
        start = end.end()
    if rest := paragraph[start:].strip():
        yield rest
