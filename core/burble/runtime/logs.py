"""Log lines, readable or as JSON, that never hold what people said."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from burble.errors import ConfigError, StorageError
from burble.text.printing import printable

# These libraries log whole events and payloads at lower levels.
_LIBRARY_LEVELS = {"nio": logging.CRITICAL, "peewee": logging.WARNING}


class _Readable(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        record.message = printable(record.message).replace("\n", " ")
        return super().formatMessage(record)

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler may have left the full text
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        """The stack and the type. Any exception's message might quote a person, except ours."""
        error, lines = ei[1], list[str]()
        while error is not None and len(lines) < 10:
            safe = isinstance(error, StorageError | ConfigError)
            name = type(error).__name__ + (f": {error}" if safe else "")
            lines.append("".join(traceback.format_tb(error.__traceback__)) + name)
            error = None if safe else error.__cause__
        return "\nwhich caused\n".join(reversed(lines))


class _Json(_Readable):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        return json.dumps(line)


def set_up_logging(level: str, style: str = "text") -> None:
    handler = logging.StreamHandler()
    kind = _Json if style == "json" else _Readable
    handler.setFormatter(kind("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("burble", "burble_adapters", "burble_plugins"):
        logging.getLogger(name).setLevel(level.upper())
    for name, library_level in _LIBRARY_LEVELS.items():
        logging.getLogger(name).setLevel(library_level)
