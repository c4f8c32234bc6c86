"""Links, sites, and the addresses of mailboxes and machines."""

import ipaddress
from contextlib import suppress
from functools import cache

import regex
from publicsuffixlist import PublicSuffixList

from burble.text.detectors.detector import Candidate, Detector
from burble.text.detectors.files import AMBIGUOUS_ENDINGS, ends_a_file_name
from burble.text.tokens import is_unspaced

_LETTER = r"[^\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\xbf\x{2000}-\x{303f}]"  # or digit, of any script
_LABEL = rf"(?:{_LETTER}|-)+"
_PATH = r"(?:[^\s<>。]*[^\s<>。.,;:!?'\")\]])?"  # punctuation at its end is the sentence's

_DOT = r"[*_~`]{0,2}\\?\.[*_~`]{0,2}"  # Markdown around it does not show
_MARKDOWN = str.maketrans("", "", "*_~`\\")
_PARTS = regex.compile(r"<?(?P<host>[^/:?#>]*)(?P<rest>[^>]*)").match
_SURELY_A_SITE = regex.compile(r"(?:^|\P{L})www\.|\.(?:com|org|net|xn--\w+)(?![a-z0-9-])").search
# Scripts without spaces go on right after a site's name.
_ENDING = regex.compile(r"[\p{Latin}\d]+|[[\p{L}\p{M}]--\p{Latin}]+", regex.V1).match
_WITHIN_A_PATH = regex.compile(r"(?:^|[\s\"'`(=])(?:~|\.\.?)?/(?:[\w.-]+/)*\w*$").search
_HAS_PATH = regex.compile(r"(?::\d+)?/\S").match
_LONGEST_HOST = 253
_NOBODYS_NETWORKS = ("127.", "192.168.", "255.")
_HIGHEST_MAJOR_VERSION = 12


@cache
def _public_suffixes() -> PublicSuffixList:
    return PublicSuffixList(only_icann=True, accept_unknown=False, accept_encoded_idn=False)


def _is_site(candidate: Candidate) -> bool:
    parts = _PARTS(candidate.text.translate(_MARKDOWN))
    assert parts is not None
    if _SURELY_A_SITE(parts["host"].lower()):
        return True
    if _WITHIN_A_PATH(candidate.before):
        return False
    name, _, last_label = parts["host"][-_LONGEST_HOST:].rpartition(".")
    ending = match[0] if (match := _ENDING(last_label)) else ""
    hosts = [f"{name}.{ending}"]
    if is_unspaced(ending):
        hosts.append(f"{name}.{ending[:2]}")
    if ending.istitle() and "." in name:  # the next sentence may follow without a space
        hosts.append(name)
    suffixes = {_public_suffixes().publicsuffix(host.lstrip(".")) for host in hosts} - {None}
    return bool(suffixes - AMBIGUOUS_ENDINGS or (suffixes and _HAS_PATH(parts["rest"])))


def _is_no_file(candidate: Candidate) -> bool:
    return not ends_a_file_name(candidate.text) or _is_site(candidate)


def _is_ipv4(candidate: Candidate) -> bool:
    """Four numbers may be a version, unless a port or a path follows."""
    address, _, rest = candidate.text.replace("/", ":").partition(":")
    with suppress(ValueError):
        first = ipaddress.IPv4Address(address).packed[0]
        may_be_version = first <= _HIGHEST_MAJOR_VERSION or candidate.before.endswith("v")
        return bool(rest) or not (may_be_version or address.startswith(_NOBODYS_NETWORKS))
    return False


def _is_ipv6(candidate: Candidate) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.IPv6Address(candidate.text))
    return False


DETECTORS = (
    Detector("link", rf"<?[A-Za-z][A-Za-z0-9+]*://{_PATH}>?"),
    Detector("link of an app", rf"(?i)\b(?:mailto|magnet|matrix|xmpp|tel):[\w?+]{_PATH}"),
    Detector("mail address", rf"(?:{_LETTER}|[._+%-])+@{_LABEL}(?:\.{_LABEL})+", _is_no_file),
    Detector(
        "site",
        rf"<?(?:{_LABEL}{_DOT})+[^\x00-\x40\x5b-\x60\x7b-\xbf]{_LABEL}(?:(?::\d+)?[/?#]{_PATH}|:\d+)?>?",
        _is_site,
    ),
    Detector(
        "site with an ideographic dot", r"(?i)[a-z0-9а-я-]+[。｡](?:(?:com|org|net|cn|jp)\b|рф)"
    ),
    Detector("IPv4 address", rf"\d+(?:\.\d+){{3,}}(?::\d+|/[A-Za-z]{_PATH})?", _is_ipv4),
    Detector("IPv6 address", r"(?i)[0-9a-f]{4}(?::[0-9a-f]{0,4}){2,7}", _is_ipv6),
)
