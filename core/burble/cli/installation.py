"""The verbs that set up, check, back up and extend an installation."""

from pathlib import Path

import click

from burble.cli.common import asynchronous, opened
from burble.errors import BurbleError


@click.command()
def init() -> None:
    """Set up Discord or Matrix, by answering questions."""
    from burble.cli.interview import interview

    interview()


@click.command()
@asynchronous
async def doctor() -> None:
    """Check the configuration, the database and each login."""
    from burble.cli.diagnosis import examine, report

    if failures := report([finding async for finding in examine()]):
        raise BurbleError(f"{failures} of the checks failed.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@asynchronous
async def backup(file: Path) -> None:
    """Write all data and keys to a file. The bot may keep running."""
    from burble.storage.backup import write_backup

    async with opened() as directory:
        await write_backup(directory.database, directory.config.data_dir, file)
    click.echo(f"Backed up to {file}. It holds messages and keys, so keep it private.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@asynchronous
async def restore(file: Path) -> None:
    """Fill an empty installation from a backup."""
    from burble.config import load_config
    from burble.storage.backup import restore_backup
    from burble.storage.database import Database

    config = load_config()
    database = Database(config)
    try:
        await restore_backup(database, config.data_dir, file)
    finally:
        await database.close()
    click.echo(f"Restored {file} into {database}.")


@click.command()
@click.option("--renew", metavar="NAME", help="Give this route, PLUGIN/PATH, a new secret.")
@asynchronous
async def hooks(renew: str | None) -> None:
    """List plugins' web routes, with their secrets."""
    from burble.runtime.runtime import Runtime

    async with opened() as directory:
        routes = Runtime(directory).hooks
        if renew and renew not in routes.names():
            raise BurbleError(f"There is no route {renew}.")
        lines = [f"/hooks/{n}\t{await routes.secret(n, n == renew)}" for n in routes.names()]
    click.echo("\n".join(lines) or "No plugin has a route.", err=not lines)


@click.command("new-plugin")
@click.argument("name")
def new_plugin(name: str) -> None:
    """Write a folder with a new plugin and its test."""
    from burble.cli.scaffold import write_plugin

    write_plugin(name)
    click.echo(f'Wrote {name}. Next: pip install -e "./{name}[test]" && pytest {name}')
