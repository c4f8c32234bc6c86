"""What the verbs share: opening the installation, and asking before erasing."""

import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec

import click

from burble.errors import UserError

if TYPE_CHECKING:
    from burble.brain.brain import Brain
    from burble.brain.directory import Directory

P = ParamSpec("P")
room_option = click.option(
    "--room",
    default="default",
    metavar="NAME",
    help="A room or a server as burble rooms lists it, its id, or a local name.",
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Erase without asking.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
seed_option = click.option("--random-seed", type=int, help="Makes the output repeatable.")


def asynchronous(verb: Callable[P, Coroutine[Any, Any, None]]) -> Callable[P, None]:
    @wraps(verb)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        import asyncio

        asyncio.run(verb(*args, **kwargs))

    return run


@asynccontextmanager
async def opened(seed: int | None = None) -> AsyncIterator["Directory"]:
    from burble.brain.directory import Directory
    from burble.config import load_config
    from burble.runtime.logs import set_up_logging

    config = load_config()
    set_up_logging(config.log_level, config.log_format)
    async with Directory.open(config) as directory:
        directory.speech.rng.seed(seed)
        yield directory


@asynccontextmanager
async def opened_room(
    name: str, with_plugins: bool = False, create: bool = False, or_server: bool = False
) -> AsyncIterator["Brain"]:
    async with opened() as directory:
        yield await brain_in(directory, name, with_plugins, create, or_server)


async def brain_in(
    directory: "Directory",
    name: str,
    with_plugins: bool = False,
    create: bool = False,
    or_server: bool = False,
) -> "Brain":
    """Plugins are slow to load, but must hear what is erased, and may bring the room's style."""
    from burble.cli.naming import room_meant

    brain = await directory.brain(await room_meant(directory, name, create, or_server))
    if (
        with_plugins
        or brain.settings.retention
        or brain.settings.style not in directory.speech.styles
    ):
        from burble.runtime.runtime import Runtime

        Runtime(directory)
    await brain.expire()
    return brain


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UserError(f"{question} Add --yes to agree.")
    if not click.confirm(question, err=True):
        raise UserError("Cancelled. Nothing has changed.")
