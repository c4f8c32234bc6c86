"""How much a room may hold, and how much a member may hand in."""

from typing import NamedTuple, Self

from burble.config import Config

_BYTES_PER_DIRECT_MESSAGE = 50
_EXPORT_OVERHEAD = 16  # an export is mostly not text
_MOST_UNPACKED = 512 << 20


class Quota(NamedTuple):
    messages: int
    text_bytes: int
    upload_bytes: int
    unpacked_bytes: int  # of one upload

    @classmethod
    def of(cls, config: Config, direct: bool) -> Self:
        upload = config.upload_limit_mb << 20
        if not direct:
            return cls(config.room_quota, config.room_quota_mb << 20, upload, _MOST_UNPACKED)
        text = config.direct_quota_mb << 20
        messages = min(config.room_quota, text // _BYTES_PER_DIRECT_MESSAGE)
        unpacked = min(_EXPORT_OVERHEAD * text, _MOST_UNPACKED)
        return cls(messages, text, min(upload, unpacked), unpacked)

    def __str__(self) -> str:
        return f"{self.messages:,} messages or {self.text_bytes >> 20:,} MB of text"
