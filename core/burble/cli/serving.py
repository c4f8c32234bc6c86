"""The verbs that keep running: run and chat."""

import signal
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

import click

from burble.cli.common import asynchronous, opened, room_option, seed_option
from burble.errors import ConfigError
from burble.interpreter import tune_for_serving

if TYPE_CHECKING:
    from burble.bot.adapter import Adapter


@click.command()
@asynchronous
async def run(or_console: bool = False) -> None:
    """Run the bot on every configured platform."""
    from burble.bot.loading import configured_adapters, make_adapter

    adapters = configured_adapters()
    if not adapters and not or_console:
        raise ConfigError("No platform is configured. Use burble init, or try burble chat.")
    await _serve(adapters or [make_adapter("console", {})])


@click.command()
@room_option
@seed_option
@asynchronous
async def chat(room: str, random_seed: int | None) -> None:
    """Talk to a room in the terminal."""
    from burble.bot.loading import configured_sections, make_adapter

    configured_sections()  # which refuses a mistyped setting
    await _serve([make_adapter("console", {"room": room})], random_seed)


async def _serve(adapters: "list[Adapter]", seed: int | None = None) -> None:
    import asyncio
    import logging

    from burble.bot.bot import Bot
    from burble.bot.running import serve

    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    async with opened() as brains, AsyncExitStack() as extras:
        brains.services.rng.seed(seed)
        bot = Bot(brains, adapters)
        config, log = bot.config, logging.getLogger("burble")
        where = f"Data is kept in {config.data_dir}" + f" and {bot.database}" * bool(
            config.database_url
        )
        if "console" in bot.adapters:
            log.setLevel(logging.WARNING)
            click.echo(where, err=True)
        elif config.monitor_port:
            from burble.bot.monitoring import monitoring

            await extras.enter_async_context(
                monitoring(bot, config.monitor_host, config.monitor_port)
            )
        log.info("%s", where)
        tune_for_serving()
        await serve(bot, stop)
