"""Cuts out what the detectors find, and keeps only the sentences that still read."""

import re

import regex

from burble.text.detectors import Span, unwanted_spans
from burble.text.detectors.files import ends_a_file_name
from burble.text.printing import printable

# What stands where something of each kind was removed. `one_line` lets nobody type these.
_CUT = {"other": "\ufffc", "mention": "\ufeff", "secret": "\x7f"}
_CUTS = "".join(_CUT.values())
_MASKED_LINK = re.compile(r"\[([^\[\]]++)\]\(<?\w++://[^\s()\[\]]++\)")
_AT_NAME = re.compile(r"(?<![\w@])@++(?=[^\W_])")
_CUT_IN_BRACKETS = re.compile(rf"(?<=\w{{4}}) ?[(\[<] ?{_CUT['other']} ?[)\]>](?=[,;:]? \w)")
_SENTENCE_START = re.compile(rf"(?<=[.!?])(?= )(?!(?<=\.\.) [{_CUTS}])|(?<=[。！？])(?![。！？])")
_ANY_CUT = re.compile(f"[{_CUTS}]")
_BRACKETED_CUT = re.compile(rf"[(\[<] ?([{_CUTS}]) ?[)\]>]")
_ENDS_IN_SHORT_WORD = re.compile(r" [^\W\d]{1,3}$").search
_SETS_APART = ",;–—->"
_FILLER = f" :<=.{_SETS_APART}"

_COMMAND_OR_HTML = regex.compile(
    r"^(?:[!/\\$%&+=?;>~^,|.#-]+ ?[\p{L}\p{N}]|[!/\\$?.]|\p{L}{1,3}[!$?]\p{L})"
    r"|</?[a-zA-Z][\w-]*(?:[ /][^<>]*)?>|<!--|<[a-zA-Z]+ [^<>]*=|&#?\w+;"
).search
_INVISIBLE = re.compile(r"[\u00ad\u200b\u2060-\u2064]")
# These shape emoji and some scripts, but after ASCII they can only hide something.
_HIDING = re.compile(r"(?<=[ -~])[\u034f\u200c-\u200f\ufe00-\ufe0f]++(?!\u20e3)")


def one_line(text: str) -> str:
    """What can be seen of a text, with single spaces."""
    if not (text.isascii() and text.isprintable()):
        text = _HIDING.sub("", _INVISIBLE.sub("", printable(text.replace("\r", " "))))
    elif "  " not in text:
        return text.strip()
    return " ".join(text.split())


def clean(text: str) -> str:
    """One line of speech without links, addresses, secrets, code blocks, spoilers or mentions."""
    text = one_line(text)
    shorter = _cleaned_once(text)
    # Closing a gap can put two harmless halves together. Only someone who tries does that.
    return shorter if shorter == text or _cleaned_once(shorter) == shorter else ""


def is_safe_to_say(text: str) -> bool:
    """Whether generated text is clean, and cannot be taken for a command or for HTML."""
    return not _COMMAND_OR_HTML(text) and clean(text) == text


def redacted_file_name(name: str) -> str:
    """A file's name with "…" for any address, number or key in it."""
    stem, dot, suffix = one_line(name).rpartition(".")
    if not (stem and ends_a_file_name(dot + suffix)):
        stem, dot, suffix = stem + dot + suffix, "", ""
    # Judged as words, since a number that is part of a file's name would pass.
    spans = unwanted_spans(stem.replace("_", " ")) + unwanted_spans(stem.replace(".", " "))
    return _ANY_CUT.sub("…", _with_cuts(stem, sorted(spans, key=lambda s: s.start))) + dot + suffix


def _cleaned_once(text: str) -> str:
    if "](" in text:
        text = one_line(_MASKED_LINK.sub(r"\1", text))
    if spans := unwanted_spans(text):
        sentences = _SENTENCE_START.split(_CUT_IN_BRACKETS.sub("", _with_cuts(text, spans)))
        text = one_line("".join(map(_mended, sentences)))
    return _AT_NAME.sub("", text) if "@" in text else text


def _with_cuts(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, stop, detector in spans:
        if start >= position:
            pieces += [text[position:start], _CUT[detector.kind]]
        position = max(position, stop)
    return "".join(pieces) + text[position:]


def _mended(sentence: str) -> str:
    """The words of a sentence, if all that was cut stood apart from them. Otherwise nothing."""
    if not _ANY_CUT.search(sentence):
        return sentence
    sentence = _BRACKETED_CUT.sub(r"\1", sentence)
    pieces = _ANY_CUT.split(sentence)
    worded = [number for number, piece in enumerate(pieces) if any(map(str.isalnum, piece))]
    if len(worded) != 1 or _CUT["secret"] in sentence:
        return ""
    [number] = worded
    words = pieces[number]
    if number > 0:
        was_addressed = sentence[len("".join(pieces[:number])) + number - 1] == _CUT["mention"]
        first = words.lstrip()[0]
        if not (was_addressed or first in _SETS_APART + ":<=" or first.isupper()):
            return ""
        words = " " + words.lstrip(_FILLER)
    if number < len(pieces) - 1:
        if words.rstrip()[-1] not in _SETS_APART:
            return ""
        words = words.rstrip(_FILLER)
        if _ENDS_IN_SHORT_WORD(words[-4:]):  # which in any language mostly leads to the next
            return ""
        words += pieces[-1].strip()
    return words
