"""The verbs that keep running: run and chat."""

import click

from burble.cli.common import room_option, seed_option
from burble.errors import ConfigError


@click.command()
def run(or_console: bool = False) -> None:
    """Run the bot on every configured platform."""
    from burble.runtime import loading, running

    adapters = loading.configured_adapters()
    if not adapters and not or_console:
        raise ConfigError("No platform is configured. Use burble init, or try burble chat.")
    running.run(adapters)


@click.command()
@room_option
@seed_option
def chat(room: str, random_seed: int | None) -> None:
    """Talk to a room in the terminal."""
    from burble.runtime import loading, running

    loading.configured_sections()  # which refuses a mistyped setting
    running.run([loading.make_adapter("console", {"room": room})], seed=random_seed)
