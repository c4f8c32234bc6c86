"""Reads whatever a person gives: chooses each file's reader, and accounts for what fails."""

import codecs
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from hashlib import file_digest, sha256
from importlib.metadata import entry_points
from itertools import chain, islice
from pathlib import Path

from burble.errors import FileError
from burble.formats.message_ids import Identifier
from burble.formats.source import Reader, ReadOptions, Source
from burble.formats.unpacking import Unpacked, explained, packed_files
from burble.text.printing import printable
from burble.types.file import File
from burble.types.record import Record, Report, Skip

BATCH = 5000
_BATCH_TEXT = 4 << 20  # characters, so that long lines make short batches
_SOURCE_SIZE = 100
_CHATS_LISTED = 40
log = logging.getLogger(__name__)


@cache
def readers() -> dict[str, Reader]:
    """Every installed format by name, in the order in which they are tried."""
    found = {}
    for entry in entry_points(group="burble.readers"):
        try:
            found[entry.name] = entry.load()
        except Exception:
            log.exception("Skipped the reader %s, which failed to load", entry.name)
    return dict(sorted(found.items(), key=lambda item: item[1].rank))


def fingerprint(files: Sequence[Path | File], options: ReadOptions) -> str:
    """The same for the same content read in the same way, whatever the files are called."""
    digest = sha256(repr(replace(options, unpacked_limit=0)).encode())
    for given in files:
        with suppress(OSError):  # which reading will report
            for _, opener, _ in packed_files(given):
                with opener() as stream:
                    digest.update(file_digest(stream, sha256).digest())  # type: ignore[call-overload]
    return digest.hexdigest()[:32]


def read_batches(
    files: Sequence[Path | File], options: ReadOptions, report: Report
) -> Iterator[list[Record]]:
    """Yield the files' records with their ids. Raises FileError if none could be read."""
    _check(options)
    found = False
    for number, given in enumerate(files):
        failed, skipped, is_empty = report.failed_files, report.skipped.copy(), True
        with Unpacked(options) as unpacked:
            plan = []
            with _reported(given.name or str(given), report):
                unpacked.add(given)
                plan = _plan(unpacked.sources, report)
            for step, (source, reader) in enumerate(plan):
                with _reported(source.name, report):
                    for batch in _batches(source, reader, report):
                        done = (step + unpacked.fraction) / len(plan)
                        report.progress, found, is_empty = (number + done) / len(files), True, False
                        yield batch
        if is_empty and report.failed_files == failed:
            report.failed_files += 1
            report.note(_nothing_in(given.name or str(given), report.skipped - skipped))
    if not found:
        raise FileError(" ".join(report.problems[:3]))


def _nothing_in(name: str, skipped: Counter[str]) -> str:
    reasons = "; ".join(f"{count:,} {why}" for why, count in skipped.most_common())
    return printable(f"There are no messages in {name}{reasons and f' (skipped: {reasons})'}.")


@contextmanager
def _reported(name: str, report: Report) -> Iterator[None]:
    try:
        with explained(name):
            yield
    except FileError as error:
        report.failed_files += 1
        report.note(str(error))


def _check(options: ReadOptions) -> None:
    if options.format and options.format not in readers():
        raise FileError(f"There is no format {options.format!r}. Try: {', '.join(readers())}.")
    try:
        "".encode(codecs.lookup(options.encoding or "utf-8").name)
    except (LookupError, ValueError) as error:
        raise FileError(f"There is no encoding {options.encoding!r}.") from error


def _plan(sources: list[Source], report: Report) -> list[tuple[Source, Reader]]:
    plan, failures = [], {}
    for source in sources:
        try:
            with explained(source.name):
                forced = readers().get(source.options.format or "")
                reader = forced or next(r for r in readers().values() if r.recognises(source))
                plan.append((source, reader, reader.owns_archive(source)))
        except FileError as error:
            failures[source] = str(error)
        source.release()
    exports = {source.archive for source, _, owns in plan if owns}  # "" for the folder itself
    for problem in (why for source, why in failures.items() if source.archive not in exports):
        report.failed_files += 1
        report.note(problem)
    chosen = [(s, reader) for s, reader, owns in plan if owns or s.archive not in exports]
    if beside := len(plan) - len(chosen):
        report.skipped["files beside an export"] += beside
    return _wanted(sorted(chosen, key=_place_in_order))


def _place_in_order(step: tuple[Source, Reader]) -> tuple[str, int]:
    source, reader = step
    return source.name.rpartition("/")[0], reader.part(source)


def _wanted(plan: list[tuple[Source, Reader]]) -> list[tuple[Source, Reader]]:
    chats = [reader.chats(source) for source, reader in plan]
    if listed := list(dict.fromkeys(chain.from_iterable(chats))):
        _require_choice(listed, plan[0][0].options)
    return [
        (source, reader)
        for (source, reader), own in zip(plan, chats, strict=True)
        if not own or any(map(source.options.wants_chat, own))
    ]


def _require_choice(chats: list[str], options: ReadOptions) -> None:
    listed = ", ".join(chats[:_CHATS_LISTED]) + (", …" if len(chats) > _CHATS_LISTED else "")
    if len(chats) > 1 and not options.chats:
        raise FileError(
            f"it holds {len(chats)} chats, and some may be private; choose by name with the "
            f"chat option, or take all. They are: {listed}"
        )
    if not any(map(options.wants_chat, chats)):
        raise FileError(f"it has no such chat. It has: {listed}")


def _batches(source: Source, reader: Reader, report: Report) -> Iterator[list[Record]]:
    identifier, items = Identifier(not reader.links_turns), iter(reader.read(source))
    more = True
    while more:
        batch, size, more, failure = [], 0, False, None
        try:
            for item in islice(items, BATCH):
                more = True
                if isinstance(item, Skip):
                    _count(item, source, report)
                    continue
                batch.append(item)
                if (
                    size := size
                    + len(item.verbatim or item.text)
                    + _SOURCE_SIZE * len(item.sources or ())
                ) > _BATCH_TEXT:
                    break
        except Exception as error:  # what came before the damage is still learned
            failure = error
        if batch:
            _name_format(source, reader, report)
            identifier.complete(batch)
            yield batch
        if failure:
            raise failure
    source.release()


def _count(skip: Skip, source: Source, report: Report) -> None:
    report.skipped[skip.reason] += 1
    if skip.place:
        report.note(printable(f"{source.name}, {skip.place}: {skip.reason}."))


def _name_format(source: Source, reader: Reader, report: Report) -> None:
    unicode = source.encoding.lower().startswith("utf")
    title = reader.title if unicode else f"{reader.title} in {source.encoding}"
    if title not in report.formats:
        report.formats.append(title)
