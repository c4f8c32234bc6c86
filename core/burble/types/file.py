"""Files that come from a chat, or go to one or to the disk."""

import asyncio
import io
import os
import shutil
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import ExitStack, aclosing, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any

from burble.errors import FileError, TooLargeError
from burble.text.printing import printable


@dataclass(frozen=True)
class File:
    """A named, seekable stream: an attachment, or a file to send."""

    name: str
    stream: IO[bytes]

    def rewound(self) -> IO[bytes]:
        """A view from the start, which other views and closing do not disturb."""
        return io.BufferedReader(_View(self.stream))

    def save(self, path: Path) -> None:
        """For its owner only. A crash leaves either the old file or this one."""
        with replacing(path) as copy:
            shutil.copyfileobj(self.rewound(), copy)


@dataclass(frozen=True)
class Attachment:
    """A file that has not been downloaded yet. `size` is what the platform claims."""

    name: str
    size: int | None
    chunks: Callable[[], AsyncGenerator[bytes, None]]

    @asynccontextmanager
    async def download(self, limit: int = 25 << 20) -> AsyncIterator[File]:
        """Into a temporary file. `limit` is in bytes."""
        with (file := await self.keep(limit)).stream:
            yield file

    async def keep(self, limit: int) -> File:
        """The same, for as long as its stream is not closed."""
        too_large = TooLargeError(f"That file is over {limit >> 20} MB, the most that I take here.")
        if (self.size or 0) > limit:
            raise too_large
        with ExitStack() as on_failure:
            stream = on_failure.enter_context(TemporaryFile())
            async with aclosing(self.chunks()) as chunks:
                async for chunk in chunks:
                    if stream.tell() + len(chunk) > limit:
                        raise too_large
                    await asyncio.to_thread(stream.write, chunk)
            on_failure.pop_all()
        return File(PurePath(printable(self.name)).name or "file", stream)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """An owner-only file that takes the place of `path` once it is complete."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise FileError(f"Cannot write {path}: it is not an ordinary file.")
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
            draft = Path(file.name)
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                file.close()
                draft.replace(path)
                _sync_folder(path.parent)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error


def _sync_folder(folder: Path) -> None:
    """Until then, a power cut can undo a renaming."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class _View(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._position = stream, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._stream.seek(self._position)
        self._position = self._stream.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._stream.seek(self._position)
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
