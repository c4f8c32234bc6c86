"""Text without what a terminal would obey, or a reader would not see."""

import re

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b]*+(?:\x07|\x1b\\)?"  # terminal
    r"|\x03(?:\d\d?(?:,\d\d?)?)?"  # IRC colours
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffc\u202a-\u202e\u2066-\u2069]"
)
_INVISIBLE = re.compile(r"[\u00ad\u200b\u2060-\u2064]")
# These shape emoji and some scripts, but after ASCII they can only hide something.
_HIDING = re.compile(r"(?<=[ -~])[\u034f\u200c-\u200f\ufe00-\ufe0f]++(?!\u20e3)")


def printable(text: str) -> str:
    """Drop terminal escapes and control characters, except line breaks and tabs."""
    return text if text.isprintable() else _ESCAPES.sub("", text)


def one_line(text: str) -> str:
    """What can be seen of a text, with single spaces."""
    if not (text.isascii() and text.isprintable()):
        text = _HIDING.sub("", _INVISIBLE.sub("", printable(text.replace("\r", " "))))
    elif "  " not in text:
        return text.strip()
    return " ".join(text.split())
