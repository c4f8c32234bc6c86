"""Splits text into words or characters that join back to it."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

import regex

# Both markers are white space, which splitting consumes, so neither can be typed.
GLUE = "\t"  # starts a token that follows its neighbour without a space
TURN = "\n"  # ends a turn in the parrot's stream

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_FLAG = r"\p{Regional_Indicator}{1,2}\p{M}*"  # \X takes quadratic time in a row of flags
_HAS_UNSPACED = regex.compile(UNSPACED).search
_PIECES = regex.compile(
    rf"""(?:(?=[\p{{Katakana}}ー])\X)+
    | [เ-ไເ-ໄ]? (?={UNSPACED})\X [ะาๅະາ]?  # Thai and Lao vowels stay with their consonant
    | (?:{_FLAG}|(?!{UNSPACED})\X)++""",
    regex.VERBOSE,
).findall
_WHOLE_MARKUP = r"<a?:\w+:\d+>|<t:-?\d+(?::\w)?>|:[a-z][\w+-]+:"
_CHARACTERS = regex.compile(rf"{_WHOLE_MARKUP}|{_FLAG}|\X").findall
_QUESTION_MARKS = frozenset("¿？؟՞፧⁇⁈⁉❓\u037e")  # beside the plain one
_ENDS_CLAUSE = regex.compile(
    r"(?r)(?:(?P<stop>[\p{Sentence_Terminal}…])|\p{Terminal_Punctuation})\Z"
).search
_SMILEY = regex.compile(
    r"[:;=<][-'^]?[\p{L}3]{1,3}|[xX][dD]+"
).fullmatch  # with a letter or a digit
_CORE = regex.compile(r"[\p{L}\p{N}](?:.*[\p{L}\p{N}\p{M}])?").search


class Mark(IntEnum):
    """The punctuation with which a token ends a clause."""

    NONE = 0
    PAUSE = 1
    STOP = 2
    QUESTION = 3


class Tokenizer(NamedTuple):
    split: Callable[[str], Iterable[str]]
    join: Callable[[list[str]], str]


def split_words(text: str) -> list[str]:
    """Split on spaces, and scripts that have none into short glued pieces."""
    words = text.split()
    if text.isascii() or not is_unspaced(text):
        return words
    return [GLUE * bool(n) + piece for word in words for n, piece in enumerate(_PIECES(word))]


def join_words(tokens: Iterable[str]) -> str:
    return " ".join(tokens).replace(" " + GLUE, "").strip()


def split_characters(text: str) -> list[str]:
    """Split into what a reader sees as characters: accents and emoji stay whole."""
    text = " ".join(text.split())
    return list(text) if text.isascii() and ":" not in text else _CHARACTERS(text)


def join_characters(tokens: Iterable[str]) -> str:
    return "".join(tokens).strip()


def bare_word(token: str) -> str:
    """A word without its case and the punctuation around it."""
    if not token.isalnum():
        core = _CORE(token)
        token = core[0] if core else token.lstrip(GLUE)
    return token.casefold()


def term_of(token: str) -> int:
    """A number that is the same for "Ubuntu?" and "ubuntu", in every process.

    It is odd for a word, and even for a smiley or the like.
    """
    is_smiley = token[:1] in ":;=<xX" and _SMILEY(token)
    bare = f":{token.casefold()}" if is_smiley else bare_word(token)
    return crc32(bare.encode(errors="replace")) & ~1 | bare[:1].isalnum()


def terms_of(text: str) -> list[int]:
    return [term_of(token) for token in split_words(text)]


def is_question(text: str) -> bool:
    return "?" in text or not (text.isascii() or _QUESTION_MARKS.isdisjoint(text))


def mark_of(token: str) -> Mark:
    if token.isalnum():
        return Mark.NONE
    if is_question(token):
        return Mark.QUESTION
    if not (ending := _ENDS_CLAUSE(token)):
        return Mark.NONE
    return Mark.STOP if ending["stop"] else Mark.PAUSE


def is_unspaced(text: str) -> bool:
    """Whether text holds a script that is written without spaces."""
    return not text.isascii() and _HAS_UNSPACED(text) is not None
