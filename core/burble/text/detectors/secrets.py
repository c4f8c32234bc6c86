"""Passwords, keys and tokens: by the name that they are given, by their shape, or as noise."""

import re

from burble.text.detectors.detector import Candidate, Detector
from burble.text.detectors.files import ends_a_file_name

_PASSWORD = (
    "(?:pass(?:word|wd|phrase|code|wort)|kennwort|wachtwoord|mot de passe|contraseña|senha|hasło"
    "|şifre|пароль|密码|密碼|パスワード|비밀번호)"
)
_OTHER_NAMES = "secret|token|key|pass|pwd|pw|psk|pin|auth|authorization|credential|cookie|salt"
_VALUE = r"""(?:"[^"]+"|'[^']+'|(?:(?:bearer|basic|bot) )?\S{3,})"""
_GIVEN = rf"""s?(?:[_.-][\w.-]*|\d+)?["'`*\]\\]* ?(?:=>|:=|[=:])[* ]*{_VALUE}"""
_ASSIGNMENT = re.compile(r"""(?P<name>[\w.-]+)(?P<sign>[^\w=:]*[=:]+)[>* ]*(?P<value>.*)""").match
_IS_COMPOUND = re.compile(r"[_-]|[a-z][A-Z]|^[A-Z]+$|api").search
_IS_A_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*[.,;:!?)]*").fullmatch
_CHANGES = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])").findall
_WORDS = re.compile(r"[^\s<>=:,()]+").findall
_MAY_BE_A_SECRET = re.compile(r"(?=.{6})(?=[^/]*$)(?=.*\d).*[^\W\d]|\d{4,}$|'\S{4,}'").match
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


def _names_no_plain_word(candidate: Candidate) -> bool:
    """Whether letters with digits, a long number or something in quotes follows the name."""
    return any(_MAY_BE_A_SECRET(word) for word in _WORDS(candidate.text)[1:])


def _is_mixed(candidate: Candidate) -> bool:
    text = candidate.text
    is_mixed = len(text) >= 8 and not text.islower() and not text.isupper()
    return is_mixed and not ends_a_file_name(candidate.after)


def _is_noise(candidate: Candidate) -> bool:
    """Words and names seldom change between small letters, capitals and digits."""
    text = candidate.text[:_LONGEST_SAMPLE]
    if ends_a_file_name(text):
        return False
    if len(_CHANGES(text)) >= max(6, len(text) / 5) or _SIGNED_TOKEN(text):
        return True
    return any(map(_is_random, _LONG_RUNS(candidate.text)))


def _is_random(run: str) -> bool:
    if run.isalpha():
        return len(set(run.lower())) >= 21  # more of the alphabet than any word has
    return len(run) >= 32 or len(_CHANGES(run)) >= 4


_DETECTORS = (
    Detector("password", rf"(?i)[\w.-]*{_PASSWORD}{_GIVEN}"),
    Detector("named secret", rf"(?i)[\w.-]*(?:{_OTHER_NAMES}){_GIVEN}", _is_assignment),
    Detector(
        "secret in a sentence",
        rf"(?i)(?:{_PASSWORD}|\bpw\b|\bpin\b|secret|token|api.?key|bearer)\S*(?: \S+){{0,4}}",
        _names_no_plain_word,
    ),
    Detector("login", r"[\w.-]+:\S+@[\w-]+|(?:-u|--user) [\w.-]+:\S+|-u ?\w+ -p\S{4,}"),
    Detector("mixed word", r"\w*[A-Za-z]\d+[A-Za-z]+\d+[A-Za-z]\w*", _is_mixed),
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
    Detector("noise", r"[\w+/.-]{15,}\w=*", _is_noise, is_searched_apart=True),
)
DETECTORS = tuple(detector._replace(kind="secret") for detector in _DETECTORS)
