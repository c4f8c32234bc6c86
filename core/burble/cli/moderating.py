"""The verbs that keep phrases and people out of a room."""

from typing import IO

import click

from burble.cli.common import asynchronous, opened_room, room_option
from burble.errors import UserError

remove_option = click.option("--remove", is_flag=True, help="Take them off the list.")


@click.command()
@click.argument("phrases", nargs=-1)
@click.option("--file", type=click.File("rb"), help="One phrase on each line.")
@remove_option
@room_option
@asynchronous
async def block(phrases: tuple[str, ...], file: IO[bytes] | None, remove: bool, room: str) -> None:
    """Block phrases, or with none list them."""
    from io import BytesIO

    from burble.types.file import File
    from burble.types.record import counted

    if phrases and file:
        raise click.UsageError("Give either phrases or --file.")
    given = File(file.name, BytesIO(file.read())) if file else "\n".join(phrases)
    async with opened_room(room, create=bool(given) and not remove, or_server=True) as brain:
        if not given:
            return _list(sorted(brain.room.blocked.phrases), "Nothing is blocked.")
        changed = counted(await brain.block(given, not remove), "phrase")
    click.echo(f"{'Unblocked' if remove else 'Blocked'} {changed} in {room}.")


@click.command()
@click.argument("users", nargs=-1)
@remove_option
@room_option
@asynchronous
async def ignore(users: tuple[str, ...], remove: bool, room: str) -> None:
    """Ignore people by their ids, or with none list them."""
    from burble.formats.authors import full_name
    from burble.types.record import counted

    async with opened_room(room, or_server=True) as brain:
        if not users:
            return _list(
                [*await brain.ignored(inherited=True), *await brain.ignored()], "Nobody is ignored."
            )
        if not (brain.room.is_local or remove or all(":" in full_name(user) for user in users)):
            raise UserError("Give each person's id, as PLATFORM:ID.")
        changed = counted(sum([await brain.ignore(user, not remove) for user in users]), "author")
    click.echo(f"{'No longer' if remove else 'Now'} ignoring {changed} in {room}.")


def _list(entries: list[str], if_empty: str) -> None:
    click.echo("\n".join(entries) or if_empty, err=not entries)
