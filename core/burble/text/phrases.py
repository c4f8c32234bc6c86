"""Finds phrases as whole words, whatever their case, accents or invisible characters."""

import unicodedata
from collections.abc import Iterable

import regex

from burble.text.tokens import UNSPACED

# Marks on other scripts are vowels or voicing, and tell words apart.
_DISGUISE = regex.compile(
    r"\p{Default_Ignorable_Code_Point}|(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}"
    r"\p{Common}][\p{M}\p{Default_Ignorable_Code_Point}]{0,8})\p{Mn}"
    r"(?<![иу]\u0306|і\u0308)"  # й, ў and ї are letters of their own
)
_STROKED = str.maketrans("øłđıħ’", "oldih'")
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
_IS_LETTER = regex.compile(_LETTER, regex.V1).match
_BETWEEN_WORDS = r"[^\p{L}\p{N}]{1,8}"


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    plain = _DISGUISE.sub("", unicodedata.normalize("NFKD", text).casefold())
    return plain.translate(_STROKED)


class Phrases:
    """A set of phrases to look for."""

    def __init__(self, phrases: Iterable[str]) -> None:
        patterns = [_pattern(words) for phrase in phrases if (words := fold(phrase).split())]
        self._search = regex.compile("|".join(patterns), regex.V1).search if patterns else None

    def found_in(self, text: str) -> bool:
        return self._search is not None and self._search(fold(text)) is not None


def _pattern(words: list[str]) -> str:
    first, *rest = (regex.escape(word) for word in words)
    # Looking behind from after the first word lets the engine search for a literal.
    start = f"{first}(?<!{_LETTER}{first})" if _IS_LETTER(words[0][0]) else first
    end = f"(?!{_LETTER})" if _IS_LETTER(words[-1][-1]) else ""
    return _BETWEEN_WORDS.join([start, *rest]) + end
