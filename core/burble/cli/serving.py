"""The verbs that keep running: run and chat."""

import click

from burble.cli.common import opened, room_option, seed_option
from burble.errors import ConfigError

reload_option = click.option(
    "--reload", is_flag=True, help="Load a plugin file anew when it changes."
)


@click.command()
@reload_option
def run(reload: bool = False, or_console: bool = False) -> None:
    """Run the bot on every configured platform."""
    from burble.runtime import loading, running

    adapters = loading.configured_adapters()
    if not adapters and not or_console:
        raise ConfigError("No platform is configured. Use burble init, or try burble chat.")
    running.run(adapters, reload=reload)


@click.command()
@room_option
@seed_option
@reload_option
def chat(room: str, reload: bool, random_seed: int | None) -> None:
    """Talk to a room in the terminal."""
    import asyncio

    from burble.runtime import loading, running

    loading.configured_sections()  # which refuses a mistyped setting
    console = loading.make_adapter("console", {"room": asyncio.run(_meant(room))})
    running.run([console], seed=random_seed, reload=reload)


async def _meant(room: str) -> str:
    from burble.cli.naming import room_meant

    async with opened() as directory:
        return await room_meant(directory, room, create=True)
