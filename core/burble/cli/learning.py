"""The verbs that put messages into a room, and take them out."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

import click

from burble.cli.common import (
    asynchronous,
    brain_in,
    confirm,
    json_option,
    opened,
    opened_room,
    room_option,
    yes_option,
)
from burble.errors import FileError, UserError

if TYPE_CHECKING:
    from burble.brain.training import Progress
    from burble.types.file import File
    from burble.types.record import Report

_PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("files", nargs=-1, type=_PATH)
@room_option
@json_option
@click.option("--dry-run", is_flag=True, help="Show what would be learned, and learn nothing.")
@click.option("--format", metavar="NAME", help="The format, if it is not recognised.")
@click.option("--encoding", metavar="NAME", help="The encoding, if it is not recognised.")
@click.option("--column", metavar="NAME", help="The column or key that holds the text.")
@click.option("--dates", type=click.Choice(["dmy", "mdy", "ymd"]), help="Day, month or year first.")
@click.option(
    "--chat", "chats", metavar="NAME", multiple=True, help="A chat of an archive, or all."
)
@asynchronous
async def train(
    files: tuple[Path, ...], room: str, as_json: bool, dry_run: bool, **how: Any
) -> None:
    """Learn from files, folders and archives. A dash is standard input."""
    from burble.formats.source import ReadOptions

    if not files and sys.stdin.isatty():
        raise click.UsageError("Name a file to learn from.")
    with _with_standard_input(files or (Path("-"),)) as sources:
        async with opened_room(room, create=True) as brain:
            with _progress_bar() as progress:
                report = await brain.train.files(
                    sources, ReadOptions(**how), dry_run=dry_run, progress=progress
                )
    _print_report(report, "Would learn" if dry_run else "Learned", room, as_json, dry_run)
    if report.failed_files:
        raise FileError(f"{report.failed_files} of the files could not be read to the end.")


@click.command()
@click.argument("file", type=_PATH)
@room_option
@asynchronous
async def save(file: Path, room: str) -> None:
    """Write a room's messages and settings to a file."""
    from burble.types.file import replacing
    from burble.types.record import counted

    async with opened_room(room) as brain:
        if brain.room.is_unused:  # a mistyped name must not replace a good save
            raise UserError(f"The room {room} has nothing to save. burble rooms lists the rooms.")
        with replacing(file) as stream:
            count = await brain.train.save(stream, file.name)
    click.echo(f"Saved {counted(count, 'message')} from {room} to {file}.")


@click.command()
@click.argument("file", type=_PATH)
@room_option
@json_option
@asynchronous
async def load(file: Path, room: str, as_json: bool) -> None:
    """Merge a save into a room."""
    with _with_standard_input((file,)) as [source]:
        async with opened_room(room, with_plugins=True, create=True) as brain:
            with _progress_bar() as progress:
                report = await brain.load(source, progress=progress)
    _print_report(report, "Loaded", room, as_json)


@click.command()
@room_option
@asynchronous
async def imports(room: str) -> None:
    """List what a room was trained on."""
    async with opened_room(room) as brain:
        listed = await brain.train.listed()
    click.echo("\n".join(map(str, listed)) or "Nothing has been imported.", err=not listed)


@click.command()
@click.option("--user", help="One author's messages, named as stored or as in the file.")
@click.option("--phrase", help="The messages that contain these whole words.")
@click.option("--import", "import_id", type=int, help="What one import brought.")
@click.option("--all", "everything", is_flag=True, help="All of the room's messages.")
@room_option
@yes_option
@asynchronous
async def forget(
    user: str | None,
    phrase: str | None,
    import_id: int | None,
    everything: bool,
    room: str,
    yes: bool,
) -> None:
    """Erase messages from a room."""

    if sum(choice is not None for choice in (user, phrase, import_id)) + everything != 1:
        raise click.UsageError("Give one of --user, --phrase, --import and --all.")
    async with opened_room(room, with_plugins=True, or_server=import_id is None) as brain:
        if user is not None:
            erasure = await brain.forget.user(user)
        elif phrase is not None:
            erasure = await brain.forget.phrase(phrase)
        elif import_id is not None:
            erasure = await brain.forget.an_import(import_id)
        else:
            erasure = await brain.forget.everything()
        confirm(f"Erase {erasure} from {room}?", yes or not erasure)
        await erasure.run()
        click.echo(f"Erased {erasure} from {room}.")


@click.command()
@click.option("--room", required=True, metavar="NAME", help="A room, or a server with all of its.")
@yes_option
@asynchronous
async def remove(room: str, yes: bool) -> None:
    """Erase a room with its settings and lists."""
    async with opened() as directory:
        brain = await brain_in(directory, room, with_plugins=True, or_server=True)
        everything = await brain.forget.everything()
        question = f"Remove {room}, with {everything} and all its settings and lists?"
        if brain.room.inherited.settings.get("listen") == "on":
            question += " Its server listens, so the room will start afresh."
        confirm(question, yes)
        await directory.remove(brain.room)
    click.echo(f"Removed {room}.")


@contextmanager
def _with_standard_input(paths: tuple[Path, ...]) -> Iterator["list[Path | File]"]:
    """Readers pass over a file more than once, so a pipe is first copied to a nameless one."""
    from burble.types.file import File

    with ExitStack() as copies:

        def seekable(path: Path) -> Path | File:
            if str(path) != "-" and not path.is_fifo():
                return path
            copy = copies.enter_context(TemporaryFile())
            with click.open_file(str(path), "rb") as pipe:
                shutil.copyfileobj(pipe, copy)
            return File("standard input" if str(path) == "-" else path.name, copy)

        yield [seekable(path) for path in paths]


@contextmanager
def _progress_bar() -> Iterator["Progress | None"]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(
        total=1, leave=False, bar_format="{percentage:3.0f}% {bar} {desc} {remaining}"
    ) as bar:

        async def advance(report: "Report") -> None:
            bar.set_description_str(f"{report.learned:,} learned", refresh=False)
            bar.update(max(0, min(report.progress, 1) - bar.n))

        yield advance


def _print_report(
    report: "Report", verb: str, room: str, as_json: bool, samples: bool = False
) -> None:
    if as_json:
        result = {"room": room, "learned": report.learned, "skipped": report.skipped}
        result |= {"import": report.import_id, "formats": report.formats}
        result |= {"problems": report.problems} | ({"samples": report.samples} if samples else {})
        click.echo(json.dumps(result))
        return
    click.echo(report.describe(verb, f" into room {room}"))
    for sample in report.samples if samples else ():
        click.echo(f"  {sample}")
    if report.import_id:
        click.echo(f"This is import {report.import_id}.")
