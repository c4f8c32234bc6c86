"""The whole installation as one ZIP: each table as JSON Lines, and the adapters' own files."""

import asyncio
import errno
import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from io import SEEK_END
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from sqlalchemy import MetaData, Table, func, insert, literal, select, tuple_

from burble.errors import BurbleError, FileError, UserError
from burble.storage import migrating, schema
from burble.storage.database import CHUNK, Connection, Database
from burble.types.file import replacing

ADAPTER_FOLDER = "adapters"
_MANIFEST = "burble-backup.json"
_REVISION_TABLE = "alembic_version"
_MEMBER_COUNT_OFFSET = -12  # in the record that ends a ZIP
_CACHES = ("chains", "chain_rooms", "chain_parts")


async def write_backup(database: Database, data_dir: Path, path: Path) -> None:
    """Safe while the bot runs: the tables are read as of one moment."""
    with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, json.dumps({"revision": schema.REVISION}))
        async with database.frozen() as connection:
            for table in schema.metadata.sorted_tables:
                if table.name not in _CACHES:
                    with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as out:
                        await _dump(connection, table, out)
        # After the tables, so that there are keys for every event that the sync token has passed.
        await asyncio.to_thread(_add_files, archive, data_dir)


async def restore_backup(database: Database, data_dir: Path, path: Path) -> None:
    """Fill an empty installation, on either kind of database. All of it or nothing."""
    with _explained(path):
        revision = await asyncio.to_thread(_verified_revision, path)
    migrating.check_known(revision, str(path))
    with _explained(path), ZipFile(path) as archive, ExitStack() as on_failure:
        files = [name for name in archive.namelist() if name.startswith(f"{ADAPTER_FOLDER}/")]
        await migrating.use_write_ahead_log(database)
        async with database.write() as connection:
            await _clear_unused(connection, any((data_dir / name).exists() for name in files))
            await migrating.upgrade(connection, revision)
            for table in (await _reflect(connection)).sorted_tables:
                if table.name not in (*_CACHES, _REVISION_TABLE):
                    with archive.open(f"tables/{table.name}.jsonl") as lines:
                        await _fill(connection, table, lines)
            await migrating.upgrade(connection, schema.REVISION)
            await asyncio.to_thread(_extract_files, archive, files, data_dir, on_failure)
        on_failure.pop_all()


def _verified_revision(path: Path) -> str:
    """Reads every byte. ZIP's checksums do not cover its directory, so that is counted."""
    with path.open("rb") as file, ZipFile(file) as archive:
        for member in archive.infolist():
            with archive.open(member) as content:
                while content.read(1 << 20):
                    pass
        file.seek(_MEMBER_COUNT_OFFSET, SEEK_END)
        if int.from_bytes(file.read(2), "little") != len(archive.infolist()):
            raise BadZipFile("its directory is incomplete")
        return str(json.loads(archive.read(_MANIFEST))["revision"])


def _extract_files(
    archive: ZipFile, names: list[str], data_dir: Path, on_failure: ExitStack
) -> None:
    for folder in (data_dir, data_dir / ADAPTER_FOLDER):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in names:
        extracted = Path(archive.extract(name, data_dir))
        on_failure.callback(extracted.unlink)
        extracted.chmod(0o600)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BurbleError:
        raise
    except Exception as error:  # zipfile and the decompressors raise a dozen kinds
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise FileError(f"Cannot restore {path}: {error.strerror}.") from error
        raise FileError(f"{path} is not a Burble backup, or is damaged.") from error


async def _dump(connection: Connection, table: Table, out: IO[bytes]) -> None:
    key, encode = table.primary_key.columns, msgspec.json.Encoder().encode_lines
    out.write(encode([[str(column.name) for column in table.c]]))
    page = first = select(table).order_by(*key).limit(CHUNK)
    while rows := (await connection.execute(page)).all():
        out.write(encode([tuple(row) for row in rows]))
        last = (literal(rows[-1]._mapping[column], column.type) for column in key)
        page = first.where(tuple_(*key) > tuple_(*last))


async def _fill(connection: Connection, table: Table, lines: IO[bytes]) -> None:
    rows = map(msgspec.json.decode, lines)
    names = next(rows)
    while batch := [dict(zip(names, row, strict=True)) for row in islice(rows, CHUNK)]:
        await connection.execute(insert(table), batch)
    if connection.dialect.name == "postgresql" and "id" in table.c:
        sequence = func.pg_get_serial_sequence(table.name, "id")
        await connection.execute(select(func.setval(sequence, func.max(table.c.id))))


async def _reflect(connection: Connection) -> MetaData:
    """Burble's tables as the database has them, leaving any others alone."""
    tables, ours = MetaData(), {*schema.metadata.tables, _REVISION_TABLE}
    await connection.run_sync(tables.reflect, only=lambda name, _: name in ours)
    return tables


async def _clear_unused(connection: Connection, has_files: bool) -> None:
    migrating.check_known(await connection.run_sync(migrating.current_revision), "The database")
    existing = await _reflect(connection)
    kept = ("messages", "people", "tombstones", "plugin_data")
    used = [
        await connection.scalar(select(1).select_from(t).limit(1))
        for t in existing.sorted_tables
        if t.name in kept
    ]
    if has_files or any(used):
        raise UserError(
            "This installation already holds data. Restore into an empty data folder and database."
        )
    await connection.run_sync(existing.drop_all)


def _add_files(archive: ZipFile, data_dir: Path) -> None:
    for path in sorted((data_dir / ADAPTER_FOLDER).rglob("*")):
        if not path.is_file() or path.name.endswith(("-journal", "-wal", "-shm")):
            continue
        with TemporaryDirectory() as scratch:
            copy = Path(scratch, "copy")
            if path.suffix == ".db":  # may be in the middle of a write
                with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(copy)) as to:
                    live.backup(to)
            else:
                shutil.copyfile(path, copy)
            archive.write(copy, path.relative_to(data_dir).as_posix())
