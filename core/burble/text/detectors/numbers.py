"""Phone, card and account numbers.

Any seven digits are a valid phone number in some country, so this looks for what else they can
be: a date, a time, a version, a round amount, or a part of a file's name.
"""

import re

from burble.text.detectors.detector import Candidate, Detector
from burble.text.detectors.files import ends_a_file_name

_FEWEST_DIGITS = 7
_FULL_NUMBER = 9  # digits, from which on little else is likely
_ROUND = 4  # digits before the zeros

_YEAR, _MONTH, _DAY = r"(?:1[5-9]|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = rf"""{_YEAR} (?:[./-]\ ?|\ ) {_MONTH} (?:[./-]\ ?|\ ) {_DAY} (?:(?:-[0-5]\d){{2,3}})?
    | {_DAY} (?:[./-]\ ?|\ ) {_DAY} (?:[./-]\ ?|\ ) {_YEAR}
    | (?<!\d{{3}}\ )(?<!\)\ ) {_DAY} [./-] {_DAY} [./-] \d\d
    | {_YEAR} (?:0[1-9]|1[0-2]) (?:0[1-9]|[12]\d|3[01]) (?:[.-]\d{{1,6}}|[0-2]\d(?:[0-5]\d){{2}})?
    | {_YEAR} (?:\ ?[/-]\ ?|\ ) {_YEAR}"""
_TIME = r"\d\d?:\d\d (?::\d\d(?:[.,]\d+)?)? (?:\ ?[+-]\d\d:?\d\d)? | (?:[01]\d[03]0 - [012]\d[03]0)"
_ROUND_RANGE = r"[1-9]\d{0,4}0 \ ?-\ ? [1-9]\d{0,4}00 (?!\ \d)"
_HARMLESS = re.compile(
    rf"(?<![\d.])(?<!\d[/-]) (?:(?:{_DATE})(?:-(?:{_DATE}))?|{_TIME}|{_ROUND_RANGE}) (?![./-]?\d)",
    re.VERBOSE,
)
_DOTTED = re.compile(r"(?<!\d)(\d++(?:\.\d++)++)(?:-[\d.]++)*+")
_PREFIXED = re.compile(r"\+[\d ()./-]+|\(?0[1-9]\d{0,3}\)?[ /][\d ()./-]{7,}").match
_RUNS = re.compile(r"[\d ()./-]{7,}").findall
_MARKUP = re.compile(r"(?:<a?:\w+:|<t:|\bCVE-|\b0x[a-fA-F]*)$").search


def _is_private_number(candidate: Candidate) -> bool:
    before, text = candidate.before, candidate.text.replace("_", " ")
    if _MARKUP(before) or _is_in_file_name(candidate):
        return False
    is_in_word = _is_letter(before[-1:]) and " " not in text
    prefixed = _PREFIXED(text)
    if prefixed and not _HARMLESS.match(text) and len(_digits(prefixed[0])) >= _FULL_NUMBER:
        return True
    rest = _DOTTED.sub(_without_version, _HARMLESS.sub(";", text))
    fewest = _FULL_NUMBER if is_in_word else _FEWEST_DIGITS
    runs = map(_digits, _RUNS(rest))
    return any(len(run) >= fewest and not _is_round(run) for run in runs)


def _is_round(digits: str) -> bool:
    significant = digits.rstrip("0")
    return len(significant) <= _ROUND and not significant.startswith("0")


def _is_in_file_name(candidate: Candidate) -> bool:
    return "+" not in candidate.text and ends_a_file_name(candidate.text + candidate.after)


def _without_version(dotted: re.Match[str]) -> str:
    first, *others = dotted[1].split(".")
    has_trunk_prefix = len(first) > 1 and first.startswith("0")
    has_phone_groups = len(others) >= 4 or (len(others) >= 2 and min(map(len, others)) > 1)
    has_phone_groups |= len(first) == 3 and len(others[0]) == _FEWEST_DIGITS
    is_long = len(_digits(dotted[1])) >= _FULL_NUMBER
    return dotted[0] if is_long and (has_trunk_prefix or has_phone_groups) else ";"


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _is_letter(character: str) -> bool:
    return character.isascii() and character.isalpha()


DETECTORS = (
    Detector("long number", r"[+(]{0,2}\d(?:[ ()./,:+_-]{0,3}\d){6,}", _is_private_number),
    Detector("card number", r"\b[3-6]\d{3}(?:, ?\d{4}){3}\b"),
    Detector("IBAN", r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?\b"),
)
