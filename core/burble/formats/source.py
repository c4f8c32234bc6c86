"""One file as readers see it, and the interface of a reader."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import IO, Literal

import chardet

from burble.errors import FileError
from burble.types.record import Record, Skip

LONGEST_LINE = 1 << 20  # characters
_SAMPLE = 1 << 16
_BINARY = "application/octet-stream"
_DAY = re.compile(r"[\W_]*(?:19|20)\d\d-?\d\d-?\d\d")


@dataclass(frozen=True)
class ReadOptions:
    """What a person can say about their files. None of it is usually needed."""

    format: str | None = None
    encoding: str | None = None
    column: str | None = None  # the column or key that holds the text
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    chats: tuple[str, ...] = ()  # which chats of an archive to take, or "all"
    unpacked_limit: int = 32 << 30
    filters: bool = field(default=True, repr=False)  # whether code blocks and the like are hidden

    def wants_chat(self, title: str) -> bool:
        """A chat titled "name (id)" can be chosen by either part."""
        name, _, number = title.casefold().removesuffix(")").rpartition(" (")
        wanted = {chat.casefold() for chat in self.chats}
        return not wanted or bool(wanted & {"all", title.casefold(), name, number})


@dataclass(eq=False)
class Source:
    """A file, already unpacked. It can be read as often as needed, always as a stream."""

    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    options: ReadOptions = field(default_factory=ReadOptions)
    path: str = ""  # within the folder or the archive that was given, if it is in one
    archive: str = ""  # the name of the ZIP that it is in
    beside: "Callable[[str], Source | None]" = lambda _: None  # finds a file by relative path

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    def as_chat(self) -> list[str]:
        """For formats with one chat a file: its name, where an archive may hold several.

        Files that differ only in a date are one chat.
        """
        stem = re.sub(r"\.\w+(?:\.gz)?$", "", self.path)
        return [_DAY.sub("", stem).strip("/") or "unnamed"] if self.path else []

    def as_folder(self) -> list[str]:
        """For formats with one chat a folder: its name, unless the file was given alone."""
        folder = self.name.rpartition("/")[0]
        return [folder.rpartition("/")[2]] if folder else []

    @cached_property
    def encoding(self) -> str:
        sample = self._sample()
        found = chardet.detect(sample)
        kind = found.get("mime_type") or _BINARY
        # An IRC log's colour codes look binary too, but it holds no zero bytes.
        if not (found["encoding"] or kind.startswith("text/")) and (
            kind != _BINARY or b"\0" in sample
        ):
            raise FileError(f"this is {_described(kind)}, not text")
        if self.options.encoding or found["encoding"] in (None, "ascii"):
            return self.options.encoding or "utf-8"
        if not found["encoding"].lower().startswith("utf") and _is_mostly_utf8(sample):
            raise FileError(
                "most of it is UTF-8, but some is not; say --encoding utf-8 (in chat, "
                "encoding=utf-8) to learn all but those lines"
            )
        return found["encoding"]

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        encoding = self.encoding
        with self.open() as file:
            stream = io.TextIOWrapper(file, encoding, errors="replace")
            try:
                yield stream
            finally:
                stream.detach()

    @cached_property
    def head(self) -> str:
        """The beginning of the text, for recognising its format."""
        with self.text() as stream:
            return stream.read(_SAMPLE).lstrip("\ufeff")

    @cached_property
    def first_lines(self) -> list[str]:
        return [line for line in self.head.split("\n") if line.strip()][:200]

    def lines(self) -> Iterator[tuple[int, str | Skip]]:
        """Each line with its number, or a Skip for one that is too long."""
        with self.text() as stream:
            for number, line in enumerate(iter(partial(stream.readline, LONGEST_LINE), ""), 1):
                if len(line) < LONGEST_LINE or line.endswith("\n"):
                    yield number, line.rstrip("\n").lstrip("\ufeff")
                    continue
                while line and not line.endswith("\n"):
                    line = stream.readline(LONGEST_LINE)
                yield number, Skip(f"over {LONGEST_LINE:,} characters long", f"line {number}")

    def release(self) -> None:
        """Let go of the head, since an archive can hold very many files."""
        for cached in ("head", "first_lines"):
            vars(self).pop(cached, None)

    def _sample(self) -> bytes:
        """Lines that are not plain ASCII, since the others tell nothing."""
        with self.open() as file:
            first = chunk = file.read(_SAMPLE) + file.readline(_SAMPLE)
            telling = b""
            while chunk and len(telling) < _SAMPLE // 4 and b"\0" not in first:
                if not chunk.isascii():
                    telling += b"".join(
                        line for line in chunk.splitlines(True) if not line.isascii()
                    )
                chunk = file.read(_SAMPLE) + file.readline(_SAMPLE)
            return telling or first


@dataclass(frozen=True)
class Reader:
    """A file format. The recognising reader with the lowest `rank` reads a file."""

    title: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Record | Skip]]
    rank: int = 0
    # The chats that a file holds or is part of. Some may be private, so a person must choose.
    chats: Callable[[Source], list[str]] = Source.as_chat
    # Whether the files around this one are only its attachments and bookkeeping.
    owns_archive: Callable[[Source], bool] = lambda _: False
    part: Callable[[Source], int] = lambda _: 0  # orders the files of one folder
    links_turns: bool = False  # whether `read` sets `Record.previous` itself


def _is_mostly_utf8(sample: bytes) -> bool:
    """For a single stray byte, chardet names some code page, which would garble all the rest."""
    text = sample.decode(errors="replace")
    broken = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - broken >= max(broken, 1)


def _described(mime_type: str) -> str:
    family = {"image": "a picture", "audio": "a sound", "video": "a video"}
    group, _, kind = mime_type.partition("/")
    if group in family:
        return f"{family[group]} ({kind.upper()})"
    return {"pdf": "a PDF", "octet-stream": "binary data"}.get(kind, f"a file of type {mime_type}")
