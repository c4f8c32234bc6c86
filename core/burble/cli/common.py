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
    from burble.brain.brains import Brains

P = ParamSpec("P")
room_option = click.option(
    "--room", default="default", metavar="NAME", help="discord:ID, matrix:ID or a local name."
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
async def opened() -> AsyncIterator["Brains"]:
    from burble.brain.brains import Brains
    from burble.config import load_config
    from burble.logs import set_up_logging

    config = load_config()
    set_up_logging(config.log_level, config.log_format)
    async with Brains.open(config) as brains:
        yield brains


@asynccontextmanager
async def opened_room(
    name: str, seed: int | None = None, erasing: bool = False
) -> AsyncIterator["Brain"]:
    async with opened() as brains:
        brains.services.rng.seed(seed)
        brain = await brains.room(name)
        if erasing or brain.settings.retention:
            from burble.bot.bot import Bot

            Bot(brains)  # loads the plugins, so that they hear what is erased
        await brain.expire()
        yield brain


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UserError(f"{question} Add --yes to agree.")
    if not click.confirm(question, err=True):
        raise UserError("Cancelled. Nothing has changed.")
