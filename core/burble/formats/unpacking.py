"""Opens folders, ZIP archives and gzip, without writing anything to disk."""

import gzip
import io
import posixpath
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from burble.errors import FileError
from burble.formats.source import ReadOptions, Source
from burble.text.printing import printable
from burble.types.file import File

MOST_FILES = 200_000
_MEMBER_MARK = b"PK\x01\x02"
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def packed_files(given: Path | File) -> Iterator[tuple[str, Opener, int]]:
    """The name, opener and size of a file, or of each one in a folder."""
    if isinstance(given, File):
        yield given.name, given.rewound, given.stream.seek(0, io.SEEK_END)
    elif not given.is_dir():
        yield given.name, _opener(given), given.stat().st_size
    else:
        for path in sorted(given.rglob("*")):
            name = path.relative_to(given).as_posix()
            if path.is_file() and not _is_clutter(name):
                yield name, _opener(path), path.stat().st_size


class Unpacked(ExitStack):
    """The sources in one file or folder, and how far into them reading has come."""

    def __init__(self, options: ReadOptions) -> None:
        super().__init__()
        self._options = options
        self._sources: dict[str, Source] = {}
        self._sizes: dict[str, int] = {}  # as unpacked, for the limit
        self._found: dict[tuple[str, str], Source | None] = {}
        self._total = 0  # of those
        self._is_upload = False
        self.fraction = 0.0  # of the source that was opened last

    @property
    def sources(self) -> list[Source]:
        return list(self._sources.values())

    def add(self, given: Path | File) -> None:
        self._is_upload = isinstance(given, File)
        for name, opener, size in packed_files(given):
            self._add_file(name, opener, size, isinstance(given, Path) and given.is_dir())

    def _add_file(self, name: str, opener: Opener, size: int, in_folder: bool) -> None:
        try:
            archive = self._archive(opener)
        except Exception as error:  # reported when this file's turn comes, so the rest go on
            archive, opener = None, partial(_raise, error)
        if archive is None:
            return self._add_source(name, opener, size, name if in_folder else "")
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.filename and not member.is_dir() and not _is_clutter(member.filename):
                opener = partial(archive.open, member)
                whole = f"{name}/{member.filename}"
                path = whole if in_folder else member.filename
                self._add_source(whole, opener, member.file_size, path, name)

    def _archive(self, opener: Opener) -> ZipFile | None:
        with opener() as file:
            if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
                return None
            # ZipFile lists every member as it opens, which in a hostile archive takes gigabytes.
            chunks = iter(partial(file.read, 1 << 20), b"") if self._is_upload else ()
            if sum(chunk.count(_MEMBER_MARK) for chunk in chunks) > MOST_FILES:
                raise _too_many_files()
        archive = self.enter_context(ZipFile(self.enter_context(opener())))
        methods = {member.compress_type for member in archive.infolist()}
        if self._is_upload and methods - {ZIP_STORED, ZIP_DEFLATED}:  # these unpack without bound
            raise FileError("it is not packed in ZIP's usual way; pack it again with Deflate")
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise FileError("this is an office document or e-book; save it as text or CSV")
        if sum(member.file_size for member in archive.infolist()) > self._options.unpacked_limit:
            raise self._too_large()
        return archive

    def _add_source(
        self, name: str, opener: Opener, size: int, path: str, archive: str = ""
    ) -> None:
        if len(self._sources) == MOST_FILES:
            raise _too_many_files()

        def beside(relative: str) -> Source | None:
            wanted = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
            if "*" in relative:  # a folder whose name is translated
                return self._in_any_folder(*wanted.lower().rsplit("*", 1))
            return self._sources.get(wanted) or self._sources.get(wanted.lower())

        opened = partial(self._opened, name, opener, size)
        source = Source(name, opened, self._options, path, archive, beside)
        self._sources[name if name.lower() in self._sources else name.lower()] = source

    def _in_any_folder(self, start: str, end: str) -> Source | None:
        if (start, end) not in self._found:
            fitting = (n for n in self._sources if n.startswith(start) and n.endswith(end))
            self._found[start, end] = self._sources.get(min(fitting, key=len, default=""))
        return self._found[start, end]

    @contextmanager
    def _opened(self, name: str, opener: Opener, size: int) -> Iterator[IO[bytes]]:
        with opener() as raw:
            zipped = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)

            def meter(position: int) -> None:
                self.fraction = raw.tell() / max(size, 1)
                if zipped:
                    self._total += max(0, position - self._sizes.get(name, 0))
                    self._sizes[name] = max(position, self._sizes.get(name, 0))
                    if self._total > self._options.unpacked_limit:
                        raise self._too_large()

            stream = gzip.GzipFile(fileobj=raw, mode="rb") if zipped else raw
            yield io.BufferedReader(_Metered(stream.read, meter), 1 << 18)

    def _too_large(self) -> FileError:
        return FileError(f"it unpacks to more than {self._options.unpacked_limit >> 20:,} MB")


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the ways in which reading fails into one error that names the file."""
    try:
        yield
    except FileError as error:
        raise FileError(printable(f"{name}: {error}.")) from error
    except (OSError, EOFError, zlib.error, BadZipFile, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or unreadable ({error})"
        raise FileError(printable(f"{name}: {cause}.")) from error


class _Metered(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes], meter: Callable[[int], None]) -> None:
        self._read, self._meter, self._position = read, meter, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        self._meter(self._position)
        return len(data)


def _too_many_files() -> FileError:
    return FileError(f"it holds more than {MOST_FILES:,} files")


def _opener(path: Path) -> Opener:
    return lambda: path.open("rb")


def _is_clutter(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in name.split("/") if part != ".")


def _raise(error: Exception) -> AbstractContextManager[IO[bytes]]:
    raise error
