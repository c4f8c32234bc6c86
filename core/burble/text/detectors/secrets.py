"""Passwords, keys and tokens: by the name that they are given, by their shape, or as noise."""

import re

from burble.text.detectors.detector import Candidate, Detector

_PASSWORD = "pass(?:word|wd|phrase|code|wort)"
_OTHER_NAMES = "secret|token|key|pass|pwd|pw|psk|pin|auth|authorization|credential|cookie|salt"
_VALUE = r"""(?:"[^"]+"|'[^']+'|(?:(?:bearer|basic|bot) )?[^\s=:>]\S{2,})"""
_GIVEN = rf"""s?(?:[_.-][\w.-]*|\d+)?["'`*\]]* ?(?:=>|:=|[=:])[* ]*{_VALUE}"""
_ASSIGNMENT = re.compile(r"""(?P<name>[\w.-]+)(?P<sign>[^\w=:]*[=:]+)[>* ]*(?P<value>.*)""").match
_IS_COMPOUND = re.compile(r"[_-]|[a-z][A-Z]|^[A-Z]+$|api").search
_IS_A_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*[.,;:!?)]*").fullmatch
_CHANGES = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])").findall
_LONG_RUNS = re.compile(r"[A-Za-z0-9]{16,}").findall
_SIGNED_TOKEN = re.compile(r"[\w-]{18,}+\.[\w-]{6,}+\.[\w-]{20}").match
_LONGEST_SAMPLE = 200  # characters of a candidate that tell whether it is noise
_BASE58 = "[1-9A-HJ-NP-Za-km-z]"


def _is_assignment(candidate: Candidate) -> bool:
    """Speech can have "the key: practice", but not "key=practice" or "API_KEY: practice"."""
    assignment = _ASSIGNMENT(candidate.text)
    if assignment is None:
        return True
    name, sign, value = assignment.groups()
    return bool("=" in sign or _IS_COMPOUND(name) or not _IS_A_WORD(value))


def _ends_in_no_word(candidate: Candidate) -> bool:
    return not _IS_A_WORD(candidate.text.rpartition(" ")[2])


def _is_noise(candidate: Candidate) -> bool:
    """Words and names seldom change between small letters, capitals and digits."""
    text = candidate.text[:_LONGEST_SAMPLE]
    if len(_CHANGES(text)) >= max(6, len(text) / 5) or _SIGNED_TOKEN(text):
        return True
    runs = (run for run in _LONG_RUNS(candidate.text) if not run.isalpha())
    return any(len(run) >= 32 or len(_CHANGES(run)) >= 4 for run in runs)


DETECTORS = (
    Detector("password", rf"(?i)[\w.-]*{_PASSWORD}{_GIVEN}"),
    Detector("named secret", rf"(?i)[\w.-]*(?:{_OTHER_NAMES}){_GIVEN}", _is_assignment),
    Detector(
        "secret in a sentence",
        rf"(?i)(?:(?:{_PASSWORD}|\bpw|\bpin|secret|token|api.?key) (?:is|was)|bearer) \S{{4,}}",
        _ends_in_no_word,
    ),
    Detector("secret as an option", rf"(?i)--[\w-]*(?:{_PASSWORD}|secret|token|api-?key) \S+"),
    Detector("key block", r"-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)"),
    Detector(
        "key of a known service",
        r"\b(?:[spr]k|gh[pousr]|github_pat|glpat|xox[a-z]|syt|m[acr]t|hf|npm|pypi)[_-][\w-]{16,}"
        r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}",
    ),
    Detector("UUID", r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    Detector("recovery key", rf"Es{_BASE58}{{2}}(?: {_BASE58}{{4}}){{11}}"),
    Detector("product key", r"\b[A-Z0-9]{4,6}(?:-[A-Z0-9]{4,6}){3,}\b"),
    Detector("noise", r"[\w+/.-]{15,}\w=*", _is_noise),
)
