"""What tells a file's name from a site, a number or a key."""

import re
from mimetypes import types_map

# Top-level domains that far more often end the name of a file.
AMBIGUOUS_ENDINGS = {
    "py",
    "sh",
    "md",
    "rs",
    "so",
    "ps",
    "pm",
    "mk",
    "mo",
    "la",
    "tf",
    "java",
    "zip",
}
AMBIGUOUS_ENDINGS |= {
    "mov",
    "cab",
    "run",
    "pub",
    "map",
    "data",
    "save",
    "new",
    "target",
    "services",
}
# Those that Python's own table lacks, in some of its versions.
_MORE_ENDINGS = "log gz xz bz2 zst tgz 7z rar iso img deb rpm apk jar dmg msi db sql bak tmp dat "
_MORE_ENDINGS += "docx xlsx pptx odt ods epub webp mkv m4a ogg flac jsonl yaml yml toml ini conf"
_ENDINGS = {suffix[1:] for suffix in types_map} | AMBIGUOUS_ENDINGS | {*_MORE_ENDINGS.split()}
_REST_OF_NAME = re.compile(r"[\w.@+-]*\.(\w{1,8})\b", re.ASCII).match


def ends_a_file_name(text: str) -> bool:
    """Whether text starts with a file's name, or with the rest of one."""
    name = _REST_OF_NAME(text)
    return name is not None and name[1].lower() in _ENDINGS
