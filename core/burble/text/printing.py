"""Text without what a terminal would obey, or a reader would not see."""

import re

_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b]*+(?:\x07|\x1b\\)?"  # terminal
    r"|\x03(?:\d\d?(?:,\d\d?)?)?"  # IRC colours
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffc\u202a-\u202e\u2066-\u2069]"
)


def printable(text: str) -> str:
    """Drop terminal escapes and control characters, except line breaks and tabs."""
    return text if text.isprintable() else _ESCAPES.sub("", text)
